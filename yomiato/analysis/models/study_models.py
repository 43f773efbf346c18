"""Validate the models that a study's settings define, and fit them to its result tables."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from yomiato.analysis.models import MixedModel, ScriptModel, fit, parse_formula
from yomiato.analysis.models.follow_ups import FollowUps, parse_comparison, run_follow_ups
from yomiato.analysis.models.formula.row_selection import SEPARATE_COLUMNS
from yomiato.analysis.models.grid import GridCell, expand_models
from yomiato.analysis.models.inference.adjustment import adjust_p_values
from yomiato.analysis.models.level_order import Levels, order_levels
from yomiato.analysis.models.model_rows import (
    Partition,
    RowCount,
    count_model_rows,
    get_required_columns,
    partition_model_rows,
    select_model_rows,
)
from yomiato.analysis.models.robustness import (
    ROBUSTNESS_COLUMNS,
    compute_robustness,
    is_robustness_default,
    is_time_model,
)
from yomiato.analysis.quality.trimming import UNTRIMMED_SUFFIX
from yomiato.analysis.results.store import STUDY_TABLES, ResultStore, get_table_paths, release_memory
from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.files import PathLike
from yomiato.core.tables import require_columns
from yomiato.study.settings.models import ModelSettings

__all__ = [
    "FitResult",
    "check_models",
    "expand_models",
    "fit_model",
    "fit_models",
    "get_model_location",
    "get_required_columns",
    "select_model_rows",
]


@dataclass(frozen=True)
class FitResult:
    """The outcome of one fit: a `model`, or else the error text in `failure`."""

    settings: GridCell
    partition: Mapping[str, str] = field(default_factory=dict)
    """The method and the experiment, for each of these by which the rows were split."""
    model: MixedModel | None = None
    failure: str = ""
    """With a `model`, why a follow-up test failed."""
    row_filter: Mapping[str, list[object]] = field(default_factory=dict)
    """The values of each column that select the model's rows from its table."""
    row_counts: Sequence[RowCount] = ()
    trimmed_participant_count: int = 0
    follow_ups: FollowUps | None = None
    robustness: pd.DataFrame = field(default_factory=pd.DataFrame)
    likelihood_gain: tuple[float, float] | None = None
    """The mean gain per row over `settings.baseline`, and its standard error over folds."""
    adjusted_p: Mapping[str, float] = field(default_factory=dict)
    """In a grid, each term's p corrected over the fits of `family_name`."""

    @property
    def name(self) -> str:
        """A unique name: that of the settings, and the partition."""
        return self.settings.name + self._partition_suffix

    @property
    def family_name(self) -> str:
        """The name that the fits of one block and partition share."""
        return self.settings.block + self._partition_suffix

    @property
    def _partition_suffix(self) -> str:
        labels = [value or f"no {name}" for name, value in self.partition.items()]
        return f" ({', '.join(labels)})" if labels else ""

    @property
    def problems(self) -> list[Problem]:
        """A warning if the model was not fitted, did not converge, or lacks its follow-up tests."""
        if not self.model:
            message = f"not fitted. {self.failure}"
        elif not self.model.converged:
            message = self.model.notes[0]
        elif self.failure:
            message = f"a follow-up test failed. {self.failure}"
        else:
            return []
        return [Problem("model", Location(name=f'model "{self.name}"'), message, "warning")]

    def build_script_model(self, store: ResultStore) -> ScriptModel:
        """Return the entry of the fitted `model` in the R script."""
        assert self.model
        file_name = get_table_paths(store.directory, self.settings.table)[0].name
        correction = (self.family_name, self.settings.adjust) if self.adjusted_p else None
        return ScriptModel(self.name, self.model, file_name, self.row_filter, self.follow_ups, correction)


def get_model_location(model: ModelSettings, settings_path: PathLike | None = None) -> Location:
    """Return the location of the definition of `model`."""
    return Location(settings_path, name=f'model "{model.name}"')


