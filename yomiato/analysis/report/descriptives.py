"""Compute each measure's mean, standard error and interval by condition and region."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from yomiato.analysis.models.level_order import Levels, match_labels, sort_levels
from yomiato.analysis.report.cell_means import STATISTIC_COLUMNS, summarize_cells
from yomiato.analysis.results.codebook import get_column_definition
from yomiato.analysis.results.store import SELECTION_COLUMNS, ResultStore, is_analyzed
from yomiato.study.paradigms import get_paradigm
from yomiato.study.settings.report import ReportSettings

TIME_MEASURES = [
    *["first_fixation_ms", "single_fixation_ms", "gaze_ms", "right_bounded_ms", "go_past_ms"],
    *["rereading_ms", "total_ms", "reading_ms", "reading_residual_ms"],
]
RATE_MEASURES = ["skipped", "regression_out", "regression_in", "reread", "correct"]
QUESTION_MEASURES = ["accuracy", "rating"]
SOURCE_COLUMNS = {"reread": "rereading_ms", "accuracy": "correct"}
"""The column from which a measure is derived, where that has another name."""
KEY_COLUMNS = ["method", "experiment", "measure", "region", "question", "condition"]
MAX_POSITIONS = 30
"""Longer texts with no named regions are summarized as a whole."""
MAX_FACTORS = 2


@dataclass(frozen=True)
class Descriptives:
    """The means of one method and experiment, from its reading times or from its questions."""

    method: str
    experiment: str
    """Empty if the study has only one."""
    layout: str
    """What the column `region` holds: "region", "position", "question", or "whole" for nothing."""
    conditions: pd.DataFrame
    """The levels of up to two factors, or else `condition`, indexed by condition in the order to show."""
    region_lengths: pd.Series
    """The mean length of each region, in reading order."""
    means: pd.DataFrame
    """A row for each measure, region and condition, with `STATISTIC_COLUMNS`."""
    rate_measures: frozenset[str]
    zero_shares: dict[str, float]
    """For each time, the proportion of its values that are 0."""

    def select_regions(self, options: ReportSettings) -> list[str]:
        """Return the regions to show: those of `options` or, if none of them occurs, all."""
        regions = list(self.region_lengths.index)
        return (self.layout != "question" and match_labels(options.regions, regions)) or regions

    def select_measures(self, options: ReportSettings) -> list[str]:
        """Return the measures of the report's table."""
        available = list(self.means["measure"].unique())
        if self.layout == "question":
            return available
        standard = [*get_paradigm(self.method).plotted_measures, *RATE_MEASURES]
        chosen = [name for name in options.measures if name in available]
        return chosen or [name for name in standard if name in available]


def compute_descriptives(store: ResultStore, levels: Levels, options: ReportSettings) -> list[Descriptives]:
    """Summarize the analyzed rows of each method and experiment."""
    results = []
    for method, table in store.time_tables.items():
        summaries = [*_summarize_times(store, method, table, levels, options)]
        summaries += _summarize_questions(store, method, levels, options)
        results += [summary for summary in summaries if len(summary.means)]
    return results


def build_descriptives_table(summaries: Sequence[Descriptives]) -> pd.DataFrame:
    """Return the table `descriptives`."""
    parts = []
    for summary in summaries:
        part = summary.means.join(summary.conditions.drop(columns="condition", errors="ignore"), "condition")
        part = part.assign(method=summary.method, experiment=summary.experiment)
        if summary.layout == "question":
            part = part.assign(question=pd.to_numeric(part["region"]).astype("Int64"), region="")
        parts.append(part)
    if not parts:
        return pd.DataFrame()
    table = pd.concat(parts, ignore_index=True)
    labels = table.columns.intersection(["experiment", "region", "condition"])
    table[labels] = table[labels].mask(table[labels] == "")
    keys = [
        name for name in KEY_COLUMNS if name in table and (name != "question" or table[name].notna().any())
    ]
    return table[
        [*keys, *table.columns.difference([*KEY_COLUMNS, *STATISTIC_COLUMNS], sort=False), *STATISTIC_COLUMNS]
    ]


