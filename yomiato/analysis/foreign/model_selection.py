"""Select the models that `analyze-files` fits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import pandas as pd

from yomiato.analysis.models import parse_formula
from yomiato.analysis.models.study_models import get_model_location
from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.core.errors import Problem, YomiatoError
from yomiato.core.normalization import YES_NO, normalize_keyword
from yomiato.study.settings.models import FilterValue, ModelSettings, RowFilter


def select_models(
    models: Sequence[ModelSettings],
    formulas: Sequence[str],
    where: Mapping[str, Sequence[str]],
    time_tables: Mapping[str, pd.DataFrame],
    table_names: Sequence[str],
) -> tuple[list[ModelSettings], list[Problem]]:
    """Return `models` and one model per formula or, if there are none, a model of length.

    `time_tables` has the main table of reading times first. A model of a
    table that is not in `table_names` becomes a warning.
    """
    main_name, main_table = next(iter(time_tables.items()))
    models = [*models, *_build_formula_models(formulas, where, time_tables)]
    if not models:
        has_lengths = "length" in main_table and main_table["length"].nunique() > 1
        return [_build_length_model(main_table, main_name)] if has_lengths else [], []
    problems = []
    for model in models:
        _reject_pooled_periods(model, time_tables.get(model.table, main_table))
        if model.table not in table_names:
            message = f"there is no table {model.table}. Use {' or '.join(time_tables)}."
            problems.append(Problem("model", get_model_location(model), message, "warning"))
    return [model for model in models if model.table in table_names], problems


def _build_formula_models(
    formulas: Sequence[str], where: Mapping[str, Sequence[str]], time_tables: Mapping[str, pd.DataFrame]
) -> list[ModelSettings]:
    table_name = next(
        (name for name in time_tables if "region" in where and name.endswith("-region")),
        next(iter(time_tables)),
    )
    row_filter: RowFilter = {
        name: [_parse_filter_value(value, time_tables[table_name].get(name)) for value in values]
        for name, values in where.items()
    }
    suffix = "".join(f", {name} {' or '.join(values)}" for name, values in where.items())
    return [
        ModelSettings(name=f"model {number}{suffix}", table=table_name, formula=formula, where=row_filter)
        for number, formula in enumerate(formulas, 1)
    ]


def _parse_filter_value(text: str, column: pd.Series | None) -> FilterValue:
    """Convert a value from the command line to the type of `column`."""
    if pd.api.types.is_bool_dtype(column):
        return YES_NO.get(normalize_keyword(text), text)
    if pd.api.types.is_numeric_dtype(column):
        with suppress(ValueError):
            return float(text)
    return text


def _reject_pooled_periods(model: ModelSettings, times: pd.DataFrame) -> None:
    """Raise `YomiatoError` if `model` pools periods of one item, such as a sentence and its question."""
    columns = {*parse_formula(model.formula).columns, *model.where}
    if "period" in times and "period" not in columns and times.groupby("item")["period"].nunique().max() > 1:
        periods = times["period"].dropna().unique()
        message = (
            f"it would pool the periods {', '.join(periods[:10])} of each item. "
            f"Choose one, as in --where period={periods[0]}, or put period in the formula."
        )
        raise YomiatoError(message, "pooled-periods", get_model_location(model))


def _build_length_model(times: pd.DataFrame, table_name: str) -> ModelSettings:
    """Return the default model. Only the user knows the region and contrast of interest, so it tests neither."""
    measure = next(name for name in ["reading_ms", "gaze_ms", "first_pass_ms", "total_ms"] if name in times)
    rows = times[mark_usable_rows(times) & times[measure].notna()]
    response = measure if (rows[measure] <= 0).any() else f"log({measure})"
    # The return sweep changes the times at both ends of a line.
    edges = [name for name in ["is_first", "is_last"] if name in rows and rows[name].nunique() > 1]
    predictors = " + ".join(["length", *edges])
    terms = [predictors]
    if rows["participant"].nunique() > 1:
        terms.append(f"(1 + {predictors} {'||' if edges else '|'} participant)")
    has_items = rows["item"].notna().all()
    groups = [["item"]] if has_items else []
    # Length is a property of the word, and a line's edge one of its position. Without an intercept for each, the
    # standard errors are far too small.
    has_texts = "text" in rows and rows["text"].notna().all()
    if has_texts:
        groups.append(["text"])
    if has_items and (edges or not has_texts):
        groups.append(["item", "unit"])
    terms += [
        f"(1 | {':'.join(group)})"
        for group in groups
        if 1 < len(rows[group].drop_duplicates()) <= len(rows) / 2
    ]
    return ModelSettings(name="time by length", table=table_name, formula=f"{response} ~ {' + '.join(terms)}")
