import numpy as np
from numpy.testing import assert_array_equal

from tests.support.recording_factory import format_asc_block, format_asc_fixation, read_asc_lines

FIXATION = format_asc_fixation(100, 50)


def test_read_asc_samples_accepts_any_whitespace_and_reports_damaged_lines(tmp_path):
    lines = [
        "100\t1\t2\t3\t...",
        "101 4 5 6",
        "102\t7  8\t9\t...",
        "103\t1\t2",
        "104\t1\tx\t3",
        "105\tinf\t1\t1",
    ]
    recording = read_asc_lines(tmp_path, format_asc_block(100, 200, *lines, FIXATION))
    assert recording.samples["right_y"].tolist() == [2, 5, 8]
    assert "skipped: 3" in str(recording.problems[0])


def test_read_asc_samples_joins_chunks_in_order(tmp_path):
    time = np.arange(100, 60_100)
    recording = read_asc_lines(
        tmp_path,
        format_asc_block(100, 60_100, FIXATION, *(f"{ms}\t{ms % 977}.5\t 2.0\t 3.0\t..." for ms in time)),
    )
    assert_array_equal(recording.samples["right_x"], time % 977 + 0.5)
