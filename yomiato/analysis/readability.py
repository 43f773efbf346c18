"""Rank texts, or versions of texts, by length-adjusted reading time. docs/reference/report.md gives the method."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from yomiato.analysis.models import fit
from yomiato.analysis.results.store import ResultStore, is_analyzed, split_by_experiment
from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import require_columns, to_float_array
from yomiato.study.paradigms import get_paradigm
from yomiato.study.settings.analysis import ReadabilityGrouping

TRIAL_KEYS = ["participant", "item", "condition"]
GROUP_LABELS = {"participant": "readers", "item": "texts"}
"""The value of `interval_over` for each grouping factor."""
_TIMES_LOCATION = Location(name="times")


def readability(times: pd.DataFrame, measure: str, by: Literal["condition", "item"] = "item") -> pd.DataFrame:
    """Rank conditions or items by length-adjusted reading time.

    Practice rows, excluded rows and, where the items have conditions, fillers are ignored.

    Parameters
    ----------
    times
        A row for each participant and unit, with the columns participant, item, length, `measure` and `by`.
    measure
        The column of reading times in milliseconds, such as ``"total_ms"``.
    by
        The column whose values are ranked.

    Returns
    -------
    pandas.DataFrame
        A row for each condition or item, fastest first. ``adjusted_ms`` is how much longer a unit of the same
        length takes there than in the average condition or item. ``lower`` and ``upper`` bound its 95% interval,
        which is over readers and, for conditions, also over texts. Columns named ``score_...`` are averaged over
        texts.

    Raises
    ------
    YomiatoError
        If a column is missing or not numeric, or fewer than two values of `by` have reading times.

    Examples
    --------
    >>> times = pd.read_parquet("results/eye-bunsetsu.parquet")  # doctest: +SKIP
    >>> readability(times, "total_ms", by="condition")  # doctest: +SKIP
    """
    require_columns(times, ["participant", "item", by, "length", measure], _TIMES_LOCATION)
    trials = _aggregate_trials(times[is_analyzed(times) & times[by].notna()], measure)
    if trials[by].nunique() < 2:
        message = f"fewer than two values of {by} have a time in {measure}. Give at least two to compare."
        raise YomiatoError(message, "too-few-levels", _TIMES_LOCATION)
    levels = trials.groupby(by)
    score_columns = [name for name in trials if is_score_column(name)]
    text_keys = [name for name in ["item", "condition"] if name in trials]
    text_scores = trials.groupby(text_keys, dropna=False)[score_columns].mean()
    ranking = (_estimate_conditions(trials) if by == "condition" else _estimate_items(trials)).assign(
        ms_per_character=levels["ms"].sum() / levels["characters"].sum(),
        participants=levels["participant"].nunique(),
        texts=levels["item"].nunique(),
        **text_scores.groupby(by).mean(),
    )
    ranking.insert(0, "rank", ranking["adjusted_ms"].rank(method="min").astype(int))
    return ranking.rename_axis(by).sort_values("rank", kind="stable").reset_index()


def is_score_column(column: str) -> bool:
    """Return whether `column` holds a score of each text, to be averaged beside the ranking."""
    return str(column).startswith("score_")


def _aggregate_trials(times: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return a row for each reading of a text. `time` is its mean unit time, adjusted to the overall mean length.

    Each participant's slope on length is estimated within texts, so that difficult texts with long words do not
    inflate it.
    """
    keys = [name for name in TRIAL_KEYS if name in times]
    scores = {name: pd.to_numeric(times[name], errors="coerce") for name in times if is_score_column(name)}
    units = times[keys].assign(
        ms=to_float_array(times, measure, _TIMES_LOCATION),
        characters=to_float_array(times, "length", _TIMES_LOCATION),
        **scores,
    )
    units = units.dropna(subset=["participant", "item", "ms", "characters"])
    by_trial = units.groupby(keys, dropna=False)
    trials = (
        by_trial[["ms", "characters"]].sum().assign(units=by_trial.size(), **by_trial[list(scores)].first())
    )
    trials = trials.reset_index()
    centred_length = units["characters"] - by_trial["characters"].transform("mean")
    slope = (centred_length * units["ms"]).groupby(units["participant"]).sum()
    slope /= (centred_length**2).groupby(units["participant"]).sum()
    # If each text is one unit, there is no slope within texts, so time is assumed proportional to length.
    by_participant = trials.groupby("participant")
    slope = slope.fillna(by_participant["ms"].sum() / by_participant["characters"].sum())
    length_offset = trials["characters"] / trials["units"] - units["characters"].mean()
    return trials.assign(
        time=trials["ms"] / trials["units"] - trials["participant"].map(slope) * length_offset
    )


