import io

import pandas as pd
import pytest

from tests.support.study_factory import ITEMS, write_test_study
from yomiato import YomiatoError, load_study
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.documents import Question
from yomiato.stimuli.items.sheet import read_documents

SETTINGS = 'title = "関係節"\n[layout]\nspacing = true\n'
FILE_ENCODERS = {
    "cp932": lambda text: text.replace("\n", "\r\n").encode("cp932"),
    "euc-jp": lambda text: text.encode("euc-jp"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "semicolons": lambda text: text.replace(",", ";").encode(),
}
SHEET_VARIANTS = {
    "title rows": "実験１の刺激,,,,\n,,,,\n" + ITEMS,
    "empty rows": ITEMS.replace("\n", "\n,,,,\n\n"),
    "answers": ITEMS.replace(",yes", ",はい", 2).replace(",yes", ",YES").replace(",no", ",Ｎ"),
    "full-width id": ITEMS.replace("\n1,object", "\n１ ,object"),
    "header": ITEMS.replace("item,condition,text,question,answer", "Item, CONDITION,本文,Question 1,answer1"),
    "empty columns": ITEMS.replace("\n", ",,\n"),
}


@pytest.fixture(scope="module")
def expected_fingerprint(tmp_path_factory):
    return prepare_build(
        write_test_study(tmp_path_factory.mktemp("reference"), settings=SETTINGS)
    ).fingerprint


@pytest.mark.parametrize("file_format", FILE_ENCODERS)
def test_build_is_independent_of_encoding_and_separator(tmp_path, expected_fingerprint, file_format):
    (tmp_path / "items.csv").write_bytes(FILE_ENCODERS[file_format](ITEMS))
    (tmp_path / "study.toml").write_bytes(FILE_ENCODERS[file_format](SETTINGS))
    assert prepare_build(load_study(tmp_path)).fingerprint == expected_fingerprint


@pytest.mark.parametrize("variant", SHEET_VARIANTS)
def test_build_is_independent_of_sheet_formatting(tmp_path, expected_fingerprint, variant):
    assert (
        prepare_build(
            write_test_study(tmp_path, SHEET_VARIANTS[variant], '[Layout]\nSpacing = "はい"')
        ).fingerprint
        == expected_fingerprint
    )


def test_build_from_a_workbook_equals_build_from_csv(tmp_path, expected_fingerprint):
    items = pd.read_csv(io.StringIO(ITEMS))
    items["item"] = ["p1", 1, 1, 2.0, 2, "f1"]
    with pd.ExcelWriter(tmp_path / "items.xlsx") as workbook:
        pd.DataFrame({"メモ": ["下書き"]}).to_excel(workbook, sheet_name="notes")
        items.assign(answer=items["answer"] == "yes").to_excel(
            workbook, sheet_name="刺激", startrow=2, startcol=1, index=False
        )
        workbook.sheets["刺激"].merge_cells("B5:B6")
    (tmp_path / "study.toml").write_text(SETTINGS, encoding="utf-8")
    assert prepare_build(load_study(tmp_path)).fingerprint == expected_fingerprint


def test_read_documents_reads_user_columns_questions_titles_and_screen_breaks(tmp_path):
    items = "item,title,text,question,answer,question2,answer2,rating,source\n"
    items += '1,題,"前。\n---\n後。",甲？,y,乙？,n,4.5,新聞\n2,,文。,,,,,,'
    study = write_test_study(tmp_path, items)
    (first, second), problems = read_documents(study)
    assert not problems
    assert first.questions == (Question("甲？", True), Question("乙？", False))
    assert (first.extras, second.extras) == (
        {"rating": 4.5, "source": "新聞"},
        {"rating": None, "source": None},
    )
    assert ["".join(c.text for c in s.characters) for s in prepare_build(study).screens.values()] == [
        "題前。",
        "後。",
        "文。",
    ]


def test_read_documents_reads_plain_and_annotated_files(tmp_path, cli):
    tokens = [("Cats", 2, "nsubj"), ("chase", 0, "root"), ("mice", 2, "obj")]
    rows = [
        f"{n}\t{word}\t{word}\tX\t_\t_\t{head}\t{relation}\t_\t_\n"
        for n, (word, head, relation) in enumerate(tokens, 1)
    ]
    (tmp_path / "gold.conllu").write_text("# newdoc id = cats\n" + "".join(rows) + "\n")
    (tmp_path / "plain.txt").write_text("縦線|も{文字}です。", encoding="cp932")
    cli("new", tmp_path / "s", "--texts", tmp_path / "gold.conllu", "--texts", tmp_path / "plain.txt")
    cli("check", tmp_path / "s")
    units = pd.read_csv(tmp_path / "s" / "preview" / "units.csv").query("layer == 'bunsetsu'")
    assert units.query("item == 'cats'")["dependents"].tolist() == [0, 2, 0]
    assert "".join(units.query("item == 'plain'")["text"]) == "縦線|も{文字}です。"


def test_read_documents_rejects_a_file_outside_the_study(tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    with pytest.raises(YomiatoError, match=r"row 2, column file: .*outside the study"):
        prepare_build(write_test_study(tmp_path / "s", "item,text,file\n1,,../secret.txt"))


@pytest.mark.parametrize("items", ["item,text\n1,長い長い文です。", "item,text,file\n1,,a.txt\n2,,a.txt"])
def test_read_documents_rejects_texts_over_the_size_limit(tmp_path, monkeypatch, items):
    monkeypatch.setattr("yomiato.stimuli.items.sheet.MAX_CHARACTERS", 5)
    (tmp_path / "a.txt").write_text("文です。", encoding="utf-8")
    with pytest.raises(YomiatoError, match="over the limit of 5 characters"):
        prepare_build(write_test_study(tmp_path, items))