def _summarize_times(
    store: ResultStore, method: str, main_table: str, levels: Levels, options: ReportSettings
) -> Iterator[Descriptives]:
    """Use the table of regions for each experiment that is in it, and the main table for the others."""
    experiments = _get_labels(store.read_analyzed(main_table, ["experiment"]), "experiment").unique()
    region_table, measures = f"{method}-region", [*TIME_MEASURES, *RATE_MEASURES, *options.measures]

    def summarize_experiment(experiment: str, rows: pd.DataFrame, values: pd.DataFrame) -> Descriptives:
        if _has_regions(rows):
            layout, regions = "region", rows["region"].astype("str")
        elif _get_labels(rows, "condition").nunique() > 1 and rows["unit"].nunique() <= MAX_POSITIONS:
            layout, regions = "position", rows["unit"].astype("str")
        else:
            layout, regions = "whole", pd.Series("", rows.index)
        positions = rows[["unit", "length"]].astype(float).groupby(regions.rename(None)).mean()
        lengths = positions.sort_values("unit", kind="stable")["length"]
        key = (method, experiment if len(experiments) > 1 else "", layout)
        return _summarize_rows(key, rows.assign(region=regions), values, lengths, levels, options)

    summarized = set()
    if region_table in store:
        for experiment, rows, values in _iter_experiments(store, region_table, measures, options):
            if _has_regions(rows):
                summarized.add(experiment)
                yield summarize_experiment(experiment, rows, values)
    # A measure that only units have, such as a choice's correctness, is averaged over each region's units.
    unit_columns = set(store.get_columns(main_table)) - set(store.get_columns(region_table))
    unit_measures = [name for name in dict.fromkeys(measures) if name in unit_columns]
    is_complete = summarized >= set(experiments)
    if is_complete and not unit_measures:
        return
    for experiment, rows, values in _iter_experiments(
        store, main_table, unit_measures if is_complete else measures, options
    ):
        new_values = values.filter(unit_measures) if experiment in summarized else values
        if not new_values.empty:
            yield summarize_experiment(experiment, rows, new_values)


def _has_regions(rows: pd.DataFrame) -> bool:
    return "region" in rows and bool(rows["region"].notna().any())


def _summarize_questions(
    store: ResultStore, method: str, levels: Levels, options: ReportSettings
) -> Iterator[Descriptives]:
    """Accuracy is over all of a trial's questions. Ratings are by question, since each has its own scale."""
    columns = store.get_columns("questions")
    if "participant" not in columns:
        return
    row_filter = {"method": method} if "method" in columns else {}
    groups = list(_iter_experiments(store, "questions", QUESTION_MEASURES, options, **row_filter))
    for experiment, rows, values in groups:
        key = (method, experiment if len(groups) > 1 else "", "question")
        for measure in values.dropna(axis=1, how="all"):
            is_by_question = measure == "rating" and "question" in rows
            numbers = rows["question"].astype("str") if is_by_question else pd.Series("", rows.index)
            lengths = pd.Series(
                1.0, sorted(numbers[values[measure].notna()].unique(), key=lambda text: text.zfill(9))
            )
            yield _summarize_rows(
                key,
                rows.assign(region=numbers.where(values[measure].notna())),
                values[[measure]],
                lengths,
                levels,
                options,
            )


