"""The stage that flags screens and responses, and the checks that each enabled rule could be applied."""

from dataclasses import replace

import pandas as pd

from yomiato.analysis.fixations.geometry import select_boxes
from yomiato.analysis.fixations.manual_edits import EXCLUDED_IN_REVIEW
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.quality.accuracy import flag_low_accuracy
from yomiato.analysis.quality.exclusion_rules import (
    SCREEN_LIMITS,
    evaluate_screen_rules,
    flag_rows,
    get_screen_limits,
    match_keys,
)
from yomiato.analysis.quality.metrics import compute_fixation_quality
from yomiato.analysis.reading_data import SCREEN_KEYS, ReadingData, broadcast_screen_column
from yomiato.core.errors import Location, Problem
from yomiato.study.settings.cleaning import CleaningSettings

NO_GAZE = "no usable gaze"
UNAPPLIED_RULE_CODE = "rule-not-applied"

# The values that each setting needs, as `_list_available_values` names them.
_REQUIRED_VALUES = {
    **dict.fromkeys(["merge_under_ms", "merge_within_cells"], "fixation positions with labelled area boxes"),
    **dict.fromkeys(["min_fixation_ms", "max_fixation_ms"], "fixations"),
    "ignore_undershoots": "fixations",
    "blinks": "blinks",
    "blink_regions": "named regions",
    **{limit.setting: f"{limit.column} values" for limit in SCREEN_LIMITS},
    "max_off_text": "fixations",
    **dict.fromkeys(["min_reading_ms", "max_reading_ms"], "reading_ms values"),
    "min_maze_accuracy": "distractor values",
    "min_accuracy": "session_accuracy values",
    **dict.fromkeys(["exclude_wrong_answers", "min_item_accuracy"], "trial_accuracy values"),
}


def flag_exclusions(data: ReadingData, settings: CleaningSettings) -> ReadingData:
    """Apply the rules for screens, and pass each screen's reason to its fixations.

    Tracked screens also get the quality metrics that depend on lines and units.
    """
    data = flag_low_accuracy(data, settings)
    if data.tracking.empty:
        return data
    data = _flag_tracked_screens(_add_fixation_quality(data), settings)
    return data.add_problems(*_find_partly_applied_rules(data, settings))


def select_applicable_rules(
    data: ReadingData, settings: CleaningSettings
) -> tuple[CleaningSettings, list[Problem]]:
    """Return `settings` without the rules that `data` has no values for, and a warning for each of those."""
    available = _list_available_values(data)
    applicable, problems = {}, []
    for name, value in settings.model_dump(exclude_defaults=True).items():
        if name not in _REQUIRED_VALUES or _REQUIRED_VALUES[name] in available:
            applicable[name] = value
        else:
            message = (
                f"not applied, because the input has no {_REQUIRED_VALUES[name]}. "
                f"The value {list(value) if isinstance(value, tuple) else value!r} was ignored."
            )
            problems.append(_create_warning(name, message))
    return CleaningSettings(**applicable), problems


def _list_available_values(data: ReadingData) -> set[str]:
    tables = [data.screens, data.tracking, *data.times.values()]
    available = {f"{name} values" for table in tables for name in table if table[name].notna().any()}
    if not data.tracking.empty:
        available.add("fixations")
        if "blink_before" in data.fixations:
            available.add("blinks")
        if "region" in data.layers:
            available.add("named regions")
        labels = select_boxes(data.areas[data.layers[0]])["text"].astype("str").fillna("")
        if "x" in data.fixations and (labels != "").any():
            available.add(_REQUIRED_VALUES["merge_under_ms"])
    return available


def _add_fixation_quality(data: ReadingData) -> ReadingData:
    fixations = data.fixations
    line_px = pd.Series(broadcast_screen_column(data.tracking, "line_px", fixations), fixations.index, float)
    quality = compute_fixation_quality(fixations, line_px, f"{data.layers[0]}_unit")
    tracking = data.tracking.merge(quality.astype({"fixations": "Int64"}), "left", TRIAL_KEYS)
    return replace(data, tracking=tracking.assign(checked=_has_edit(tracking, data.edits, "checked")))


def _has_edit(screens: pd.DataFrame, edits: pd.DataFrame, action: str) -> pd.Series:
    is_edited = not edits.empty and match_keys(screens, edits[edits["action"] == action])
    return pd.Series(is_edited, screens.index)


def _flag_tracked_screens(data: ReadingData, settings: CleaningSettings) -> ReadingData:
    tracked = data.tracked_screens
    masks = {
        NO_GAZE: ~(tracked["off_text"] < 1),
        EXCLUDED_IN_REVIEW: _has_edit(tracked, data.edits, "exclude"),
    }
    tracked = flag_rows(tracked, masks | evaluate_screen_rules(tracked, data.fixations, settings))

    def look_up_reasons(table: pd.DataFrame, keys: list[str]) -> pd.Series:
        return table[keys].join(tracked.set_index(keys)["excluded"], on=keys)["excluded"]

    screens, fixations = data.screens, data.fixations
    return replace(
        data,
        screens=screens.assign(excluded=screens["excluded"].fillna(look_up_reasons(screens, SCREEN_KEYS))),
        fixations=fixations.drop(columns="excluded").assign(
            excluded=fixations["excluded"].fillna(look_up_reasons(fixations, TRIAL_KEYS))
        ),
    )


def _find_partly_applied_rules(data: ReadingData, settings: CleaningSettings) -> list[Problem]:
    """Warn of included screens that lack the value that a rule needs, and of unknown region names."""
    screens = data.tracked_screens
    screens = screens[screens["excluded"].isna()]
    required_columns = {limit.setting: limit.column for limit in get_screen_limits(settings)}
    if settings.merge_under_ms:
        required_columns["merge_under_ms"] = "cell_px"
    if settings.blinks != "keep":
        required_columns["blinks"] = "blinks"
    problems = [
        _create_warning(
            setting,
            f"{len(participants)} screens have no {column} value, so the rule was not applied to them. "
            f"They belong to participant {', '.join(participants.unique())}.",
        )
        for setting, column in required_columns.items()
        if len(participants := screens.loc[screens[column].isna(), "participant"])
    ]
    regions = set(data.units["region"]["region"].dropna()) if "region" in data.units else set()
    return problems + [
        _create_warning("blink_regions", f'"{name}" is not a region of any item. Correct the name.')
        for name in settings.blink_regions
        if name not in regions
    ]


def _create_warning(setting: str, message: str) -> Problem:
    return Problem(UNAPPLIED_RULE_CODE, Location(setting=f"cleaning.{setting}"), message, "warning")
