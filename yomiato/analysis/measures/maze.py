"""Turn maze sessions into tables of words and regions. Implements `registry.ParadigmMeasures`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from yomiato.analysis.measures import self_paced
from yomiato.analysis.measures.metadata import add_unit_metadata
from yomiato.analysis.measures.registry import LazyParts, ResultTable
from yomiato.analysis.quality.exclusion_rules import flag_rows
from yomiato.analysis.quality.window_rules import flag_windows, list_window_reasons
from yomiato.analysis.reading_data import ReadingData
from yomiato.core.journal import Entry
from yomiato.stimuli.build import Build
from yomiato.study.paradigms import MAZE
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.cleaning import CleaningSettings
from yomiato.study.study import Study

METHOD = MAZE.name
REGION_TABLE = f"{METHOD}-region"
RESIDUAL_MEASURES = ["reading_ms"]
NO_DISTRACTOR = "no distractor"

count_exclusions = self_paced.count_exclusions


def get_screen_duration_ms(entry: Entry) -> float:
    """Return the time from the first pair's flip to the last correct choice, or NaN if an error ended the trial."""
    if entry["ends_trial"]:
        return math.nan
    return float((entry["corrected_ms"][-1] or entry["key_ms"][-1]) - entry["flip_ms"][0])


def load_sessions(
    data: ReadingData, study: Study, sessions: Sequence[SessionRecord], builds: Mapping[str, Build]
) -> ReadingData:
    """Add one row per pair that was shown."""
    rows = [row for session in sessions for row in _iterate_rows(session, builds[session.plan.build])]
    words = pd.DataFrame(rows).astype({"reading_ms": float, "corrected_ms": float, "distractor": "str"})
    return replace(data, times={**data.times, METHOD: words.round(3)})


def _iterate_rows(session: SessionRecord, build: Build) -> Iterator[dict[str, object]]:
    trials_with_errors = set()
    for entry in session.screens:
        distractors = build.screens[entry["step"]].document.distractors
        columns = (entry[name] for name in ["units", "sides", "correct", "flip_ms", "key_ms", "corrected_ms"])
        for unit, side, is_correct, flip_ms, key_ms, corrected_ms in zip(*columns, strict=True):
            yield {
                "participant": session.plan.participant,
                "screen": entry["step"],
                "unit": unit,
                "reading_ms": float(key_ms - flip_ms) if is_correct else None,
                "correct": is_correct,
                "choice_ms": float(key_ms - flip_ms),
                "corrected_ms": None if corrected_ms is None else corrected_ms - flip_ms,
                "after_error": entry["trial"] in trials_with_errors,
                "distractor": distractors[unit - 1] or None,
                "side": side,
            }
            if not is_correct:
                trials_with_errors.add(entry["trial"])


def compute_measures(data: ReadingData, settings: CleaningSettings) -> Iterator[ResultTable]:
    """Yield the table of words and, if any word is in a region, the table of regions."""
    words = add_unit_metadata(data.times[METHOD], data.get_screens(METHOD), data, "bunsetsu")
    words = flag_windows(flag_rows(words, {NO_DISTRACTOR: words["distractor"].isna()}), settings)
    yield METHOD, [words]
    if words["region"].notna().any():
        yield REGION_TABLE, LazyParts(lambda: iter([self_paced.build_study_regions(words, data, METHOD)]))


def list_row_reasons(settings: CleaningSettings) -> list[str]:
    """Return the reasons for which a word is excluded."""
    return [NO_DISTRACTOR, *list_window_reasons(settings)]
