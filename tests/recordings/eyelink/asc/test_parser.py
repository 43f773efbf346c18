import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from tests.support.recording_factory import (
    format_asc_block,
    format_asc_fixation,
    get_problem_codes,
    read_asc_lines,
)
from yomiato import YomiatoError, read_recording
from yomiato.core.errors import Location

FIXATION = format_asc_fixation(100, 50)


def test_asc_parser_uses_each_blocks_eyes_rate_and_columns(tmp_path):
    recording = read_asc_lines(
        tmp_path,
        format_asc_block(
            100, 200, "100\t 1.0\t 2.0\t 3.0\t 9.0\t 9.0\t...", FIXATION, eyes="LEFT", flags="VEL"
        ),
        format_asc_block(
            900,
            990,
            "900\t 1\t 2\t 3\t   .\t   .\t 0.0\t.....",
            eyes="LEFT\tRIGHT",
            rate=250,
            flags="HTARGET",
        ),
        format_asc_block(
            1000, 1001, "1000\t 4\t 5\t 6\t... \t 47.0\t 29.0\t 611.2 .............", flags="HTARGET"
        ),
    )
    assert recording.blocks["eyes"].tolist() == ["left", "both", "right"]
    assert recording.blocks["rate_hz"].tolist() == [1000, 250, 1000]
    expected = [[100, 1, 2, 3, nan, nan, nan], [900, 1, 2, 3, nan, nan, nan], [1000, nan, nan, nan, 4, 5, 6]]
    assert_array_equal(recording.samples, expected)
    assert not recording.problems


def test_asc_parser_does_not_read_href_values_as_pixels(tmp_path):
    lines = [
        "100\t-3606.0\t-1638.0\t829.0",
        "EFIX R 100\t149\t50\t-3606\t-1638\t800\t128.6\t151.2\t840",
        "ESACC R 150\t169\t20\t1\t2\t3\t4\t5\t6\t10\t20\t30\t40\t2.3e+06\t60",
    ]
    recording = read_asc_lines(tmp_path, format_asc_block(100, 200, *lines, events="HREF", samples="HREF"))
    assert recording.fixations.loc[0, ["x", "y", "pupil"]].tolist() == [128.6, 151.2, 840]
    assert recording.saccades.loc[0, ["start_x", "end_y", "amplitude_deg"]].tolist() == [10, 40, 2.3e6]
    assert recording.samples["right_x"].isna().all()
    assert recording.samples["right_href_x"].tolist() == [-3606]
    assert get_problem_codes(recording) == ["not-pixels"]


def test_asc_parser_divides_positions_by_prescaler(tmp_path):
    recording = read_asc_lines(
        tmp_path,
        format_asc_block(100, 200, "PRESCALER 10", "100\t15\t25\t3", format_asc_fixation(100, 50, 105, 205)),
    )
    assert recording.samples.loc[0, ["right_x", "right_pupil"]].tolist() == [1.5, 3]
    assert recording.fixations.loc[0, ["x", "y"]].tolist() == [10.5, 20.5]


def test_asc_parser_reports_line_number_of_damaged_line(tmp_path):
    recording = read_asc_lines(
        tmp_path, format_asc_block(100, 200, "100\t1\t2\t3", "EFIX R 100\t149", FIXATION)
    )
    assert len(recording.fixations) == 1
    assert recording.problems[0].location == Location(recording.path, line=5)


@pytest.mark.parametrize("last_line", ["151\t1\t2\t30", "EFIX R 150\t159\t10\t1\t2\t9", "MSG 155 TRIALID 1"])
def test_asc_parser_drops_truncated_last_line(tmp_path, last_line):
    path = tmp_path / "cut.asc"
    path.write_text(format_asc_block(100, None, FIXATION, "150\t1\t2\t3", last_line))
    recording = read_recording(path, samples=True)
    assert (len(recording.fixations), len(recording.samples), len(recording.messages)) == (1, 1, 0)
    assert recording.blocks[["end_ms", "complete"]].to_numpy().tolist() == [[150, False]]
    assert get_problem_codes(recording) == ["cut-short"]


def test_asc_parser_rejects_line_over_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("yomiato.recordings.eyelink.asc.parser.MAX_LINE_BYTES", 1000)
    (tmp_path / "a.asc").write_bytes(b"MSG 1 " + b"a" * 1_000_000)
    with pytest.raises(YomiatoError, match="a line is over the limit"):
        read_recording(tmp_path / "a.asc")


def test_asc_parser_matches_line_by_line_reading_of_public_files(data):
    paths = sorted(data.glob("eyelink/*/*.asc"))
    assert len(paths) >= 17
    for path in paths:
        recording = read_recording(path, samples=True)
        lines = [line.split() for line in path.read_bytes().splitlines() if line[:1].strip()]
        fixations = [words for words in lines if words[0] == b"EFIX" and words[2] != b"4294967295"]
        expected = sorted(tuple(map(float, words[2:8])) for words in fixations)
        assert sorted(map(tuple, recording.fixations.iloc[:, 1:].to_numpy())) == expected
        assert len(recording.messages) == sum(words[0] == b"MSG" for words in lines)
        x = [nan if words[1] == b"." else float(words[1]) for words in lines if words[0][:1].isdigit()]
        eye = "right" if recording.blocks["eyes"].tolist()[:1] == ["right"] else "left"
        assert_array_equal(recording.samples.get(f"{eye}_href_x", recording.samples[f"{eye}_x"]), x)
        assert "damaged-line" not in get_problem_codes(recording)
