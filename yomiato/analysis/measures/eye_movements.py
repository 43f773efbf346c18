"""Turn eye-tracking sessions into tables of fixations and measures. Implements `registry.ParadigmMeasures`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.manual_edits import EDITS_FILE_NAME, find_unread_copies, read_edits
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.measures.eye_tracking import DURATION_MEASURES
from yomiato.analysis.measures.layer_measures import compute_layer_measures
from yomiato.analysis.measures.lost_units import TRACK_LOST
from yomiato.analysis.measures.metadata import add_unit_metadata, look_up_documents
from yomiato.analysis.measures.page_parts import join_page_parts
from yomiato.analysis.measures.registry import LazyParts, ResultTable
from yomiato.analysis.quality.exclusion_rules import (
    count_reasons,
    evaluate_accuracy_rules,
    evaluate_screen_rules,
    evaluate_unit_rules,
    flag_rows,
    get_fixation_reasons,
    get_unit_reasons,
    is_counted,
    match_keys,
)
from yomiato.analysis.quality.plausibility import PAUSE, TOO_FAST, mark_brief_first_passes, mark_unit_pauses
from yomiato.analysis.quality.trimming import trim_measures
from yomiato.analysis.reading_data import (
    AREA_LAYER,
    SCREEN_KEYS,
    ReadingData,
    select_areas,
)
from yomiato.analysis.study_data.recordings import read_session_recordings
from yomiato.core.journal import Entry
from yomiato.stimuli.build import Build
from yomiato.study.paradigms import EYE_TRACKING
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.cleaning import CleaningSettings
from yomiato.study.study import Study

METHOD = EYE_TRACKING.name
RESIDUAL_MEASURES = ["first_pass_ms", "total_ms", "regression_path_ms"]
FIXATIONS_PER_BATCH = 40_000
FIXATIONS_PER_PART = 100_000
UNIT_KEYS = [*TRIAL_KEYS, "unit"]


def get_screen_duration_ms(entry: Entry) -> float:
    """Return the time from the screen's onset to the key press."""
    return float(entry["key_ms"] - entry["onset_ms"])


def load_sessions(
    data: ReadingData, study: Study, sessions: Sequence[SessionRecord], builds: Mapping[str, Build]
) -> ReadingData:
    """Add the fixations and quality metrics from the recordings of `sessions`, and the study's manual edits."""
    fixations, tracking, problems = read_session_recordings(study, sessions)
    data = add_recorded_gaze(data, fixations, tracking, study, builds)
    edits_path = study.edits_directory / EDITS_FILE_NAME
    data = replace(data, edits=read_edits(edits_path, data.tracking), edits_path=edits_path)
    return data.add_problems(*problems, *find_unread_copies(edits_path))


def add_recorded_gaze(
    data: ReadingData,
    fixations: pd.DataFrame,
    tracking: pd.DataFrame,
    study: Study,
    builds: Mapping[str, Build],
) -> ReadingData:
    """Add the tables from `extract_periods`, which have a `participant` column, with their grid positions."""
    screens = data.get_screens(METHOD)
    fixations = screens[[*TRIAL_KEYS, "simulated", "build"]].merge(fixations, on=TRIAL_KEYS)
    fixations.insert(2, "order", fixations.groupby(TRIAL_KEYS).cumcount() + 1)
    grids = {name: build.grid for name, build in builds.items()}
    line, cell = np.full((2, len(fixations)), np.nan)
    for name, rows in fixations.groupby("build").indices.items():
        grid, x, y = grids[name], fixations["x"].to_numpy()[rows], fixations["y"].to_numpy()[rows]
        line[rows] = _mask_outside(grid.find_line(y), 1, grid.lines)
        cell[rows] = _mask_outside(grid.find_cell(x), 0, grid.cells - 1)
    tracking = screens[[*SCREEN_KEYS, "build"]].merge(tracking, "left", TRIAL_KEYS)
    screen_grids = tracking.pop("build").map(grids)
    tracking = tracking.assign(
        blinks=tracking["blinks"].astype("Int64"),
        precision_deg=tracking["precision_px"] * (study.lab.screen.to_degrees(1) or np.nan),
        has_units=False,
        has_lines=False,
        cell_px=[grid.cell_px for grid in screen_grids],
        line_px=[grid.line_px for grid in screen_grids],
    )
    fixations = fixations.assign(raw_line=pd.array(line, "Int64"), cell=pd.array(cell, "Int64"))
    return replace(data, fixations=fixations, tracking=tracking)


def compute_measures(data: ReadingData, settings: CleaningSettings) -> Iterator[ResultTable]:
    """Yield the table of each layer, or the imported table of measures."""
    if METHOD in data.times:
        times = flag_rows(data.times[METHOD], evaluate_accuracy_rules(data.times[METHOD], settings))
        yield METHOD, [_trim_times(_flag_implausible_times(times, data, settings), settings, by_region=False)]
    for layer in data.layers:
        name = METHOD if layer == AREA_LAYER else f"{METHOD}-{layer}"
        yield name, LazyParts(partial(_iterate_trimmed_parts, data, layer, settings))


def list_row_reasons(settings: CleaningSettings) -> list[str]:
    """Return the reasons of the rules for units."""
    reasons = [TRACK_LOST, *get_unit_reasons(settings), *_get_plausibility_reasons(settings)]
    return list(dict.fromkeys(reasons))