def _iter_experiments(
    store: ResultStore, table: str, measures: Sequence[str], options: ReportSettings, **row_filter: str
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Yield each experiment's name, its analyzed rows, and their values of those `measures` that `table` has."""
    types = {field.name: field.type for field in store.schemas[table]}
    sources = {name: SOURCE_COLUMNS.get(name, name) for name in measures}
    sources = {
        name: source for name, source in sources.items() if source in types and _is_number(types[source])
    }
    user_columns = [
        name
        for name, data_type in types.items()
        if not _is_number(data_type) and not get_column_definition(name, table)
    ]
    factors = [
        name for name in options.factors or user_columns if name not in ("measure", *STATISTIC_COLUMNS)
    ]
    keys = ["participant", "experiment", "region", "unit", "length", "question", "reached"]
    rows = store.read(table, [*keys, *factors, *sources.values(), *SELECTION_COLUMNS], **row_filter)
    rows = rows[is_analyzed(rows)]
    values = pd.DataFrame({name: rows[source] for name, source in sources.items()}, rows.index)
    if "reread" in values:
        values["reread"] = (values["reread"] > 0).astype("boolean").mask(values["reread"].isna())
    if "skipped" in values and "reached" in rows:
        values["skipped"] = values["skipped"].astype("boolean").where(rows["reached"].isin([True]))
    rows = rows.filter(list(dict.fromkeys([*keys, "condition", *factors]))).drop(
        columns="reached", errors="ignore"
    )
    for experiment, indices in rows.groupby(_get_labels(rows, "experiment")).indices.items():
        yield str(experiment), rows.iloc[indices], values.iloc[indices]


def _summarize_rows(
    key: tuple[str, str, str],
    rows: pd.DataFrame,
    values: pd.DataFrame,
    region_lengths: pd.Series,
    levels: Levels,
    options: ReportSettings,
) -> Descriptives:
    labels, conditions = _describe_conditions(rows, levels, options.factors)
    rate_measures = frozenset(name for name in values if values[name].dtype.kind == "b")
    values = values.astype(float)
    means = summarize_cells(
        values,
        rows["participant"],
        pd.Categorical(rows["region"], region_lengths.index),
        pd.Categorical(labels, conditions.index),
    )
    is_rate = means["measure"].isin(rate_measures)
    limits = ["lower", "upper", "within_lower", "within_upper"]
    means.loc[is_rate, limits] = means.loc[is_rate, limits].clip(0, 1)
    zero_shares = ((values == 0).sum() / values.count()).filter(regex="_ms$").dropna().to_dict()
    return Descriptives(*key, conditions, region_lengths, means, rate_measures, zero_shares)


def _describe_conditions(
    rows: pd.DataFrame, levels: Levels, chosen_factors: Sequence[str]
) -> tuple[pd.Series, pd.DataFrame]:
    """Return each row's condition, and the value of `Descriptives.conditions`."""
    labels = _get_labels(rows, "condition")
    factors = [name for name in dict.fromkeys(chosen_factors) if name in rows and rows[name].notna().any()]
    factors = factors or _find_crossed_factors(rows, labels) or ["condition"]
    cells = pd.DataFrame({name: _get_labels(rows, name) for name in factors})
    conditions = (
        cells.assign(label=labels.to_numpy()).drop_duplicates() if "label" not in factors else cells[:0]
    )
    if not len(conditions) or conditions["label"].duplicated().any() or conditions.duplicated(factors).any():
        # The chosen factors pool or split the conditions, so their cells take the conditions' place.
        labels = cells[factors[0]].str.cat(cells[factors[1:]], " ") if len(factors) > 1 else cells[factors[0]]
    is_first = ~labels.duplicated().to_numpy()
    conditions = cells[is_first].set_axis(labels[is_first].to_numpy())
    ranks = [
        pd.Index(sort_levels(cells[name], levels.get(name, ()))).get_indexer(conditions[name])
        for name in factors
    ]
    return labels, conditions.iloc[np.lexsort(ranks[::-1])]


def _find_crossed_factors(rows: pd.DataFrame, labels: pd.Series) -> list[str]:
    """Return the first two of the user's columns whose crossing gives exactly the conditions, if there are such."""
    candidates = rows.columns.difference([*KEY_COLUMNS, "participant", "unit", "length"], sort=False)
    condition_count = labels.nunique()
    if condition_count < 2**MAX_FACTORS or len(candidates) < MAX_FACTORS:
        return []
    by_condition = rows[candidates].groupby(labels)
    cells = by_condition.first().loc[:, (by_condition.nunique(dropna=False) == 1).all()].dropna(axis=1)
    cells = cells.loc[:, cells.nunique().between(2, condition_count // 2)]
    for index, first in enumerate(cells):
        for second in cells.columns[index + 1 :]:
            if not cells.duplicated([first, second]).any():
                return [first, second]
    return []


def _get_labels(rows: pd.DataFrame, column: str) -> pd.Series:
    """Return `column` as text, with an empty string where it is missing or absent."""
    return rows[column].astype("str").fillna("") if column in rows else pd.Series("", rows.index, "str")


def _is_number(data_type: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(data_type) or pa.types.is_floating(data_type) or pa.types.is_boolean(data_type)
    )
