"""Write the files of each run of a session: its events, their sidecar, and any gaze data."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import pandas as pd

from yomiato.analysis.export.events import build_event_table
from yomiato.analysis.export.formats import describe_columns, write_json, write_tsv
from yomiato.analysis.export.physio import get_origin_ms, write_physio
from yomiato.analysis.export.stimuli import ExportedStimuli
from yomiato.analysis.study_data.recordings import find_screen_periods
from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.journal import Entry
from yomiato.recordings.periods import select_period_fixations
from yomiato.recordings.read import read_recording
from yomiato.recordings.recording import Recording
from yomiato.study.data_verification import get_recording_hashes, verify_recording
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.lab import ScreenSettings


def write_session_runs(
    root: Path, subject_label: str, session: SessionRecord, stimuli: ExportedStimuli
) -> list[Problem]:
    """Write each run of `session` under `root`. If a recording cannot be read, its run has events but no gaze."""
    study, paradigm, subject = stimuli.study_sessions.study, session.paradigm, f"sub-{subject_label}"
    task_fields = {"TaskName": paradigm.bids_task_name, "TaskDescription": paradigm.bids_task_description}
    problems: list[Problem] = []
    for run_number, run in enumerate(_split_runs(session), 1):
        stem = root / subject / "beh" / f"{subject}_task-{paradigm.bids_task_name}_run-{run_number}"
        presentation, periods = _describe_presentation(run.get_entries("run")[0], study.lab.screen), None
        if paradigm.records_gaze and run.screens:
            try:
                recording, periods = _read_run_recording(session, run)
            except YomiatoError as error:
                problems.append(replace(Problem.from_error(error), code="recording-left-out"))
            else:
                write_physio(stem, recording, task_fields)
                problems += recording.problems
        if periods is not None and not {"ScreenSize", "ScreenDistance"} <= set(presentation):
            message = "BIDS requires the screen's size and distance. Set width_cm and distance_cm, and export again."
            problems.append(Problem("unmeasured", Location(study.directory / "lab.toml"), message, "warning"))
        events = build_event_table(session, run, stimuli, periods)
        write_tsv(stem.with_name(f"{stem.name}_events.tsv"), events)
        sidecar = {
            **task_fields,
            "Simulated": session.plan.simulated,
            "List": session.plan.list,
            "StimulusPresentation": presentation,
            # BIDS itself defines the first two columns, onset and duration.
            **describe_columns("events", events.columns[2:]),
        }
        write_json(stem.with_name(f"{stem.name}_events.json"), sidecar)
    return problems


def _split_runs(session: SessionRecord) -> Iterator[SessionRecord]:
    """Yield each run that finished a screen or a question. A resumed session has new clocks and a new recording."""
    run_numbers = accumulate(entry["event"] == "run" for entry in session.entries)
    for _, numbered_entries in groupby(zip(run_numbers, session.entries, strict=True), lambda pair: pair[0]):
        run = SessionRecord(session.directory, [entry for _, entry in numbered_entries])
        if run.screens or run.answers:
            yield run


def _read_run_recording(session: SessionRecord, run: SessionRecord) -> tuple[Recording, pd.DataFrame]:
    """Return the run's recording, and each screen's start_ms, end_ms and analyzed eye on the exported clock."""
    name = run.screens[0]["recording"]
    if name not in session.recordings:
        message = f"{name}.EDF is still on the tracker. `yomiato run` fetches it."
        raise YomiatoError(message, "recording-not-fetched", Location(session.directory))
    path = session.recordings[name]
    verify_recording(path, get_recording_hashes(session)[path])
    recording = read_recording(path, samples=True)
    periods = find_screen_periods(recording, {entry["trial_id"]: entry["step"] for entry in run.screens})
    if periods.empty or recording.blocks.empty:
        message = "contains none of the session's screens. Restore it from a backup."
        raise YomiatoError(message, "wrong-recording", Location(recording.path))
    eyes = select_period_fixations(recording, periods, clip=True).groupby("screen")["eye"].first()
    return recording, (periods.set_index("screen") - get_origin_ms(recording)).assign(eye=eyes)


def _describe_presentation(run_entry: Entry, current_screen: ScreenSettings) -> dict[str, Any]:
    """Return the StimulusPresentation fields of the screen that `run_entry` recorded.

    A size or distance that was measured only later is taken from `current_screen`, if the resolution is the same.
    """
    software = {"SoftwareName": "yomiato", "SoftwareVersion": run_entry["yomiato"]}
    if run_entry["display"].get("player") == "browser":
        return software
    screen = ScreenSettings(**run_entry["lab"]["screen"])
    resolution = [screen.width_px, screen.height_px]
    width_cm, distance_cm = screen.width_cm, screen.distance_cm
    if resolution == [current_screen.width_px, current_screen.height_px]:
        width_cm, distance_cm = width_cm or current_screen.width_cm, distance_cm or current_screen.distance_cm
    fields = {
        **software,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": resolution,
        "ScreenSize": width_cm and [round(width_cm / 100 * side / screen.width_px, 4) for side in resolution],
        "ScreenDistance": distance_cm and round(distance_cm / 100, 4),
        "ScreenRefreshRate": run_entry["display"].get("refresh_hz"),
    }
    return {name: value for name, value in fields.items() if value is not None}
