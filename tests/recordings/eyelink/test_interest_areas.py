import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.support.recording_factory import read_asc_lines, resolve_recording_areas, write_lines
from yomiato.core.errors import Location
from yomiato.recordings.eyelink.interest_areas import map_points_to_shapes, merge_characters_into_words


def read_message_areas(directory, *texts):
    lines = [f"MSG {time} {text}" for time, text in enumerate(texts, 100)]
    return resolve_recording_areas(read_asc_lines(directory / "results", *lines))


def format_rectangle(unit, left=0, top=0, text=""):
    return f"!V IAREA RECTANGLE {unit} {left} {top} {left + 10} {top + 10} {text}"


def test_resolve_areas_infers_lines(tmp_path):
    areas, _ = read_message_areas(
        tmp_path,
        "TRIALID a",
        format_rectangle(1, 0, 1, "猫が　いる"),
        format_rectangle(2, 10, 0, "12 b"),
        format_rectangle(3, 0, 9),
        format_rectangle(4, 10, 11),
    )
    assert areas["line"].tolist() == [1, 1, 2, 2]
    assert areas["text"].tolist() == ["猫が　いる", "12 b", "", ""]


def test_resolve_areas_reads_windows_path_and_encoding(tmp_path):
    lines = "# areas\r\n0 RECTANGLE\t1\t0\t0\t10\t10\t表示した\t\r\n\r\n-5 ELLIPSE 2 30 10 20 0\r\n"
    write_lines(tmp_path / "Runtime" / "IA 1.ias", lines.encode("cp932"))
    areas, problems = read_message_areas(tmp_path, "TRIALID a", r"-15 !V IAREA FILE ..\runtime\ia 1.IAS")
    assert not problems
    assert areas[["text", "left", "right"]].to_numpy().tolist() == [["表示した", 0, 10], ["", 20, 30]]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("!V IAREA FILE none.ias", "none.ias, which is missing"),
        ("!V IAREA FILE bad.ias", "bad.ias, line 2"),
        ("!V IAREA RECTANGLE 2 10 20", "cannot be parsed"),
    ],
)
def test_resolve_areas_reports_and_skips_trial_with_invalid_area(tmp_path, message, reason):
    write_lines(tmp_path / "results" / "bad.ias", "RECTANGLE 2 0 0 1 1", "RECTANGLE x")
    areas, problems = read_message_areas(
        tmp_path, "TRIALID a", format_rectangle(1), message, "TRIALID b", format_rectangle(1)
    )
    assert areas["screen"].tolist() == ["b"]
    assert problems[0].location == Location(tmp_path / "results" / "読者 1.asc", trial="a")
    assert reason in problems[0].message


def test_select_area_messages_assigns_messages_between_trials(tmp_path):
    after = [
        "TRIALID a",
        "TRIAL_RESULT 0",
        format_rectangle(1),
        "TRIALID b",
        "TRIAL_RESULT 0",
        format_rectangle(2),
    ]
    before = [
        format_rectangle(1),
        "TRIALID a",
        "TRIAL_RESULT 0",
        format_rectangle(2),
        "TRIALID b",
        "TRIAL_RESULT 0",
    ]
    for messages in (after, before):
        assert read_message_areas(tmp_path, *messages)[0][["screen", "unit"]].to_numpy().tolist() == [
            ["a", 1],
            ["b", 2],
        ]


def test_resolve_areas_handles_repeated_ids(tmp_path):
    def read_area_rows(*messages):
        return (
            read_message_areas(tmp_path, "TRIALID a", *messages)[0][["since_ms", "unit", "left"]]
            .to_numpy()
            .tolist()
        )

    assert read_area_rows(
        format_rectangle(1), format_rectangle(2, 10), format_rectangle(1), format_rectangle(2, 10)
    ) == [[101, 1, 0], [101, 2, 10]]
    assert read_area_rows(format_rectangle(1), format_rectangle(2, 10), format_rectangle(2, 20)) == [
        [101, 1, 0],
        [101, 2, 20],
    ]
    assert read_area_rows(format_rectangle(1), format_rectangle(2, 10), format_rectangle(1, 5)) == [
        [101, 1, 0],
        [101, 2, 10],
        [103, 1, 5],
    ]
    assert read_area_rows(format_rectangle(1, 90), format_rectangle(1, 0, 10)) == [[101, 1, 90], [101, 1, 0]]


def test_merge_characters_into_words_attaches_space_to_next_word(tmp_path):
    characters = [("I", 0, 0), (" ", 1, 0), ("1", 2, 0), ("0", 3, 0), (" ", 4, 0), ("g", 0, 1), ("o", 1, 1)]
    messages = [
        f"REGION CHAR {index} 1 {text} {x * 9} {y * 9} {x * 9 + 9} {y * 9 + 9}"
        for index, (text, x, y) in enumerate(characters)
    ]
    areas, _ = read_message_areas(tmp_path, "TRIALID a", *messages)
    assert "".join(areas["text"]) == "I 10 go"
    words = merge_characters_into_words(areas)[["unit", "line", "text", "left", "right"]]
    assert words.to_numpy().tolist() == [[1, 1, "I", 0, 9], [2, 1, "10", 9, 36], [3, 2, "go", 0, 18]]


def test_map_points_to_shapes_uses_outlines(tmp_path):
    shapes = ["ELLIPSE 1 0 0 100 100 head", "FREEHAND 2 200,0 300, 0 200,100 tail", "RECTANGLE 3 40 40 60 60"]
    areas, _ = read_message_areas(tmp_path, "TRIALID a", *(f"!V IAREA {shape}" for shape in shapes))
    x, y = np.array([[5, 5], [20, 50], [50, 50], [210, 10], [290, 90], [np.nan, 0]]).T
    assert_array_equal(map_points_to_shapes(x, y, areas), [np.nan, 1, 3, 2, np.nan, np.nan])
