import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.gaze_files import FIXATION, TRIAL, format_areas, measure_files, write_report_file
from tests.support.reading_time_files import write_results_file
from tests.support.recording_factory import write_lines
from tests.support.trial_factory import format_trial
from yomiato import YomiatoError, YomiatoWarning, read_results
from yomiato.analysis.foreign.identity import IS_POSITION, NAME, find_lookalike_ids, resolve_items

TEXTS = {"A": "雨が 降った", "B": "風が 吹いた", "C": "雪が 積もった"}


def write_recordings(directory, orders, format_variables=lambda position, name: []):
    for participant, order in enumerate(orders):
        trials = [
            format_trial(
                1000 * (position + 1),
                position,
                50,
                areas=format_areas(TEXTS[name]),
                messages=[(920, f"!V TRIAL_VAR {text}") for text in format_variables(position, name)],
            )
            for position, name in enumerate(order)
        ]
        write_lines(directory / f"p{participant}.asc", *trials)
    return directory


@pytest.mark.parametrize("orders", [["ABC", "BCA"], ["CAB"]])
def test_measure_takes_items_from_texts_and_not_from_positions(tmp_path, orders):
    times = measure_files(write_recordings(tmp_path, orders))
    expected = [TEXTS[name].replace(" ", "") for order in orders for name in order]
    assert times.query("unit == 1")["item"].tolist() == expected


def test_measure_keeps_positions_that_the_texts_confirm(tmp_path):
    assert measure_files(write_recordings(tmp_path, ["ABC", "ABC"]))["item"].unique().tolist() == [
        "0",
        "1",
        "2",
    ]


def test_measure_stops_if_the_item_variable_is_a_position(tmp_path, cli):
    directory = write_recordings(
        tmp_path, ["ABC", "BCA"], lambda position, name: [f"item {position}", f"story {name}"]
    )
    with pytest.raises(YomiatoError, match=r"item 0 has different texts.*雨が 降った.*p0.*風が 吹いた.*p1"):
        measure_files(directory)
    assert measure_files(directory, items="text")["item"].nunique() == 3
    assert set(measure_files(directory, items="input")["item"]) == {"0", "1", "2"}
    cli("measure", directory, "--column", "item=story", "--out", tmp_path / "times.csv")
    times = pd.read_csv(tmp_path / "times.csv").query("unit == 1")
    assert ("".join(times["item"]), times["user_item"].tolist()) == ("ABCBCA", [0, 1, 2] * 2)
    with pytest.raises(YomiatoError, match=r'no trial variable "tale".*story, item'):
        measure_files(directory, columns={"condition": "tale"})


def test_analyze_files_reports_on_data_without_labels_or_items(tmp_path, cli):
    rows = [
        f"p{p} {trial} {200 + 7 * unit + p} {unit}" for p in (1, 2) for trial in (1, 2) for unit in (1, 2)
    ]
    path = write_report_file(tmp_path / "fix.txt", f"{TRIAL} {FIXATION}", *rows)
    cli("measure", path, "--out", tmp_path / "times.csv")
    for source in [path, tmp_path / "times.csv"]:
        assert (
            "item of some trials is unknown" in cli("analyze-files", source, "--out", tmp_path / "out").output
        )
        times = pd.read_parquet(tmp_path / "out" / "eye.parquet")
        assert times["item"].isna().all() and times["length"].isna().all() and "total_z" not in times
        assert (tmp_path / "out" / "report.html").is_file()


def write_times(directory, *trials, header="participant,item"):
    rows = [
        f"{cells},{unit},{word},{300 + number}"
        for number, (cells, text) in enumerate(trials)
        for unit, word in enumerate(text.split())
    ]
    return write_results_file(directory, "\n".join([f"{header},unit,text,reading_ms", *rows]))


@pytest.mark.parametrize("name", ["condition", "voice"])
def test_read_results_accepts_texts_that_a_variable_accounts_for(tmp_path, name):
    trials = [("p,1,x", "Ann left"), ("p,2,y", "Bo was met"), ("q,1,y", "Ann was left"), ("q,2,x", "Bo met")]
    assert len(read_results(write_times(tmp_path, *trials, header=f"participant,item,{name}"))) == 10
    with pytest.raises(YomiatoError, match="different texts"):
        read_results(write_times(tmp_path, *[(cells[:3], text) for cells, text in trials]))


def test_read_results_accepts_pages_and_a_corrected_typing_error(tmp_path):
    trials = [("p,1", "The harbuor froze over"), ("q,1", "The harbour froze over")]
    trials += [(f"{participant},2", text) for participant in "pq" for text in ["Page one", "Last sheet"]]
    with pytest.warns(YomiatoWarning, match="item 1 differs slightly"):
        assert set(read_results(write_times(tmp_path, *trials))["item"]) == {"1", "2"}


def test_read_results_compares_words_if_there_are_no_unit_numbers(tmp_path):
    table = "participant,item,text,reading_ms\np,1,Ann,300\np,1,left,310\np,1,early,320\n"
    assert len(read_results(write_results_file(tmp_path, table + "q,1,left,330\nq,1,early,340"))) == 5
    with pytest.raises(YomiatoError, match="different texts"):
        read_results(write_results_file(tmp_path, table + "q,1,Bo,330\nq,1,stayed,340"))


@given(st.lists(st.permutations(["one cat", "two dogs", "no bird", "a hen"]), min_size=1, max_size=4))
def test_resolve_items_gives_one_item_for_each_text(orders):
    rows = [
        (str(p), str(position), text) for p, order in enumerate(orders) for position, text in enumerate(order)
    ]
    trials = pd.DataFrame(rows, columns=["participant", NAME, "text"])
    units = trials.pop("text").rename_axis("trial").reset_index().assign(unit=1)
    items = resolve_items(trials.assign(**{IS_POSITION: True}), units)
    assert items.nunique() == len(set(zip(items, units["text"], strict=True))) == 4


def test_find_lookalike_ids_ignores_only_case_and_leading_zeros():
    assert find_lookalike_ids(["1", "10", "100", "1.01", "1.1", "p1", "q1"]) is None
    assert find_lookalike_ids(["S07b", "s7B"]) == ("S07b", "s7B")
