"""Define every column of every result table. The built-in definitions are in columns/*.toml."""

import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa

from yomiato.analysis.readability import is_score_column
from yomiato.analysis.results.store import ResultStore
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.participants.variables import list_variable_names

UNDEFINED_COLUMN = "A column of the input data. Define it here before sharing this file."
COVARIATE_KEYS = ["item", "condition", "start", "end", "layer", "unit", "text"]


@cache
def _load_definitions() -> dict[str, dict[str, str]]:
    sections: dict[str, dict[str, str]] = {}
    for path in sorted(Path(__file__).with_name("columns").glob("*.toml")):
        for name, definitions in tomllib.loads(path.read_text(encoding="utf-8")).items():
            sections.setdefault(name, {}).update(definitions)
    return sections


def get_column_definition(
    column: str, table: str = "", user_definitions: Mapping[str, str] | None = None
) -> str:
    """Return the definition of `column` in `table`, or an empty string.

    `user_definitions` take precedence over the shared definitions, but not over those specific to `table`.
    """
    sections = _load_definitions()
    for definitions in (sections.get(table, {}), user_definitions or {}, sections["shared"]):
        if column in definitions:
            return definitions[column]
    for pattern, template in sections["derived"].items():
        if match := re.fullmatch(pattern.format("(.+)"), column):
            # A suffix replaces the "_ms" of the measure that the column is derived from.
            base_column = f"{match[1]}_ms" if pattern.startswith("{}") else match[1]
            if get_column_definition(base_column, table, user_definitions):
                return template.format(match[1])
    return ""


def build_codebook(store: ResultStore, user_definitions: Mapping[str, str]) -> pd.DataFrame:
    """Return a row for each table and column. `user_definitions` are keyed by the column names in the input."""
    rows = []
    for table, schema in store.schemas.items():
        has_user_columns = "item" in schema.names or table == "participants"
        table_definitions = _add_user_prefixes(user_definitions, schema.names) if has_user_columns else {}
        for field in schema:
            definition = get_column_definition(field.name, table, table_definitions)
            definition = definition or user_definitions.get(field.name, UNDEFINED_COLUMN)
            rows.append((table, field.name, _describe_type(field.type), definition))
    return pd.DataFrame(rows, columns=["table", "column", "type", "meaning"])


def describe_user_columns(study_sessions: StudySessions) -> dict[str, str]:
    """Return the source of each column that the study adds, which is all that is known about it."""
    definitions = {}
    for question in study_sessions.study.settings.assess.questions:
        if question.public:
            definitions[question.name] = f"The participant's answer to: {question.text}"
    for name in list_variable_names(study_sessions.study):
        definitions[name] = "A participant variable that the lab imported."
    for table in study_sessions.covariates.tables:
        for name in table.rows.columns.difference(COVARIATE_KEYS):
            definitions[name] = (
                "From a table in covariates/: numbers summed over the unit, or its first label."
            )
    for build in study_sessions.builds.values():
        for name in {name for document in build.documents for name in document.extras}:
            definitions[name] = "From the item sheet."
            if is_score_column(name):
                definitions[name] += " In readability, the mean over texts."
    return definitions


def _add_user_prefixes(definitions: Mapping[str, str], columns: Collection[str]) -> dict[str, str]:
    """Prefix the keys with "user_" where `columns` has that prefix because of a name collision."""
    return {f"user_{name}" if f"user_{name}" in columns else name: text for name, text in definitions.items()}


def _describe_type(data_type: pa.DataType) -> str:
    if pa.types.is_boolean(data_type):
        return "true or false"
    if pa.types.is_integer(data_type):
        return "integer"
    return "number" if pa.types.is_floating(data_type) else "text"
