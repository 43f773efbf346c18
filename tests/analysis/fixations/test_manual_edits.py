"""Tests of the table of manual edits."""

import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato import YomiatoError
from yomiato.analysis.fixations.manual_edits import (
    EXCLUDED_IN_REVIEW,
    find_unread_copies,
    read_edits,
    replay_edits,
    write_edits,
)
from yomiato.analysis.pipeline import analyze
from yomiato.analysis.quality.exclusion_rules import DISCARDED
from yomiato.core.errors import Location
from yomiato.simulation.sessions import simulate_participants

HEADER = "version,participant,screen,action,start_ms,x,y,line\n"


FIXATIONS = pd.DataFrame(
    {
        "participant": "007",
        "screen": "記事_p1",
        "start_ms": [0, 250.5, 500],
        "x": [100.4, 200.5, 300],
        "y": [50.0, 60.0, 70.0],
        "line": pd.array([1, 1, None], dtype="Int64"),
    }
)


LINES = pd.DataFrame({"participant": "007", "screen": "記事_p1", "line": [1, 2]})


def replay_text(path, text, encoding="utf-8"):
    path.write_text(text, encoding=encoding)
    return replay_edits(read_edits(path, LINES), FIXATIONS, LINES, path)


def test_replay_edits_applies_the_last_edit_of_each_fixation(tmp_path):
    rows = ["discard,0,100.4,50,", "move,0,100.4,50,", "discard,250.5,200.5,60,", "move,500,300,70,2"]
    fixations, _, problems = replay_text(
        tmp_path / "e.csv", HEADER + "".join(f"1,007,記事_p1,{row}\n" for row in rows)
    )
    assert fixations["line"].tolist() == [pd.NA, 1, 2]
    assert fixations["excluded"].fillna("").tolist() == ["", DISCARDED, ""]
    assert fixations["edited"].all() and not problems
    assert FIXATIONS["line"].tolist() == [1, 1, pd.NA]


def test_edits_saved_by_a_spreadsheet_still_match_and_keep_extra_columns(tmp_path):
    path = tmp_path / "e.csv"
    text = HEADER.upper().replace("\n", ",メモ\n") + "1,7,記事_p1,Move,251,201,60,2,まばたき\n,,,,,,,,\n"
    fixations, _, problems = replay_text(path, text, "cp932")
    assert fixations["line"].tolist() == [1, 2, pd.NA] and not problems
    write_edits(read_edits(path, LINES), path)
    assert read_edits(path, LINES)[["participant", "メモ"]].to_numpy().tolist() == [["007", "まばたき"]]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("007,記事_p1,move,252,200.5,60,2", "no fixation"),
        ("007,記事_p1,discard,250.5,200.5,62,", "no fixation"),
        ("007,記事_p1,move,250.5,200.5,60,3", "no such line"),
        ("007,記事_p1,move,250.5,200.5,60,1.5", "no such line"),
        ("008,記事_p1,exclude,,,,", "no such participant and screen"),
    ],
)
def test_replay_edits_reports_and_skips_an_unmatched_edit(tmp_path, row, reason):
    fixations, edits, (problem,) = replay_text(tmp_path / "e.csv", f"{HEADER}1,{row}\n")
    assert problem.location == Location(tmp_path / "e.csv", row=2) and reason in problem.message
    assert edits.empty and not fixations["edited"].any()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,007,s,move,0,1,1,1", "newer yomiato"),
        ("1,007,s,delete,0,1,1,", "not an action"),
        ("1,007,s,move,,1,1,1", "start_ms"),
        ("1,007,s,exclude,0,1,1,", "whole screen"),
        ("1,007,s,move,0,1,1,two", "not a number"),
    ],
)
def test_read_edits_rejects_an_invalid_row(tmp_path, row, message):
    with pytest.raises(YomiatoError, match=f"row 2.*{message}"):
        replay_text(tmp_path / "e.csv", f"{HEADER}{row}\n")


def test_find_unread_copies_reports_other_formats(tmp_path):
    for name in ["review.csv", "review.xlsx", "~$review.xlsx", "other.csv"]:
        (tmp_path / name).touch()
    assert [problem.location for problem in find_unread_copies(tmp_path / "review.csv")] == [
        Location(tmp_path / "review.xlsx")
    ]


@pytest.mark.filterwarnings("ignore:.*has no residuals")
def test_analyze_replays_edits_and_a_discard_ends_no_run(tmp_path):
    text = "{long:きょうはとてもながいぶんしょうをゆっくりとよんでいますがまだおわりません}。"
    study = write_test_study(tmp_path, f"item,text\n1,{text}\n2,{text}\n3,{text}\n")
    simulate_participants(study, 1, samples=False)

    def read_result(name):
        return pd.read_parquet(study.results_directory / f"{name}.parquet").sort_values(
            "screen", kind="stable"
        )

    analyze(study)
    fixations, before = read_result("eye-fixations"), read_result("eye-region").query("region == 'long'")
    second = fixations[fixations["order"] == 2][:2]
    edits = pd.concat(
        [
            second.assign(action=["discard", "move"], line=None),
            pd.DataFrame({"participant": "sim001", "screen": ["3_p1", "gone"], "action": "exclude"}),
        ]
    )
    write_edits(edits[HEADER.strip().split(",")[1:]], study.edits_directory / "review.csv")
    (problem,) = analyze(study).problems
    after = read_result("eye-region").query("region == 'long'")
    assert problem.location.row == 5
    assert (before["total_ms"] - after["total_ms"]).tolist() == [*second["duration_ms"], 0]
    assert (after["run_count"] - before["run_count"]).tolist() == [0, 1, 0]
    assert after["excluded"].fillna("").tolist() == ["", "", EXCLUDED_IN_REVIEW]
    assert read_result("eye-fixations")[["x", "y"]].equals(fixations[["x", "y"]])