def check_models(models: Sequence[ModelSettings], settings_path: PathLike = "study.toml") -> list[Problem]:
    """Return the errors in the blocks `models` that can be detected without data."""
    return [
        Problem("bad-model", get_model_location(model, settings_path), message)
        for index, model in enumerate(models)
        for message in _find_definition_errors(model, models[:index], STUDY_TABLES)
    ]


def fit_models(store: ResultStore, models: Sequence[ModelSettings], levels: Levels) -> list[FitResult]:
    """Fit each block to its table in `store`. A model of a standard table that `store` lacks is skipped."""
    results = []
    for index, block in enumerate(models):
        if messages := list(_find_definition_errors(block, models[:index], [*STUDY_TABLES, *store.schemas])):
            settings = GridCell.model_construct(**dict(block), block=block.name)
            results.append(FitResult(settings, failure="\n".join(messages)))
        elif block.table in store or _is_region_table_of_stored_times(store, block.table):
            results += _fit_block(store, block, levels)
    return results


def fit_model(rows: pd.DataFrame, settings: ModelSettings, levels: Levels | None = None) -> MixedModel:
    """Fit the single model `settings` to `rows`, with the study-wide order of `levels`."""
    return fit(
        settings.formula,
        order_levels(rows, levels or {}),
        family=settings.family,
        reml=settings.reml,
        contrasts=settings.contrasts,
        trim_residual_sd=settings.trim_residual_sd,
        trim_tail=settings.trim_tail,
    )


def _find_definition_errors(
    model: ModelSettings, earlier_models: Sequence[ModelSettings], table_names: Collection[str]
) -> Iterator[str]:
    if any(other.name == model.name for other in earlier_models):
        yield "another model has this name. Give each a unique name."
    if model.table not in table_names:
        yield f'there is no table "{model.table}". Use one of: {", ".join(dict.fromkeys(table_names))}.'
    try:
        formula = parse_formula(model.formula)
        for text in {cell.formula for cell in expand_models([model])}:
            parse_formula(text)
        parse_formula(model.baseline or model.formula)
        comparisons = [parse_comparison(text) for text in model.comparisons or ()]
    except YomiatoError as error:
        yield str(error)
        return
    fixed_names = {
        name for term in formula.fixed for variable in term for name in (variable.name, *variable.columns)
    }
    for name in dict.fromkeys(name for factors, by in comparisons for name in (*factors, *by)):
        if name not in fixed_names:
            yield f'comparisons names "{name}", which is not in the fixed terms of the formula. Correct it.'


def _is_region_table_of_stored_times(store: ResultStore, table_name: str) -> bool:
    return table_name.endswith("-region") and table_name.removesuffix("-region") in store.time_tables


def _fit_block(store: ResultStore, block: ModelSettings, levels: Levels) -> list[FitResult]:
    """Return the fits of `block`, grouped by partition, with their p corrected within each."""
    families: dict[str, list[FitResult]] = {}
    for cell in expand_models([block]):
        try:
            partitions = _read_partitions(store, cell)
        except YomiatoError as error:
            families.setdefault(cell.block, []).append(FitResult(cell, failure=str(error)))
            continue
        for partition in partitions:
            result = _fit_partition(partition, cell, levels)
            family = families.setdefault(result.family_name, [])
            if (model := result.model) and model.converged and is_time_model(model):
                is_first = all(earlier.robustness.empty for earlier in family)
                if cell.robustness or (cell.robustness is None and is_first and is_robustness_default(model)):
                    rows = order_levels(partition.rows, levels)
                    result = replace(result, robustness=compute_robustness(model, rows, cell))
            family.append(result)
    return [result for family in families.values() for result in _adjust_over_grid(family)]


