"""Summarize the accuracy of responses to comprehension questions."""

import pandas as pd

from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.analysis.results.store import ResultStore

GROUP_COLUMNS = ["method", "experiment", "role", "condition"]


def compute_participant_accuracy(store: ResultStore) -> tuple[pd.Series, pd.Series]:
    """Return each participant's proportion correct outside practice, before and after exclusions."""
    if not _has_scored_responses(store):
        return pd.Series(), pd.Series()
    responses = store.read("questions", ["participant", "correct", "practice", "excluded"])
    responses = responses.astype({"correct": float}).dropna(subset="correct")
    before_exclusions, after_exclusions = (
        rows[mark_usable_rows(rows)].groupby("participant")["correct"].mean()
        for rows in (responses.drop(columns="excluded", errors="ignore"), responses)
    )
    return before_exclusions, after_exclusions


def summarize_accuracy(store: ResultStore) -> pd.DataFrame:
    """Return the mean over participants of the proportion correct, by each of `GROUP_COLUMNS` that varies."""
    if not _has_scored_responses(store):
        return pd.DataFrame()
    columns = ["participant", "correct", *GROUP_COLUMNS]
    responses = store.read_analyzed("questions", columns, include_fillers=True)
    responses = responses.astype({"correct": float}).dropna(subset="correct").assign(questions="all")
    keys = [name for name in GROUP_COLUMNS if name in responses and responses[name].nunique(dropna=False) > 1]
    keys = keys or ["questions"]
    by_participant = responses.groupby([*keys, "participant"], dropna=False)["correct"].agg(["mean", "size"])
    summary = by_participant.groupby(keys, dropna=False).agg(
        participants=("mean", "size"),
        answers=("size", "sum"),
        accuracy=("mean", "mean"),
        lowest_accuracy=("mean", "min"),
    )
    return summary.reset_index()


def _has_scored_responses(store: ResultStore) -> bool:
    return {"participant", "correct"} <= set(store.get_columns("questions"))
