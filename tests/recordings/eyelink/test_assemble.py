import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from tests.support.recording_factory import (
    format_asc_block,
    format_asc_fixation,
    get_problem_codes,
    read_asc_lines,
)

FIXATION = format_asc_fixation(100, 50)


def test_assemble_recording_separates_samples_with_equal_timestamps(tmp_path):
    recording = read_asc_lines(
        tmp_path,
        format_asc_block(100, 200, *["100\t1\t2\t3"] * 2, *["101\t1\t2\t3"] * 2, FIXATION, rate=2000),
    )
    assert recording.samples["time_ms"].tolist() == [100, 100.5, 101, 101.5]


def test_assemble_recording_flags_only_the_blinking_eyes_saccade(tmp_path):
    saccades = [f"ESACC {eye} 150\t199\t50\t1\t2\t3\t4\t5\t6" for eye in "LR"]
    recording = read_asc_lines(
        tmp_path, format_asc_block(100, 200, FIXATION, "EBLINK L 160\t179\t20", *saccades, eyes="LEFT\tRIGHT")
    )
    assert recording.saccades["blink"].tolist() == [True, False]
    assert_array_equal(recording.saccades["amplitude_deg"], [nan, 5])


@pytest.mark.parametrize("times", ["4294967295\t180\t181", "190\t180\t11", "160\t180\t9000", "100\t149\t50"])
def test_assemble_recording_reports_and_skips_invalid_event(tmp_path, times):
    recording = read_asc_lines(tmp_path, format_asc_block(100, 200, FIXATION, f"EFIX R {times}\t1\t2\t3"))
    assert recording.fixations["x"].tolist() == [10]
    assert get_problem_codes(recording) == ["impossible-event"]
