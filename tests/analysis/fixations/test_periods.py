"""Tests of the reduction of a recording to reading periods."""

import pandas as pd
import pytest

from tests.support.recording_factory import make_reading_recording
from yomiato.analysis.fixations.periods import extract_periods


@pytest.fixture(scope="module")
def recording():
    """Eight fixations, with a blink between the fourth and the fifth."""
    return make_reading_recording(layouts=[("right", 1000)])


def extract_fixations(recording, start_ms, end_ms):
    periods = pd.DataFrame({"screen": ["s"], "start_ms": [start_ms], "end_ms": [end_ms]})
    return extract_periods(recording, periods, clip=True)[0]


def test_extract_periods_marks_a_blink_within_the_period(recording):
    starts_ms = recording.fixations["start_ms"]
    fixations = extract_fixations(recording, starts_ms[3], starts_ms[6])
    assert fixations["blink_after"].tolist() == [True, False, False]
    assert fixations["blink_before"].tolist() == [False, True, False]


def test_extract_periods_ignores_a_blink_before_the_onset(recording):
    starts_ms = recording.fixations["start_ms"]
    fixations = extract_fixations(recording, starts_ms[4] + 50, starts_ms[6])
    assert fixations["clipped"].tolist() == [True, False]
    assert not fixations["blink_before"].any()


def test_extract_periods_ignores_a_blink_after_the_end(recording):
    starts_ms = recording.fixations["start_ms"]
    fixations = extract_fixations(recording, starts_ms[2], starts_ms[3] + 50)
    assert fixations["blink_after"].tolist() == [False, False]
