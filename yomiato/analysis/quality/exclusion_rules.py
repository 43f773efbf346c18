"""The cleaning rules, as functions of single tables. docs/reference/cleaning.md defines them.

A rule writes its reason in the column `excluded`, and never deletes a row.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import (
    TRIAL_KEYS,
    BoolArray,
    FloatArray,
    mark_run_starts,
    mark_trial_starts,
)
from yomiato.analysis.quality.plausibility import PAUSE, PAUSE_FIXATION_MS
from yomiato.core.errors import Location
from yomiato.core.tables import to_float_array

if TYPE_CHECKING:  # `measure` applies no rule by default, so it does not have to load pydantic.
    from yomiato.study.settings.cleaning import CleaningSettings

DISCARDED = "discarded in review"
MERGED = "merged into a neighbour"
TOO_SHORT = "fixation too short"
TOO_LONG = "fixation too long"
BLINK = "blink"
BLINK_ON_REGION = "blink on a region"
LOW_ACCURACY = "low question accuracy"
LOW_MAZE_ACCURACY = "low maze accuracy"
LOW_ITEM_ACCURACY = "low item accuracy"
UNDERSHOOT = "return-sweep undershoot"
WRONG_ANSWER = "wrong answer"
REMOVAL_REASONS = [DISCARDED, MERGED, TOO_SHORT, TOO_LONG, PAUSE, UNDERSHOOT]
"""The measures ignore a fixation with one of these reasons: it adds no time and does not end a run."""

type RuleMasks = dict[str, pd.Series | BoolArray]
"""The rows that violate each enabled rule, by reason, in the order in which the rules apply."""


class ScreenLimit(NamedTuple):
    """An upper limit on one quality metric of a screen."""

    setting: str
    column: str
    reason: str


SCREEN_LIMITS = [
    ScreenLimit("max_validation_mean_deg", "validation_mean_deg", "validation error too large"),
    ScreenLimit("max_validation_worst_deg", "validation_worst_deg", "worst validation error too large"),
    ScreenLimit("max_data_loss", "data_loss", "too much data lost"),
    ScreenLimit("max_loss_ms", "longest_loss_ms", "track lost for too long"),
    ScreenLimit("max_off_text", "off_text", "too many fixations off the text"),
]


def flag_rows(table: pd.DataFrame, masks: Mapping[str, pd.Series | BoolArray]) -> pd.DataFrame:
    """Return `table` with each reason in `excluded` where its mask is True. A row keeps its first reason."""
    excluded = table["excluded"] if "excluded" in table else pd.Series(index=table.index, dtype="str")
    for reason, mask in masks.items():
        excluded = excluded.mask(excluded.isna() & mask, reason)
    return table.assign(excluded=excluded)


def mark_usable_rows(times: pd.DataFrame) -> np.ndarray:
    """Return True for each row that is neither practice nor excluded."""
    is_usable = np.ones(len(times), dtype=bool)
    if "practice" in times:
        is_usable &= to_float_array(times, "practice", Location(name="times")) != 1
    if "excluded" in times:
        codes, reasons = pd.factorize(times["excluded"])
        is_usable &= np.array([not reason for reason in [*reasons, None]])[codes]
    return is_usable


def is_counted(fixations: pd.DataFrame) -> BoolArray:
    """Return True for each fixation that the measures include."""
    return ~fixations["excluded"].isin(REMOVAL_REASONS).to_numpy()


def evaluate_accuracy_rules(table: pd.DataFrame, settings: CleaningSettings) -> RuleMasks:
    """Evaluate the rules on the accuracy of sessions, items and trials, each if `table` has its column."""
    masks: RuleMasks = {}
    if settings.min_accuracy is not None and "session_accuracy" in table:
        masks[LOW_ACCURACY] = table["session_accuracy"] < settings.min_accuracy
    if settings.min_maze_accuracy is not None and "maze_accuracy" in table:
        masks[LOW_MAZE_ACCURACY] = table["maze_accuracy"] < settings.min_maze_accuracy
    if settings.min_item_accuracy is not None and "item_accuracy" in table:
        masks[LOW_ITEM_ACCURACY] = table["item_accuracy"] < settings.min_item_accuracy
    if settings.exclude_wrong_answers and "trial_accuracy" in table:
        masks[WRONG_ANSWER] = table["trial_accuracy"] < 1
    return masks


def get_screen_limits(settings: CleaningSettings) -> dict[ScreenLimit, float]:
    """Return the value of each screen limit that `settings` enables."""
    return {
        limit: value for limit in SCREEN_LIMITS if (value := getattr(settings, limit.setting)) is not None
    }


def evaluate_screen_rules(
    screens: pd.DataFrame, fixations: pd.DataFrame, settings: CleaningSettings
) -> RuleMasks:
    """Evaluate the limits on quality metrics, and `blink_regions`."""
    masks: RuleMasks = {
        limit.reason: screens[limit.column] > value for limit, value in get_screen_limits(settings).items()
    }
    if settings.blink_regions and "region" in fixations:
        is_blink = _is_next_to_blink(fixations) & _is_in_first_pass(fixations, "region")
        is_on_region = fixations["region"].isin(settings.blink_regions)
        masks[BLINK_ON_REGION] = match_keys(screens, fixations[is_blink & is_on_region])
    return masks


def evaluate_unit_rules(fixations: pd.DataFrame, layer: str, settings: CleaningSettings) -> RuleMasks:
    """Return the fixations that exclude their unit in `layer`, by reason.

    A unit whose long fixation was removed would appear skipped or quickly read, so it is excluded too.
    """
    masks: RuleMasks = {}
    for reason in _get_duration_limit(settings):
        masks[reason] = fixations["excluded"] == reason
    if settings.blinks != "keep":
        is_in_scope = settings.blinks == "any" or _is_in_first_pass(fixations, layer)
        masks[BLINK] = _is_next_to_blink(fixations) & is_in_scope
    return masks


def apply_duration_rules(
    fixations: pd.DataFrame, settings: CleaningSettings, cell_px: float | FloatArray
) -> pd.DataFrame:
    """Merge short fixations, then apply the duration limits.

    `fixations` are grouped by screen, in time order, and have `line` and `excluded`. `cell_px` is the width of a
    half-width character, for all fixations or for each.
    """
    if settings.merge_under_ms:
        max_distance_px = np.broadcast_to(settings.merge_within_cells * cell_px, len(fixations))
        fixations = _merge_short_fixations(fixations, settings.merge_under_ms, max_distance_px)
    masks: RuleMasks = {}
    if settings.min_fixation_ms:
        masks[TOO_SHORT] = _is_shorter(fixations, settings.min_fixation_ms)
    for reason, limit_ms in _get_duration_limit(settings).items():
        masks[reason] = fixations["duration_ms"] > limit_ms
    return flag_rows(fixations, masks)


def get_fixation_reasons(settings: CleaningSettings) -> list[str]:
    """Return the reasons that `clean_fixations` can give under `settings`."""
    limits = {
        MERGED: settings.merge_under_ms,
        TOO_SHORT: settings.min_fixation_ms,
        **_get_duration_limit(settings),
        UNDERSHOOT: settings.ignore_undershoots,
    }
    return [reason for reason, limit in limits.items() if limit]


def get_unit_reasons(settings: CleaningSettings) -> list[str]:
    """Return the reasons that `evaluate_unit_rules` can give under `settings`."""
    return [*_get_duration_limit(settings), *([] if settings.blinks == "keep" else [BLINK])]


def match_keys(table: pd.DataFrame, reference: pd.DataFrame, keys: list[str] = TRIAL_KEYS) -> BoolArray:
    """Return True for each row of `table` whose `keys` equal those of a row of `reference`."""
    return pd.MultiIndex.from_frame(table[keys]).isin(pd.MultiIndex.from_frame(reference[keys]))


def count_reasons(table: pd.DataFrame, reasons: list[str], row_count: int | None = None) -> pd.DataFrame:
    """Count the rows and participants of each reason in `excluded`. Each of `reasons` gets a row even at zero.

    `row_count` is the denominator of `share`, if `table` has only the excluded rows.
    """
    counts = table.groupby("excluded")["participant"].agg(removed="size", participants="nunique")
    counts = counts.reindex([*counts.index.difference(reasons), *reasons], fill_value=0)
    counts.insert(1, "of", len(table) if row_count is None else row_count)
    counts.insert(2, "share", counts["removed"] / counts["of"])
    return counts.rename_axis("reason").reset_index().astype({"reason": "str"})


def get_flag(fixations: pd.DataFrame, column: str) -> BoolArray:
    """Return a column that only recordings have. It is False throughout for a table of fixations."""
    return fixations[column].to_numpy(bool) if column in fixations else np.zeros(len(fixations), dtype=bool)


def _get_duration_limit(settings: CleaningSettings) -> dict[str, float]:
    """Return the upper limit on a fixation's duration by its reason, or nothing if there is no limit."""
    if settings.max_fixation_ms:
        return {TOO_LONG: settings.max_fixation_ms}
    return {PAUSE: PAUSE_FIXATION_MS} if settings.exclude_implausible else {}