def _read_partitions(store: ResultStore, settings: ModelSettings) -> list[Partition]:
    if settings.table not in store:
        raise YomiatoError(
            "The texts have no regions. Mark them in the item sheet, or use another table.", "no-regions"
        )
    if {*parse_formula(settings.formula).columns, *settings.where} <= set(store.get_columns(settings.table)):
        columns = [*get_required_columns(settings), *ROBUSTNESS_COLUMNS]
        columns += parse_formula(settings.baseline).columns if settings.baseline else []
        columns += [name for name in store.get_columns(settings.table) if name.endswith(UNTRIMMED_SUFFIX)]
        partitions = list(partition_model_rows(store.read(settings.table, columns), settings))
        release_memory()
        return partitions
    # An empty table with every column lets the fit's error suggest the closest column name.
    rows = store.schemas[settings.table].empty_table().to_pandas()
    require_columns(rows, settings.where, Location(name=settings.table))
    return [Partition({}, rows, [])]


def _fit_partition(partition: Partition, settings: GridCell, levels: Levels) -> FitResult:
    rows = partition.rows
    try:
        model = fit_model(rows, settings, levels)
    except YomiatoError as error:
        return FitResult(
            settings, partition.key, failure=_describe_single_level(rows, settings) or str(error)
        )
    follow_ups, gain, failure = None, None, ""
    try:
        follow_ups = run_follow_ups(model, settings) if model.converged else None
        if model.converged and settings.baseline:
            gain = _cross_validate(rows[model.design.is_used], settings, settings.baseline)
    except YomiatoError as error:
        failure = str(error)
    filter_columns = [*settings.where, *(name for name in SEPARATE_COLUMNS if name in partition.key)]
    filter_columns += ["practice", "excluded", "role"]
    trimmed_rows = rows.loc[model.trimming.rows] if model.trimming else rows.iloc[:0]
    return FitResult(
        settings,
        partition.key,
        model,
        failure,
        row_filter={name: rows[name].unique().tolist() for name in filter_columns if name in rows},
        row_counts=count_model_rows(partition, model.design),
        trimmed_participant_count=trimmed_rows["participant"].nunique() if "participant" in rows else 0,
        follow_ups=follow_ups,
        likelihood_gain=gain,
    )


def _cross_validate(rows: pd.DataFrame, settings: ModelSettings, baseline: str) -> tuple[float, float]:
    # Imported late, because scipy.stats is slow to load.
    from yomiato.analysis.models.cross_validation import compute_likelihood_gain

    gains = compute_likelihood_gain(settings.formula, baseline, rows, family=settings.family)["gain"]
    return float(gains.mean()), float(gains.to_numpy().std(ddof=1) / np.sqrt(len(gains)))


def _adjust_over_grid(family: Sequence[FitResult]) -> list[FitResult]:
    """Correct each term's p over the converged fits of one grid."""
    p_by_fit = {
        result.name: result.model.coefficients["p"].drop("(Intercept)", errors="ignore")
        for result in family
        if result.settings.is_in_grid and result.model and result.model.converged
    }
    p = pd.DataFrame(p_by_fit)
    if p.empty:
        return list(family)
    adjusted = pd.DataFrame(
        np.array([adjust_p_values(row, family[0].settings.adjust) for row in p.to_numpy()]),
        p.index,
        p.columns,
    )
    return [
        replace(result, adjusted_p=adjusted[result.name].dropna().to_dict()) if result.name in p else result
        for result in family
    ]


def _describe_single_level(rows: pd.DataFrame, settings: ModelSettings) -> str:
    """Report a factor with one level as a lack of data: early in a study, this is not an error in the model."""
    complete_rows = rows.filter(parse_formula(settings.formula).columns).dropna()
    for name, values in complete_rows.select_dtypes(exclude=["number", "bool", "boolean"]).items():
        if name not in settings.where and values.nunique() == 1:
            return (
                f'{name} is "{values.iloc[0]}" in all {len(values):,} usable rows, so there is too little data so '
                "far. Analyze again when there are more participants. If it can have no other value in these "
                "rows, remove it from the formula."
            )
    return ""
