"""Summarize data quality, exclusions and line assignment."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.analysis.report.text import Message, Text, find_message
from yomiato.analysis.results.store import ResultStore

EXCLUSION_COLUMNS = ["method", "rows", "reason", "removed", "of", "share", "participants"]


class QualitySummary(NamedTuple):
    """The quality metrics of one method."""

    method: str
    distribution: pd.DataFrame
    """A row for each metric, with its minimum, median and maximum over participants."""
    participants: pd.DataFrame
    """A row for each participant."""


def iter_quality_summaries(store: ResultStore) -> Iterator[QualitySummary]:
    """Yield a summary for each method in the `quality` table."""
    quality = store.read("quality")
    if quality.empty:
        return
    for method, rows in quality.groupby("method"):
        rows = rows.drop(columns=["method", "simulated"], errors="ignore").dropna(axis=1, how="all")
        distribution = rows.set_index("participant").astype(float).agg(["min", "median", "max"]).T
        yield QualitySummary(method, distribution, rows)


def summarize_exclusions(store: ResultStore) -> pd.DataFrame:
    """Return the `cleaning` table or, if there is none, count the reasons in the tables of reading times."""
    if "cleaning" in store:
        return store.read("cleaning")
    rows = []
    for method, table in store.time_tables.items():
        units = store.read(table, ["participant", "practice", "excluded"])
        units = units[mark_usable_rows(units.drop(columns="excluded", errors="ignore"))]
        excluded_units = units[~mark_usable_rows(units)]
        if excluded_units.empty:
            continue
        for reason, participants in excluded_units.groupby("excluded")["participant"]:
            count = len(participants)
            rows.append(
                (method, "units", str(reason), count, len(units), count / len(units), participants.nunique())
            )
    return pd.DataFrame(rows, columns=EXCLUSION_COLUMNS)


def get_reason_label(reason: str) -> Text:
    """Translate a value of the column `excluded` or `reason`. The user's own reasons stay as they are."""
    measure, _, remainder = reason.partition(" ")
    if measure.endswith("_ms") and remainder:  # Eye measures are trimmed one at a time.
        return Message("reason.of_measure", measure=measure, reason=get_reason_label(remainder))
    return find_message(f"reason.{reason}", default=reason)


def describe_line_changes(store: ResultStore) -> Message | None:
    """Total the column `reassigned` of the table `quality`, unless the input gave only each fixation's area."""
    if "reassigned" not in store.get_columns("quality") or "line" not in store.get_columns("eye-fixations"):
        return None
    quality = store.read("quality", ["fixations", "reassigned"]).dropna().astype(float)
    total = int(quality["fixations"].sum())
    if not total or store.read("eye-fixations", ["line"])["line"].isna().all():
        return None
    count = round(quality["fixations"] @ quality["reassigned"])
    return Message("quality.line_changes", count=count, total=total, share=count / total)
