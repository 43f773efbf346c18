"""Residuals of regions and sentences, from those of the units in them.

A regression of a region's time on its length confounds length with the number of units, each of which costs a key
press or a fixation. The units' own residuals have a mean of zero at any length, and so does their sum.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from yomiato.analysis.fixations.trial_index import FloatArray, IntArray
from yomiato.analysis.measures.residuals import LengthFit, build_response, format_residual_columns
from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.core.arrays import expand_ranges
from yomiato.study.settings.analysis import AnalysisSettings


class Overlaps(NamedTuple):
    """The pairs of a composite, which is a region or sentence, and a unit that it contains wholly or in part."""

    composite: IntArray
    unit: IntArray
    outside_length: FloatArray
    """The number of the unit's characters that are outside the composite."""


def find_overlaps(composites: pd.DataFrame, units: pd.DataFrame, trial_keys: list[str]) -> Overlaps:
    """Pair the rows of `composites` and `units` that share `trial_keys` and overlap from `start` to `end`."""
    columns = [*trial_keys, "start", "end"]
    rows = pd.concat([composites[columns], units[columns]], ignore_index=True)
    trial = rows.groupby(trial_keys, dropna=False, sort=False).ngroup().to_numpy(np.int64)
    (start, unit_start), (end, unit_end) = (
        np.split(trial * 2**32 + rows[name].to_numpy(np.int64), [len(composites)])
        for name in ["start", "end"]
    )
    order = np.argsort(unit_start, kind="stable")
    first: IntArray = np.asarray(np.searchsorted(unit_end[order], start, "right"))
    composite, unit = expand_ranges(first, np.maximum(np.searchsorted(unit_start[order], end) - first, 0))
    unit = order[unit]
    outside = np.maximum(start[composite] - unit_start[unit], 0) + np.maximum(
        unit_end[unit] - end[composite], 0
    )
    return Overlaps(composite, unit, outside.astype(float))


def add_composite_residuals(
    composites: pd.DataFrame, overlaps: Overlaps, fits: Mapping[str, LengthFit], settings: AnalysisSettings
) -> pd.DataFrame:
    """Add the residual columns of each measure in `fits`, which are the regressions of the units."""
    columns: dict[str, ArrayLike] = {}
    for measure, fit in fits.items():
        response = build_response(composites, measure, settings.residual_convention, settings.residual_log)
        residual, z = _combine_residuals(response, overlaps, fit, settings.residual_log)
        is_defined = mark_usable_rows(composites) & ~np.isnan(response)
        residual, z = np.where(is_defined, [residual, z], np.nan)
        columns |= format_residual_columns(measure, residual, z, settings.residual_log)
    return composites.assign(**columns)


def _combine_residuals(
    response: FloatArray, overlaps: Overlaps, fit: LengthFit, log: bool
) -> tuple[FloatArray, FloatArray]:
    """Return each composite's residual and z. Only the units that have a time contribute."""
    has_time = fit.has_time[overlaps.unit]
    composite, unit = overlaps.composite[has_time], overlaps.unit[has_time]
    outside_length = overlaps.outside_length[has_time]
    has_units = np.bincount(composite, minlength=len(response)) > 0

    def sum_by_composite(values: np.ndarray) -> FloatArray:
        return np.where(has_units, np.bincount(composite, values, len(response)), np.nan)

    unit_count = sum_by_composite(np.ones(len(unit)))
    total = sum_by_composite(fit.residual[unit])
    # The time of a unit that crosses the composite's edge is not all the composite's, so the composite's own time
    # is compared with the predictions for the parts inside it.
    predicted = fit.predicted[unit] - fit.length_slope[unit] * outside_length
    if log:
        own_total = (response - np.log(sum_by_composite(np.exp(predicted)))) * unit_count
    else:
        own_total = response - sum_by_composite(predicted)
    total = np.where(sum_by_composite(outside_length) > 0, own_total, total)
    sigma = sum_by_composite(fit.sigma[unit]) / unit_count
    z = total / (sigma * np.sqrt(unit_count))
    return np.where(np.isnan(z), np.nan, total / unit_count if log else total), z
