from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.recording_factory import get_problem_codes, make_reading_recording
from yomiato import read_recording
from yomiato.recordings.event_detection import detect_events
from yomiato.recordings.intervals import mark_overlaps
from yomiato.recordings.recording import Recording
from yomiato.recordings.write import write_recording


@pytest.mark.parametrize("noise", [0, 0.3, 1])
@pytest.mark.parametrize("name", ["a.asc", "a.edf"])
def test_read_recording_detects_events_missing_from_file(tmp_path, name, noise):
    truth = make_reading_recording(
        layouts=[("left", 250), ("both", 500), ("right", 1000), ("right", 2000)], noise=noise
    )
    empty = Recording()
    write_recording(
        replace(truth, fixations=empty.fixations, saccades=empty.saccades, blinks=empty.blinks),
        tmp_path / name,
    )
    recording = read_recording(tmp_path / name)
    assert get_problem_codes(recording) == ["events-detected"]
    assert recording.blocks["detected"].all()
    assert not len(recording.samples)
    actual, expected = (
        rows.sort_values(["eye", "start_ms"]) for rows in (recording.fixations, truth.fixations)
    )
    assert_allclose(actual["x"], expected["x"], atol=1)
    assert_allclose(actual[["start_ms", "end_ms"]], expected[["start_ms", "end_ms"]], atol=8)
    assert recording.blinks.to_numpy().tolist() == truth.blinks.to_numpy().tolist()
    assert recording.saccades["blink"].sum() == len(truth.blinks)


def measure_agreement(paths):
    """Return F1 and the median differences in duration and position. Fixations match if their IoU exceeds 0.5."""
    fixation_count, durations, distances = 0, [], []
    for path in paths:
        recording = read_recording(path, samples=True)
        blocks = recording.blocks.query("has_samples")
        expected, actual = (
            rows[mark_overlaps(rows["start_ms"], rows["end_ms"], blocks["start_ms"], blocks["end_ms"])]
            for rows in (recording.fixations, detect_events(recording).fixations)
        )
        pairs = actual.merge(expected, on="eye", suffixes=("", "_expected"))
        starts, ends = pairs[["start_ms", "start_ms_expected"]], pairs[["end_ms", "end_ms_expected"]]
        pairs = pairs[ends.min(axis=1) - starts.max(axis=1) > (ends.max(axis=1) - starts.min(axis=1)) / 2]
        fixation_count += len(actual) + len(expected)
        durations += list(pairs["duration_ms"] - pairs["duration_ms_expected"])
        distances += list(np.hypot(pairs["x"] - pairs["x_expected"], pairs["y"] - pairs["y_expected"]))
    return 2 * len(durations) / fixation_count, np.median(np.abs(durations)), np.median(distances)


@pytest.mark.parametrize(
    ("pattern", "min_f1", "max_difference_ms"),
    [
        ("reading/results/*/*.asc", 0.96, 4),
        ("eyelink/pairs/*.edf", 0.91, 6),
        ("eyelink/edf/[bimt]*.edf", 0.69, 21),
    ],
)
def test_detect_events_agrees_with_tracker(data, pattern, min_f1, max_difference_ms):
    f1, duration_ms, distance_px = measure_agreement(sorted(data.glob(pattern)))
    print(f"{pattern}: F1 {f1:.3f}, {duration_ms} ms, {distance_px:.2f} px")
    assert f1 > min_f1
    assert duration_ms <= max_difference_ms
    assert distance_px < 0.5
