from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato.analysis.quality.metrics import compute_recording_quality
from yomiato.recordings.read import read_recording
from yomiato.recordings.recording import Recording


def make_events(*spans):
    table = pd.DataFrame(spans, columns=["start_ms", "duration_ms"], dtype=float)
    return table.assign(eye="left", end_ms=table["start_ms"] + table["duration_ms"] - 2)


def make_periods(*spans):
    return pd.DataFrame(spans, columns=["start_ms", "end_ms"]).assign(eye="left")


def compute_reference_precision(samples, fixations, eye):
    values_px = []
    for start, end in fixations[["start_ms", "end_ms"]].to_numpy():
        selected_samples = samples[samples["time_ms"].between(start, end)]
        values_px.append(
            (selected_samples[f"{eye}_x"].diff() ** 2 + selected_samples[f"{eye}_y"].diff() ** 2).mean()
            ** 0.5
        )
    return pd.Series(values_px, dtype=float).dropna().median()


@given(st.lists(st.sampled_from([0.0, 1.0, 3.0, "blank", "absent"]), min_size=40, max_size=40))
def test_recording_quality_matches_reference_loss_and_precision(values):
    values[10] = 1.0
    rows = [(2.0 * n, np.nan if x == "blank" else x, 5.0) for n, x in enumerate(values) if x != "absent"]
    recording = Recording(
        blocks=pd.DataFrame({"rate_hz": [500.0]}),
        samples=pd.DataFrame(rows, columns=["time_ms", "left_x", "left_y"]),
        fixations=make_events((0, 8), (8, 20), (30, 2), (40, 24), (70, 10)),
    )
    (actual,) = compute_recording_quality(recording, make_periods((10, 70))).to_dict("records")
    loss_pattern = "".join("x" if isinstance(x, str) else " " for x in values[5:35])
    assert actual["data_loss"] == pytest.approx(loss_pattern.count("x") / 30)
    assert actual["longest_loss_ms"] == 2 * max(map(len, loss_pattern.split()), default=0)
    expected = compute_reference_precision(recording.samples, recording.fixations[1:4], "left")
    assert actual["precision_px"] == pytest.approx(expected, nan_ok=True)


def test_recording_quality_uses_blinks_as_loss_without_samples():
    recording = Recording(
        fixations=make_events((0, 300), (500, 400)), blinks=make_events((350, 100), (950, 100))
    )
    with_gaze, without_gaze = compute_recording_quality(
        recording, make_periods((0, 1000), (2000, 3000))
    ).to_dict("records")
    assert (with_gaze["data_loss"], with_gaze["longest_loss_ms"], with_gaze["blinks"]) == (0.15, 100, 2)
    assert np.isnan(
        [with_gaze["precision_px"], with_gaze["validation_mean_deg"], *without_gaze.values()]
    ).all()


def test_recording_quality_uses_validation_of_same_eye_until_next_calibration():
    validations = {
        "time_ms": [20, 21],
        "eye": ["left", "right"],
        "mean_error_deg": [0.3, 2],
        "max_error_deg": 0.7,
    }
    recording = Recording(
        calibrations=pd.DataFrame({"time_ms": [10, 50], "eye": "left"}), validations=pd.DataFrame(validations)
    )
    actual = compute_recording_quality(recording, make_periods((15, 18), (30, 40), (60, 70)))
    np.testing.assert_equal(actual["validation_mean_deg"].tolist(), [np.nan, 0.3, np.nan])


def test_recording_quality_matches_reference_on_real_recording(data):
    recording = read_recording(min((data / "reading").rglob("*.[ea][ds][fc]")), samples=True)
    blocks, samples = recording.blocks[:8], recording.samples
    eye = recording.fixations["eye"].iloc[0]
    actual = compute_recording_quality(recording, blocks.assign(eye=eye))
    for block, metrics in zip(blocks.itertuples(), actual.itertuples(), strict=True):
        selected_samples = samples[samples["time_ms"].between(block.start_ms, block.end_ms)]
        fixations = recording.fixations.query("@block.start_ms <= start_ms < @block.end_ms")
        assert metrics.data_loss == pytest.approx(selected_samples[f"{eye}_x"].isna().mean(), abs=0.003)
        assert metrics.precision_px == pytest.approx(
            compute_reference_precision(selected_samples, fixations, eye)
        )
    shuffled = replace(recording, samples=samples[::-1])
    pd.testing.assert_frame_equal(compute_recording_quality(shuffled, blocks.assign(eye=eye)), actual)
