import datetime

import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato import YomiatoError, load_study
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.items.sheet import read_documents
from yomiato.stimuli.text import count_characters
from yomiato.workflows.check_study import check_study

ROWS = [["item", "text"], ["1", "窓が開いた。"]]


def locate_problems(directory, items):
    write_test_study(directory, items)
    problems = check_study(directory).problems
    return [(problem.code, problem.location.row, problem.location.column) for problem in problems]


def write_workbook_study(directory, **sheets):
    with pd.ExcelWriter(directory / "items.xlsx", engine="openpyxl") as workbook:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(workbook, sheet_name=name, header=False, index=False)
    (directory / "study.toml").touch()
    return load_study(directory)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("item,text\n1,雨だ。\n01,雪だ。", [("similar-label", 3, "item")]),
        ("item,text\nf1,雨だ。\nF001,雪だ。", [("similar-label", 3, "item")]),
        ("item,text\n1,雨だ。\n10,雪だ。\n1.1,霧だ。\n1.01,風だ。", []),
        ("item,condition,text\n1,long,雨だ。\n2,Long,雪だ。", [("similar-label", 3, "condition")]),
        ("item,condition,text\n1,aB,雨だ。\n1,Ab,雪だ。\n2,aB,霧だ。\n2,Ab,風だ。", []),
        ("item,set,text\n1,A,雨だ。\n2,a,雪だ。", [("similar-label", 3, "set")]),
        ("item,text\n1,雨だ。\n1,雨だ。", [("repeated-item", 3, "item")]),
        ("item,text\n1,雨だ。\n2,雨だ。", [("repeated-text", 3, "text")]),
        ("item,text\n1,雨だ。\nItem,Text\n2,雪だ。", [("repeated-header", 3, None)]),
        (
            "item,text\n1,薔薇《bara》だ。\n2,他看了《春天》。\n3,絵\\《ゆめ》だ。",
            [("inline-ruby", 2, "text")],
        ),
        ("item,text,question,answer\n1,花《はな》だ。,花《はな》？,yes", [("inline-ruby", 2, "question")]),
    ],
)
def test_check_study_reports_similar_ids_repeated_rows_and_inline_ruby(tmp_path, items, expected):
    assert locate_problems(tmp_path, items) == expected


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("Sheet2", [["No.", "本文", "質問"], [1, "雨だ。", "雨？"]], ["error"]),
        ("フィラー", [["雨だ。"], ["雪だ。"]], ["warning"]),
        ("notes", [["text", "the sentence"], ["item", "its id"]], []),
    ],
)
def test_second_sheet_of_items_is_reported(tmp_path, name, rows, expected):
    _, problems = read_documents(write_workbook_study(tmp_path, items=ROWS, **{name: rows}))
    assert [problem.severity for problem in problems] == expected
    assert all(problem.location.sheet == name for problem in problems)


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ([datetime.date(2026, 2, 1), "雨だ。"], "item"),
        (["2", "#N/A"], "text"),
        (["2", '=B2&"雨だ。"'], "text"),
    ],
)
def test_cell_that_the_spreadsheet_replaced_is_an_error(tmp_path, row, column):
    with pytest.raises(YomiatoError, match=f"row 3, column {column}"):
        prepare_build(write_workbook_study(tmp_path, items=[*ROWS, row]))


@pytest.mark.parametrize("text", ["She wouldn’t wave.", "Die Bäckerin schläft."])
def test_western_text_in_windows_1252_is_not_read_as_japanese(tmp_path, text):
    study = write_test_study(tmp_path)
    (tmp_path / "items.csv").write_text(f"item,text,gap\n1,{text},none\n2,Go.,long", encoding="cp1252")
    (document, _), _ = read_documents(study)
    assert (document.text.string, document.extras) == (text, {"gap": "none"})


def test_trailing_spaces_are_removed_but_an_indent_is_kept(tmp_path):
    items = 'item,title,text,spacing\n1　,題\xa0,"　雨だ。　\n---　\n雪だ。　 ",　'
    (document,), problems = read_documents(write_test_study(tmp_path, items))
    assert (document.text.string, document.screen_breaks, problems) == ("題\n　雨だ。\n雪だ。", (7,), [])
    assert [count_characters(text) for text in ["雪だ。　", "　雨だ。", "　"]] == [3, 4, 1]


def test_dashes_in_a_text_file_do_not_start_a_screen(tmp_path):
    (tmp_path / "a.txt").write_text("雨だ。\n---\n雪だ。", encoding="utf-8")
    (screen,) = prepare_build(write_test_study(tmp_path, "item,text,file\n1,,a.txt")).screens.values()
    assert screen.document.text.string == "雨だ。\n---\n雪だ。"


def test_choices_and_scales_do_not_count_as_yes_no_answers(tmp_path):
    rows = [f"{item},雨が{item}日続いた。,何？,{'雨,雨|雪,' if item % 2 else ',,5'}" for item in range(12)]
    assert locate_problems(tmp_path, "\n".join(["item,text,question,answer,choices,scale", *rows])) == []