def count_exclusions(
    data: ReadingData, screens: pd.DataFrame, settings: CleaningSettings
) -> dict[str, pd.DataFrame]:
    """Count the reasons among `screens`, and among the fixations of the included ones."""
    included = screens[screens["excluded"].isna()]
    fixations = data.fixations.loc[match_keys(data.fixations, included), ["participant", "excluded"]]
    # Evaluating the rules on no fixations gives their reasons.
    no_fixations = data.fixations.iloc[:0]
    screen_masks = evaluate_accuracy_rules(screens, settings) | evaluate_screen_rules(
        screens, no_fixations, settings
    )
    return {
        "screens": count_reasons(screens, list(screen_masks)),
        "fixations": count_reasons(fixations, get_fixation_reasons(settings)),
    }


def iterate_fixation_parts(data: ReadingData) -> Iterator[pd.DataFrame]:
    """Yield the result table of fixations in parts, with each one's item, condition and practice flag."""
    fixations = data.fixations.drop(columns=[f"{layer}_area" for layer in data.layers])
    if AREA_LAYER in data.layers:
        fixations = fixations.drop(columns=["unit", "text"], errors="ignore")
        fixations = fixations.rename(columns={f"{AREA_LAYER}_unit": "unit", AREA_LAYER: "text"})
    documents = data.documents[["item", "condition", "practice"]]
    for start in range(0, len(fixations) or 1, FIXATIONS_PER_PART):
        part = fixations.iloc[start : start + FIXATIONS_PER_PART]
        yield part.assign(**look_up_documents(documents, part))


def iterate_batches(data: ReadingData) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield the screens and counted fixations of a few whole participants of one build, to keep memory flat."""
    tracked, is_included = data.tracked_screens, is_counted(data.fixations)
    for _, screens in tracked.groupby("build", sort=False) if "build" in tracked else [(None, tracked)]:
        participants = screens["participant"].unique()
        fixation_count = len(data.fixations) * len(screens) // len(tracked)
        batch_count = min(fixation_count // FIXATIONS_PER_BATCH + 1, len(participants))
        for batch in np.array_split(participants, batch_count):
            fixations = data.fixations[is_included & data.fixations["participant"].isin(batch)]
            yield screens[screens["participant"].isin(batch)], fixations


def _iterate_layer_parts(data: ReadingData, layer: str, settings: CleaningSettings) -> Iterator[pd.DataFrame]:
    excluded_units = _find_excluded_units(data.fixations, layer, settings)
    for screens, fixations in iterate_batches(data):
        areas = select_areas(data.areas[layer], screens)
        screens = screens[screens["screen"].isin(areas["screen"])]
        if screens.empty:
            continue
        # If no fixation of a screen is on the text, the tracker failed: its units are missing, not skipped.
        has_gaze = fixations.groupby(TRIAL_KEYS)[f"{data.layers[0]}_unit"].transform("count") > 0
        times = compute_layer_measures(screens, fixations[has_gaze], areas, layer)
        if len(excluded_units):
            times = times.merge(excluded_units, "left", UNIT_KEYS)
        times = add_unit_metadata(times, screens, data, layer)
        times = flag_rows(times, {TRACK_LOST: times["skipped"].isna()})
        if layer in data.units:
            times = join_page_parts(times, data.units[layer])
        yield _flag_implausible_times(times, data, settings)


def _iterate_trimmed_parts(
    data: ReadingData, layer: str, settings: CleaningSettings
) -> Iterator[pd.DataFrame]:
    parts = _iterate_layer_parts(data, layer, settings)
    if settings.trim_sd and "participant" not in settings.trim_within:  # The groups span the batches.
        batches = list(parts)
        parts = iter([pd.concat(batches, ignore_index=True)] if batches else [])
    # Regions differ so much in length that, pooled, the long ones would be the outliers.
    return (_trim_times(part, settings, by_region=layer == "region") for part in parts)


def _trim_times(times: pd.DataFrame, settings: CleaningSettings, *, by_region: bool) -> pd.DataFrame:
    measures = times.columns.intersection(DURATION_MEASURES)
    return trim_measures(times, measures, settings, by_region=by_region) if settings.trim_sd else times


def _get_plausibility_reasons(settings: CleaningSettings) -> list[str]:
    if not settings.exclude_implausible:
        return []
    return [PAUSE] if settings.min_fixation_ms else [PAUSE, TOO_FAST]


def _flag_implausible_times(
    times: pd.DataFrame, data: ReadingData, settings: CleaningSettings
) -> pd.DataFrame:
    reasons, masks = _get_plausibility_reasons(settings), {}
    if PAUSE in reasons:
        masks[PAUSE] = mark_unit_pauses(times, data.get_trial_keys(times))
    if TOO_FAST in reasons:
        masks[TOO_FAST] = mark_brief_first_passes(times)
    return flag_rows(times, masks)


def _find_excluded_units(fixations: pd.DataFrame, layer: str, settings: CleaningSettings) -> pd.DataFrame:
    """Return the participant, screen, unit and reason of each unit that a rule for units excludes."""
    units = fixations[TRIAL_KEYS].assign(unit=fixations[f"{layer}_unit"])
    masks = evaluate_unit_rules(fixations, layer, settings)
    parts = [units[mask].assign(excluded=reason) for reason, mask in masks.items()]
    return pd.concat(parts or [units.iloc[:0]]).dropna().astype({"unit": int}).drop_duplicates(UNIT_KEYS)


def _mask_outside(values: np.ndarray, minimum: int, maximum: int) -> np.ndarray:
    return np.where((values >= minimum) & (values <= maximum), values, np.nan)
