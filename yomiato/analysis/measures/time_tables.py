"""Complete a paradigm's tables of reading times with lags and residuals, and count their exclusions."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from yomiato.analysis.measures.composite_residuals import Overlaps, add_composite_residuals, find_overlaps
from yomiato.analysis.measures.lags import add_lags, list_lags
from yomiato.analysis.measures.metadata import mark_practice_rows, move_columns_first
from yomiato.analysis.measures.regions import compute_region_index
from yomiato.analysis.measures.registry import LazyParts, ResultTable, import_paradigm_measures
from yomiato.analysis.measures.residuals import LengthFit, fit_length_regression, format_residual_columns
from yomiato.analysis.quality.counts import ExclusionCounter
from yomiato.analysis.quality.exclusion_rules import evaluate_accuracy_rules
from yomiato.analysis.quality.plausibility import TOO_FAST
from yomiato.analysis.reading_data import AREA_LAYER, ReadingData
from yomiato.study.paradigms import METHODS, MethodName, get_paradigm
from yomiato.study.settings.study import StudySettings

COMPOSITE_LAYERS = {"region", "sentence"}
"""The layers whose residuals come from those of the units in them."""
UNIT_LAYERS = {"window", "bunsetsu"}


class _UnitFits(NamedTuple):
    """The regressions of a part of the table of units, with the columns that locate its rows."""

    rows: pd.DataFrame
    fits: dict[str, LengthFit]


class TimeTables:
    """The tables of reading times of one method. Each is computed when it is iterated, in any order.

    A pass over a table keeps its exclusion counts and, for the table of units, its regressions. Whatever needs
    them before that pass makes the pass itself.
    """

    def __init__(
        self, data: ReadingData, method: MethodName, settings: StudySettings, *, with_residuals: bool
    ) -> None:
        self._data, self._method, self._settings = data, method, settings
        self._with_residuals = with_residuals
        self._measures = import_paradigm_measures(method)
        self._sources = dict(self._measures.compute_measures(data, settings.cleaning))
        default_layer = AREA_LAYER if data.has_screens else "units"
        self._layers = {
            name: get_paradigm(method).table_layers.get(name, default_layer) for name in self._sources
        }
        self._unit_table = next((name for name, layer in self._layers.items() if layer in UNIT_LAYERS), None)
        self._composite_tables = {
            name for name, layer in self._layers.items() if self._unit_table and layer in COMPOSITE_LAYERS
        }
        self._counters: dict[str, ExclusionCounter] = {}
        self._unit_fits: list[_UnitFits] | None = None

    def __iter__(self) -> Iterator[ResultTable]:
        return ((name, LazyParts(partial(self._iterate_parts, name))) for name in self._sources)

    def count_exclusions(self) -> pd.DataFrame:
        """Return this method's rows of the table `cleaning`, indexed by the kind of row that they count."""
        counts = {}
        if self._data.has_screens:
            screens = self._data.get_screens(self._method)
            screens = screens[~mark_practice_rows(self._data.documents, screens)]
            counts = self._measures.count_exclusions(self._data, screens, self._settings.cleaning)
        for name, layer in self._layers.items():
            if name not in self._counters:
                for _ in self._iterate_counted_parts(name):
                    pass
            counts.setdefault("windows" if layer == "window" else layer, self._counters[name].build_table())
        return pd.concat(counts, names=["rows"])

    def _iterate_counted_parts(self, name: str) -> Iterator[pd.DataFrame]:
        data, settings = self._data, self._settings.cleaning
        reasons = self._measures.list_row_reasons(settings)
        if not data.has_screens:
            reasons = [*evaluate_accuracy_rules(data.times[self._method], settings), *reasons]
        counter = ExclusionCounter(reasons, data.screens["excluded"].dropna().unique())
        for times in self._sources[name]:
            counter.add_part(times)
            yield times
        self._counters[name] = counter

    def _iterate_parts(self, name: str) -> Iterator[pd.DataFrame]:
        unit_fits = []
        for times in self._iterate_counted_parts(name):
            lags, trial_keys = list_lags(times.columns, self._settings), self._data.get_trial_keys(times)
            times = add_lags(times, lags, trial_keys)
            if not self._with_residuals:
                table = times
            elif name in self._composite_tables:
                table = self._add_composite_residuals(times)
            else:
                table, fits = self._add_own_residuals(times)
                if name == self._unit_table and self._composite_tables:
                    unit_fits.append(_UnitFits(self._locate_rows(times), fits))
            if self._data.has_screens:  # An imported table keeps its column order.
                leading = times.columns[: times.columns.get_loc("excluded")]
                table = move_columns_first(
                    table, [*leading, *table.columns.difference(times.columns, sort=False)]
                )
            yield add_lags(table, lags, trial_keys)
        if name == self._unit_table:
            self._unit_fits = unit_fits

    def _add_own_residuals(self, times: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, LengthFit]]:
        if "length" not in times or times["length"].isna().all():
            return times, {}
        # An imported table may have any subset of any paradigm's measures.
        methods = [self._method] if self._data.has_screens else METHODS
        measures = [name for method in methods for name in import_paradigm_measures(method).RESIDUAL_MEASURES]
        settings, fits = self._settings.analysis, {}
        columns: dict[str, ArrayLike] = {}
        for measure in times.columns.intersection(measures):
            fit = fit_length_regression(
                times,
                measure,
                settings.residual_convention,
                settings.residual_covariates,
                settings.residual_log,
            )
            columns |= format_residual_columns(measure, fit.residual, fit.z, settings.residual_log)
            # A unit that was only glanced at adds nothing to its sentence, like a skipped one.
            fits[measure] = fit._replace(has_time=fit.has_time & (times["excluded"] != TOO_FAST).to_numpy())
        return times.assign(**columns), fits

    def _add_composite_residuals(self, composites: pd.DataFrame) -> pd.DataFrame:
        if self._unit_fits is None:
            for _ in self._iterate_parts(str(self._unit_table)):
                pass
        participants = composites["participant"].unique()
        parts = [part for part in self._unit_fits or [] if part.rows["participant"].isin(participants).any()]
        if not (parts := [part for part in parts if part.fits]):
            return composites
        units = pd.concat([part.rows for part in parts], ignore_index=True)
        fits = {
            measure: LengthFit(
                *map(np.concatenate, zip(*(part.fits[measure] for part in parts), strict=True))
            )
            for measure in parts[0].fits
        }
        if self._data.has_screens:
            overlaps = find_overlaps(self._locate_rows(composites), units, self._data.get_trial_keys(units))
        else:
            unit = np.flatnonzero(units["region_index"] >= 0)
            overlaps = Overlaps(units["region_index"].to_numpy()[unit], unit, np.zeros(len(unit)))
        return add_composite_residuals(composites, overlaps, fits, self._settings.analysis)

    def _locate_rows(self, times: pd.DataFrame) -> pd.DataFrame:
        """Return the columns that determine which composite contains a row."""
        if not self._data.has_screens:
            return times[["participant"]].assign(region_index=compute_region_index(times))
        trial_keys = self._data.get_trial_keys(times)
        if self._data.units:
            return times[[*trial_keys, "start", "end"]]
        # Other programs' layers have no offsets, but all of them cover the same characters in the same order.
        length = times["text"].fillna("").str.replace(r"\s", "", regex=True).str.len()
        end = length.groupby([times[key] for key in trial_keys], dropna=False).cumsum()
        return times[trial_keys].assign(start=end - length, end=end)
