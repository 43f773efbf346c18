"""Import the lab's own participant variables from a sheet. A sheet with any error changes nothing."""

from collections.abc import Sequence

import pandas as pd

from yomiato.core.errors import YomiatoError
from yomiato.core.files import PathLike
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import Table, read_table
from yomiato.participants.profile import ROSTER_DTYPES, SCORE_DTYPES, get_custom_question_dtypes
from yomiato.participants.roster import enrol_participant, is_simulated_study
from yomiato.participants.sheet_import import PARTICIPANT_ALIASES, resolve_participant_ids
from yomiato.participants.variables import read_participant_variables, store_participant_variables
from yomiato.study.study import Study


def import_variables(
    study: Study, path: PathLike, columns: Sequence[str], *, replace: bool = False
) -> pd.DataFrame:
    """Store `columns` of the sheet at `path` with each participant, enrolling new ones, and return them as parsed.

    The columns must be named, because they reach results and exports, and a lab's sheet often has names and
    addresses too. An empty cell changes nothing. A changed value is an error unless `replace` is set.
    """
    table = read_table(path, ["participant", *columns], aliases=PARTICIPANT_ALIASES)
    _validate_columns(study, table, columns)
    ids = resolve_participant_ids(study, table)
    variables = pd.DataFrame({column: _parse_variable(table, column) for column in columns})
    if not replace:
        stored = pd.DataFrame(
            [read_participant_variables(study, name) for name in ids], ids.index, variables.columns
        )
        for column, values in variables.items():
            is_changed = stored[column].dropna().astype(object).ne(values.dropna().astype(object))
            is_changed &= stored[column].notna() & values.notna()
            reason = "differs from the stored value. If the sheet is correct, add --replace"
            table.reject_invalid_rows(str(column), is_changed, reason)
    is_simulated = is_simulated_study(study)
    for participant_id, row in zip(ids, variables.to_dict("records"), strict=True):
        values = {str(name): value for name, value in row.items() if pd.notna(value)}
        store_participant_variables(
            study, enrol_participant(study, participant_id, simulated=is_simulated), values
        )
    return pd.concat([ids, variables], axis=1)


def _validate_columns(study: Study, table: Table, columns: Sequence[str]) -> None:
    if not columns:
        message = (
            "name each column to import with --column. Imported columns are shared in results and exports, so "
            f"leave out names and addresses. The sheet has: {', '.join(table.rows.columns.drop('participant'))}."
        )
        raise YomiatoError(message, "no-variables", table.location)
    reserved_names = set(
        map(normalize_keyword, [*ROSTER_DTYPES, *SCORE_DTYPES, *get_custom_question_dtypes(study)])
    )
    for column in columns:
        if normalize_keyword(column) in reserved_names:
            message = (
                "this name belongs to a built-in column or a question. Rename the column or, for a built-in "
                "score, use `yomiato participants import-scores`."
            )
            raise YomiatoError(message, "reserved-variable-name", table.location.narrow(column=column))


def _parse_variable(table: Table, column: str) -> pd.Series:
    """Return numbers, booleans or labels. Labels are half-width, so that Ａ and A are one group."""
    values = table.infer_column(column)
    return (
        table.parse_labels(column).where(values.notna()) if pd.api.types.is_string_dtype(values) else values
    )