def _estimate_conditions(trials: pd.DataFrame) -> pd.DataFrame:
    """Estimate each condition with a mixed model in which participants, items and their condition effects vary."""
    conditions = trials.groupby("condition")
    means, trials = conditions["time"].mean(), trials.assign(level=conditions.ngroup())
    terms, sampled_groups = ["time ~ factor(level)"], []
    for group, label in GROUP_LABELS.items():
        group_count, cell_count = trials[group].nunique(), trials.groupby([group, "level"]).ngroups
        if cell_count > len(means):
            sampled_groups.append(label)
            if group_count < len(trials):
                terms.append(f"(1 | {group})")
            if group_count < cell_count < len(trials):
                terms.append(f"(1 | {group}:level)")
    try:
        model = fit(" + ".join(terms), trials)
    except YomiatoError:
        return _build_intervals(means - means.mean(), np.nan, np.nan, None)
    # Each coefficient after the intercept is a condition minus the first. This gives each minus the mean instead.
    centring = np.eye(len(means)) - 1 / len(means)
    centring[:, 0] = 0
    estimates = pd.Series(centring @ model.coefficients["estimate"].to_numpy(), means.index)
    se = np.sqrt(np.diag(centring @ model.covariance.to_numpy() @ centring.T))
    return _build_intervals(
        estimates, se, model.coefficients["df"].iloc[1:].min(), " and ".join(sampled_groups)
    )


def _estimate_items(trials: pd.DataFrame) -> pd.DataFrame:
    """Estimate each item with a separate variance, since a short text's mean is noisier than a long text's."""
    try:
        intercepts = fit("time ~ 1 + (1 | participant) + (1 | item)", trials).modes["participant"].iloc[:, 0]
    except YomiatoError:
        intercepts = pd.Series(0.0, trials["participant"].unique())
    adjusted_times = trials["time"] - trials["participant"].astype(str).map(intercepts.rename(index=str))
    by_item = adjusted_times.groupby([trials["item"], trials["participant"]]).mean().groupby("item")
    means = by_item.mean()
    return _build_intervals(
        means - means.mean(), by_item.sem(), by_item.size() - 1, GROUP_LABELS["participant"]
    )


def _build_intervals(estimates: pd.Series, se: object, df: object, interval_over: str | None) -> pd.DataFrame:
    margin = special.stdtrit(df, 0.975) * se
    table = pd.DataFrame({"adjusted_ms": estimates, "lower": estimates - margin, "upper": estimates + margin})
    labels = pd.Series(interval_over, table.index, "str")
    return table.assign(interval_over=labels.where(table["lower"].notna()))


def build_readability_table(store: ResultStore, by: ReadabilityGrouping) -> pd.DataFrame:
    """Apply `readability` to each method and experiment that has two or more conditions or items."""
    rankings = list(_iter_rankings(store, by))
    if not rankings:
        return pd.DataFrame()
    table = pd.concat(rankings, ignore_index=True)
    key_columns = [name for name in ["method", "experiment", "condition", "item"] if name in table]
    return table[[*key_columns, *table.columns.drop(key_columns)]]


def _iter_rankings(store: ResultStore, by: ReadabilityGrouping) -> Iterator[pd.DataFrame]:
    candidates: tuple[Literal["condition", "item"], ...] = ("condition", "item") if by == "auto" else (by,)
    for method, table in store.time_tables.items():
        measure, table_columns = get_paradigm(method).total_time_measure, store.get_columns(table)
        if "item" not in table_columns:
            continue
        columns = [*TRIAL_KEYS, "experiment", "length", measure, *filter(is_score_column, table_columns)]
        times = store.read_analyzed(table, columns).dropna(subset=["participant", "item", "length", measure])
        for experiment, rows in split_by_experiment(times):
            if key := next((key for key in candidates if key in rows and rows[key].nunique() > 1), None):
                ranking = readability(rows, measure, key).assign(method=method)
                yield ranking.assign(experiment=experiment) if experiment else ranking
