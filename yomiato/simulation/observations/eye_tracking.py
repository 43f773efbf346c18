"""Simulate a recording, with drift and track loss, and reduce it as a study's recordings are."""

from dataclasses import replace

import pandas as pd

from yomiato.analysis.fixations.periods import extract_periods
from yomiato.analysis.measures.eye_movements import add_recorded_gaze
from yomiato.analysis.reading_data import ReadingData
from yomiato.simulation.devices.tracker import DRIFT_CHECK_MS, SimulatedClock, SimulatedTracker
from yomiato.simulation.observations import SimulatedSample

RECORDING_NAME = "study"


def add_observations(data: ReadingData, sample: SimulatedSample) -> ReadingData:
    """Add the fixations and quality metrics of each screen. One recording, without samples, holds all of them."""
    study, clock = sample.study, SimulatedClock()
    tracker = SimulatedTracker(
        clock,
        study.lab,
        sample.seed,
        study.settings.simulation.drift_lines,
        with_samples=False,
        artefacts=sample.population.artefacts,
    )
    tracker.open_file(RECORDING_NAME)
    keys = data.screens[["participant", "screen"]]
    intervals = []
    for participant, screen in keys.to_numpy().tolist():
        reader, words, extra_ms = sample.participants[participant]
        scanpath = reader.generate_scanpath(words[screen], extra_ms[screen])
        clock.now_ms += DRIFT_CHECK_MS
        tracker.start_recording()
        onset_ms = clock.now_ms
        tracker.record_scanpath(screen, scanpath, words[screen])
        intervals.append((onset_ms, clock.now_ms))
    # Participants share screen names, so a period is named by its row in `keys`.
    periods = pd.DataFrame(intervals, columns=["start_ms", "end_ms"]).reset_index(names="screen")
    fixations, tracking = (
        table.assign(**keys.take(table["screen"]).set_axis(table.index))
        for table in extract_periods(
            tracker.build_recording(RECORDING_NAME), periods, clip=True, is_continuous=True
        )
    )
    screens = data.screens.assign(screen_ms=periods["end_ms"] - periods["start_ms"])
    builds = {sample.build.fingerprint: sample.build}
    return add_recorded_gaze(replace(data, screens=screens), fixations, tracking, study, builds)
