"""Read the fixations of each finished screen from the recordings of a study's sessions."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from yomiato.analysis.fixations.periods import extract_periods
from yomiato.analysis.results.store import CACHE_DIRECTORY
from yomiato.core.errors import Location, Problem
from yomiato.recordings.batch import deserialize_problems, map_recordings, serialize_problems
from yomiato.recordings.cache import TableDict
from yomiato.recordings.eyelink.message_constants import SCREEN_END, SCREEN_ONSET
from yomiato.recordings.read import read_recording
from yomiato.recordings.recording import Recording
from yomiato.study.data_verification import get_recording_hashes, verify_recording
from yomiato.study.session_record import SessionRecord
from yomiato.study.study import Study


def read_session_recordings(
    study: Study, sessions: Sequence[SessionRecord]
) -> tuple[pd.DataFrame, pd.DataFrame, list[Problem]]:
    """Return the fixations, timed from their screen's onset, each screen's quality metrics, and the problems."""
    participants, calls, problems = [], [], []
    for session in sessions:
        hashes = get_recording_hashes(session)
        for name, path in session.recordings.items():
            screen_names = {
                entry["trial_id"]: entry["step"] for entry in session.screens if entry["recording"] == name
            }
            participants.append(session.plan.participant)
            calls.append((path, hashes[path], screen_names))
        for name in session.pending_recordings:
            message = (
                f"{name}.EDF is still on the tracker, so its screens have no gaze. `yomiato run` fetches it."
            )
            problems.append(Problem("unfetched", Location(session.directory), message, "warning"))
    cache_directory = study.results_directory / CACHE_DIRECTORY
    results = map_recordings(reduce_recording, calls, cache_directory, reads_samples=True)
    parts = []
    for participant, result in zip(participants, results, strict=True):
        if isinstance(result, Problem):
            problems.append(result)
        else:
            problems += deserialize_problems(result["problems"])
            parts.append((participant, result))
    # An empty recording gives the tables their columns if no file could be read.
    parts = parts or [("", _extract_tables(Recording(), {}))]
    fixations, tracking = (
        pd.concat(
            [tables[name].assign(participant=participant) for participant, tables in parts], ignore_index=True
        )
        for name in ["fixations", "tracking"]
    )
    return fixations, tracking, problems


def reduce_recording(path: Path, expected_hash: str, screen_names: dict[str, str]) -> TableDict:
    """Verify one recording and reduce it to small tables. `screen_names` maps each finished TRIALID to its screen."""
    verify_recording(path, expected_hash)
    return _extract_tables(read_recording(path, samples=True), screen_names)


def find_screen_periods(recording: Recording, screen_names: dict[str, str]) -> pd.DataFrame:
    """Return each `screen` with its onset as `start_ms`, and the key press that ended it as `end_ms`."""
    text = recording.messages["text"]
    trial_id = text.where(text.str.startswith("TRIALID ")).ffill().str.removeprefix("TRIALID ")
    messages = recording.messages.assign(screen=trial_id.map(screen_names).astype("str"))
    start_ms, end_ms = (
        messages[text == marker].groupby("screen")["time_ms"].last() for marker in (SCREEN_ONSET, SCREEN_END)
    )
    periods = pd.DataFrame({"start_ms": start_ms, "end_ms": end_ms})
    return periods.dropna().sort_values("start_ms").reset_index()


def _extract_tables(recording: Recording, screen_names: dict[str, str]) -> TableDict:
    periods = find_screen_periods(recording, screen_names)
    fixations, tracking = extract_periods(recording, periods, clip=True, is_continuous=True)
    onset_ms = fixations["screen"].map(periods.set_index("screen")["start_ms"]).astype(float)
    fixations[["start_ms", "end_ms"]] = fixations[["start_ms", "end_ms"]].sub(onset_ms, axis=0)
    tracking.insert(1, "onset_ms", periods["start_ms"])
    return {"fixations": fixations, "tracking": tracking, "problems": serialize_problems(recording.problems)}
