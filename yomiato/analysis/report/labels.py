"""The names and the number formats that tables, figures and the methods draft share."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from yomiato.analysis.report.text import Message, Text, find_message
from yomiato.analysis.results.codebook import get_column_definition
from yomiato.study.paradigms import get_paradigm
from yomiato.study.settings.report import ReportSettings

PROPORTION_COLUMNS = {
    *["accuracy", "lowest_accuracy", "share", "data_loss", "off_text", "reassigned"],
    *["probability", "lower_probability", "upper_probability"],
}
COUNT_COLUMNS = {"screens", "screens_excluded", "blinks", "fixations", "characters_per_min"}
DECIMALS_BY_COLUMN = {
    **dict.fromkeys(["adjusted_ms", "df", "denominator_df"], 1),
    **dict.fromkeys(["t", "z", "F", "split_half_r", "reliability"], 2),
}


def get_label(name: str, options: ReportSettings) -> str:
    """Return the user's label for a region, level or factor, or else its `name`."""
    key = unicodedata.normalize("NFKC", name)
    return next(
        (label for other, label in options.labels.items() if unicodedata.normalize("NFKC", other) == key),
        name,
    )


def get_measure_label(measure: str, options: ReportSettings) -> Text:
    """Return the user's label for `measure`, or else its usual name."""
    label = get_label(measure, options)
    return label if label != measure else find_message(f"measure.{measure}", default=measure)


def get_measure_definition(measure: str, method: str, table: str = "") -> Text | None:
    """Return the sentence that defines `measure`, or None for a column of the user's."""
    definition = get_column_definition(measure, table)
    default = Message("definition.other", measure=measure, definition=definition) if definition else ""
    return find_message(f"definition.{method}.{measure}", f"definition.{measure}", default=default) or None


def get_participation_phrase(method: str) -> Text:
    """Return the phrase that completes "24 participants took part ..."."""
    paradigm = get_paradigm(method)
    return {"en": paradigm.participation_phrase, "ja": paradigm.labels["ja"]}


def format_heading(method: str, experiment: str) -> Text:
    """Name a method, and any experiment."""
    label = get_paradigm(method).labels
    return Message("list", parts=[label, experiment]) if experiment else label


def format_value(value: Any, column: str = "") -> Text:
    """Format `value` for publication, with the precision that suits the `column` name."""
    if isinstance(value, Message | dict):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return Message("yes" if value else "no")
    if not isinstance(value, int | float | np.number):
        return str(value)
    if column == "p" or column.startswith("p_"):
        return "< .001" if value < 0.001 else f"{value:.3f}".removeprefix("0")
    if column in PROPORTION_COLUMNS:
        return f"{value:.1%}"
    if column in DECIMALS_BY_COLUMN or column.endswith("_z") or column.startswith("r "):
        format_spec = f".{DECIMALS_BY_COLUMN.get(column, 2)}f"
    elif (
        isinstance(value, int | np.integer)
        or column in COUNT_COLUMNS
        or column.endswith("_ms")
        or np.abs(value) >= 99.95
    ):
        format_spec = ",.0f"
    else:
        format_spec = "#.3g" if value else ".0f"
    return format(value, f"z{format_spec}").replace("-", "−")