def _is_shorter(fixations: pd.DataFrame, limit_ms: float) -> BoolArray:
    """Compare durations with `limit_ms`. A clipped fixation began before the onset, so it is never short."""
    return (fixations["duration_ms"] < limit_ms).to_numpy() & ~get_flag(fixations, "clipped")


def _merge_short_fixations(
    fixations: pd.DataFrame, limit_ms: float, max_distance_px: FloatArray
) -> pd.DataFrame:
    """Add the duration of each fixation under `limit_ms` to the longer of its eligible neighbours."""
    rows = np.flatnonzero(is_counted(fixations))
    x, line, duration = (
        fixations[name].to_numpy(float, na_value=np.nan)[rows] for name in ["x", "line", "duration_ms"]
    )
    is_short = _is_shorter(fixations, limit_ms)[rows]
    blink_count = np.cumsum(get_flag(fixations, "blink_before"))[rows]
    is_near_previous = ~mark_run_starts(np.cumsum(mark_trial_starts(fixations))[rows], line, blink_count)
    is_near_previous[1:] &= np.abs(np.diff(x)) <= max_distance_px[rows[1:]]
    eligible_ms = np.where(is_short, 0, duration)
    previous_ms = np.roll(eligible_ms, 1) * is_near_previous
    next_ms = np.roll(eligible_ms * is_near_previous, -1)
    source = np.flatnonzero(is_short & (np.maximum(previous_ms, next_ms) > 0))
    target = source + np.where(next_ms > previous_ms, 1, -1)[source]
    added_ms = np.bincount(rows[target], duration[source], len(fixations))
    is_merged = np.isin(np.arange(len(fixations)), rows[source])
    return flag_rows(fixations.assign(duration_ms=fixations["duration_ms"] + added_ms), {MERGED: is_merged})


def _is_next_to_blink(fixations: pd.DataFrame) -> BoolArray:
    return get_flag(fixations, "blink_before") | get_flag(fixations, "blink_after")


def _is_in_first_pass(fixations: pd.DataFrame, layer: str) -> BoolArray:
    """Return True for each fixation, counted or not, that precedes the end of its unit's first run."""
    trial = np.cumsum(mark_trial_starts(fixations))
    unit = fixations[f"{layer}_unit"].to_numpy(float, na_value=np.nan)
    is_included = is_counted(fixations)
    is_run_start = np.zeros(len(fixations), dtype=bool)
    is_run_start[is_included] = mark_run_starts(trial[is_included], unit[is_included])
    run = np.cumsum(is_run_start)
    first_run = pd.Series(np.where(is_included, run, np.inf)).groupby([trial, unit]).transform("min")
    return run <= first_run.to_numpy()
