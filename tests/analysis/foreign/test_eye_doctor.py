import numpy as np
import pandas as pd
import pytest

from tests.support.gaze_files import format_problems, measure_files
from tests.support.reading_time_files import get_rows
from tests.support.recording_factory import write_lines
from yomiato.analysis.foreign import read_gaze


def format_da1_trial(number, condition, item, *positions, button=5):
    """Return a trial with a fixation of 200 ms at each character and line."""
    fixations = [f"{x} {y} {220 * n} {220 * n + 200}" for n, (x, y) in enumerate(positions)]
    return " ".join([f"{number} {condition} {item} 2000 {button} 0 0 {len(positions)}", *fixations])


@pytest.mark.parametrize(
    ("name", "line", "texts", "lengths"),
    [
        ("r.del", "2 7 /The dog/ ran/ home./\\n", ["The dog", "ran", "home."], [7, 3, 5]),
        ("r.del", "7\t2\tThe dog/ ran/ home.", ["The dog", "ran", "home."], [7, 3, 5]),
        ("r.cnt", "7 2 3 0 7 11 17", [""] * 3, [7, 4, 6]),
        ("r.cnt", "  7  2  3  0  7  11", [""] * 3, [7, 4, None]),
        ("r.reg.txt", "2 7 4 0 0 7 0 11 0 17 0", [""] * 3, [7, 4, 6]),
    ],
)
def test_measure_reads_each_kind_of_region_file(tmp_path, name, line, texts, lengths):
    write_lines(
        tmp_path / "s1.DA1", format_da1_trial(1, 2, 7, (6, 0), (7, 0), (-1, -1), (10, 0), (13, 0), (2, 0))
    )
    times = measure_files(tmp_path, areas=write_lines(tmp_path / name, line))
    assert get_rows(times, "participant item condition gaze_ms total_ms") == [
        ["s1", "7", "2", 200, total_ms] for total_ms in [400, 400, 200]
    ]
    assert get_rows(times, "text length") == list(map(list, zip(texts, lengths, strict=True)))


@pytest.mark.parametrize("line", ["1 1 /Ann/ left \\nearly,/ alone./", "1 1 4 0 0 3 0 6 1 13 1"])
def test_measure_joins_a_region_across_lines(tmp_path, line):
    path = write_lines(tmp_path / "s.da1", format_da1_trial(1, 1, 1, (1, 0), (5, 0), (2, 1), (8, 1)))
    times = measure_files(path, areas=write_lines(tmp_path / "r.del", line))
    assert times["gaze_ms"].tolist() == [200, 400, 200]
    assert times["text"][1] in {"left early,", ""}
    assert "several lines" in format_problems(path, areas=write_lines(tmp_path / "r.cnt", "1 1 2 0 3"))


def test_read_gaze_leaves_out_questions_and_trials_without_regions(tmp_path):
    trials = [(1, 5), (1, 6), (2, 6), (3, 5), (9, 5)]
    lines = [
        format_da1_trial(n, 1, item, (1, 0), button=button) for n, (item, button) in enumerate(trials, 1)
    ]
    path = write_lines(tmp_path / "s.da1", *lines)
    areas = write_lines(tmp_path / "r.cnt", *(f"{item} 1 1 0 9" for item in [1, 2, 3]))
    assert measure_files(path, areas=areas)["screen"].tolist() == ["1", "4"]
    problems = format_problems(path, areas=areas)
    assert "questions, and are left out: 2, 3." in problems and "no regions, and are left out: 5." in problems


def test_analyze_files_reads_a_directory_without_regions(tmp_path, cli):
    write_lines(tmp_path / "da1" / "s.da1", format_da1_trial(1, 1, 1, (3, 0), (9, 0), (3, 1)))
    assert ".del, .reg or .cnt" in cli("analyze-files", tmp_path / "da1", "--out", tmp_path / "out").output
    assert pd.read_parquet(tmp_path / "out" / "eye.parquet")["unit"].tolist() == [4, 10, 1004]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2 1 1 900 5 0 0 2 3 0 10 210", "line 2: not a DA1 trial"),
        ("2 1 1 900 5 0 0 1 3 0 10 210 x", "line 2: not a DA1 trial"),
        ("2 1 1 900 5 0 0 1 3 0 210 10", "line 2: the fixation from 210 to 10 ms"),
        ("1 1 2 900 5 0 0 0", "a trial number repeats"),
    ],
)
def test_read_gaze_rejects_an_invalid_line(tmp_path, line, message):
    assert message in format_problems(
        write_lines(tmp_path / "s.da1", format_da1_trial(1, 1, 1, (3, 0)), line)
    )


def test_read_gaze_gives_the_corrected_lines_of_a_public_reader(data):
    gaze = read_gaze([data / "imports" / "oz-1.DA1"])
    actual = gaze.fixations.join(gaze.documents["item"].astype(int), on=["participant", "screen"])
    expected = pd.read_csv(data / "lines" / "oz-fixations.csv.gz").query("participant == 1")
    joined = expected.merge(
        actual, "outer", left_on=["screen", "start_ms"], right_on=["item", "start_ms"], indicator=True
    )
    assert joined["_merge"].value_counts().to_dict() == {"both": 4780, "left_only": 11, "right_only": 1}
    shared, discarded = (joined[joined["_merge"] == side] for side in ["both", "left_only"])
    np.testing.assert_array_equal(shared["line"] - 1, shared["gold_line"])
    assert discarded["gold_line"].isna().all()
    # EyeDoctor merged these with the next fixation, which the table lists as discarded.
    merged = shared[shared["duration_ms_x"] != shared["duration_ms_y"]]
    assert len(merged) == 8
    assert set(merged.eval("start_ms + duration_ms_y")) <= set(discarded.eval("start_ms + duration_ms_x"))
