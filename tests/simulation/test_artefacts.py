import numpy as np
import pandas as pd
import pytest

from tests.support.scanpath_factory import make_screen_areas
from yomiato.simulation.artefacts import ArtefactSampler
from yomiato.simulation.devices.tracker import SimulatedClock, SimulatedTracker
from yomiato.simulation.population import Population
from yomiato.simulation.reader_model import SimulatedReader, group_words_by_screen
from yomiato.study.settings.lab import LabSettings

WORDS = group_words_by_screen(make_screen_areas("s", [40]))["s"]


def sample_window_times(artefacts):
    reader = SimulatedReader(1, Population(artefacts=artefacts))
    return np.array([reader.sample_window_time(WORDS[0]) for _ in range(20_000)])


def test_window_artefacts_are_rare_pauses_and_key_runs_that_leave_other_times_unchanged():
    times, clean_times = sample_window_times(True), sample_window_times(False)
    is_pause, is_key_run = times > clean_times + 3000, times < 100
    assert np.array_equal(times != clean_times, is_pause | is_key_run)
    assert is_pause.mean() == pytest.approx(0.001, rel=0.6)
    assert 0 < is_key_run.mean() < 0.01
    assert (is_key_run <= np.roll(is_key_run, 1) | np.roll(is_key_run, -1)).all()


def test_inattentive_readers_guess_and_exist_only_with_artefacts():
    readers = [SimulatedReader(seed) for seed in range(1000)]
    assert np.mean([reader.is_inattentive for reader in readers]) == pytest.approx(0.04, abs=0.015)
    assert all((reader.accuracy == 0.5) == reader.is_inattentive for reader in readers)
    assert not any(SimulatedReader(seed, Population(artefacts=False)).is_inattentive for seed in range(200))


def test_track_loss_spares_the_first_fixation_and_may_last_to_the_end():
    sampler = ArtefactSampler("1", is_enabled=True)
    losses = [lost for _ in range(3000) if (lost := sampler.sample_track_loss(10))]
    assert min(lost.start for lost in losses) == 1
    assert 0.5 < np.mean([lost.stop == 10 for lost in losses]) < 0.9


def test_track_loss_is_recorded_as_a_blink_without_samples_or_fixations():
    clock, reader = SimulatedClock(), SimulatedReader(1, Population(artefacts=False))
    tracker = SimulatedTracker(clock, LabSettings(), 1, 0, artefacts=True)
    tracker.open_file("file")
    fixation_count = 0
    for _ in range(150):
        tracker.start_recording()
        scanpath = reader.generate_scanpath(WORDS)
        tracker.record_scanpath("s", scanpath, WORDS)
        fixation_count += len(scanpath)
        clock.now_ms += 1000
    recording = tracker.build_recording("file")
    assert len(recording.fixations) == len(tracker.true_fixations) < fixation_count
    losses = recording.blinks.query("duration_ms > 300")
    assert len(losses)
    has_gaze = (
        pd.concat([recording.samples[f"{eye}_x"] for eye in ["left", "right"]], axis=1).notna().any(axis=1)
    )
    for loss in losses.itertuples():
        assert not has_gaze[recording.samples["time_ms"].between(loss.start_ms, loss.end_ms)].any()
        assert not recording.fixations["start_ms"].between(loss.start_ms, loss.end_ms).any()
