from tests.support.gaze_files import format_areas, format_problems, measure_files
from tests.support.reading_time_files import get_rows
from tests.support.recording_factory import write_lines
from tests.support.trial_factory import format_trial


def test_measure_keeps_several_texts_of_one_trial_apart(tmp_path):
    messages = []
    for start, word in [(0, "one"), (200, "two"), (400, "three")]:
        # The areas follow the display, and the variables follow the text.
        messages += [(start, "ON"), (start + 70, f"!V IAREA {format_areas(word)[0]}"), (start + 190, "OFF")]
        messages.append((start + 195, f"!V TRIAL_VAR item {word[:2]}"))
    trial = format_trial(
        1000, 1, 50, 50, 50, 500, 500, 50, areas=[], messages=[*messages, (800, "!V TRIAL_VAR list x")]
    )
    path = write_lines(tmp_path / "a.asc", trial)
    assert get_rows(measure_files(path, start="ON", end="OFF"), "screen period item list text total_ms") == [
        ["1", "1", "on", "x", "one", 200],
        ["1:2", "2", "tw", "x", "two", 100],
        ["1:3", "3", "th", "x", "three", 100],
    ]


def test_measure_reports_a_later_period_that_has_no_end(tmp_path):
    path = write_lines(
        tmp_path / "a.asc", format_trial(1000, 1, 50, messages=[(0, "ON"), (90, "OFF"), (200, "ON")])
    )
    assert "are left out: 1:2" in format_problems(path, start="ON", end="OFF")


def test_measure_gives_every_trial_a_variable_of_the_session(tmp_path):
    trials = [format_trial(1000 * n, n, 50) for n in (1, 2)]
    path = write_lines(tmp_path / "a.asc", "MSG 10 !V TRIAL_VAR group L2", *trials)
    assert measure_files(path)["group"].tolist() == ["L2"] * 6


def test_measure_takes_the_design_from_eyetrack_trial_ids(tmp_path):
    trials = [format_trial(1000 * n, name, 50) for n, name in enumerate(["P1I4D0", "E2I4D0", "E2I4D1"], 1)]
    times = measure_files(write_lines(tmp_path / "a.asc", *trials)).query("unit == 1")
    assert get_rows(times, "item condition role period") == [
        ["P4", None, "practice", "1"],
        ["4", "2", "item", "1"],
        ["4", "2", "item", "2"],
    ]
