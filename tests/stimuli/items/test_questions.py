import json

import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato import YomiatoError
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.build import load_build
from yomiato.stimuli.documents import Question
from yomiato.stimuli.items.questions import format_question_cells
from yomiato.stimuli.items.sheet import read_documents
from yomiato.workflows.check_study import check_study

QUESTIONS = (
    Question("誰が？", "犬", ("猫", "犬", "a|b")),
    Question("好みは？", None, ("山\\", "海")),
    Question("自然？", None, scale=5, scale_labels=("悪い", "", "普通", "", "良い")),
    Question("本当？", False),
)


def write_row(directory, **cells):
    row = {"item": 1, "text": "犬が|庭で|吠えた。", **cells}
    return write_test_study(directory, pd.DataFrame([row]).to_csv(index=False))


def read_row(directory, **cells):
    (document,), problems = read_documents(write_row(directory, **cells))
    assert not problems
    return document


def test_questions_distractors_and_blocks_are_stored_in_format_2_and_previewed(tmp_path):
    study = write_row(tmp_path, **format_question_cells(QUESTIONS), distractors="眠い|机。", block="b")
    assert not check_study(tmp_path).problems
    build = load_build(study, prepare_build(study).fingerprint)
    (document,) = build.documents
    assert (document.questions, document.distractors, document.block) == (
        QUESTIONS,
        ("", "眠い", "机。"),
        "b",
    )
    assert [question.question_type for question in QUESTIONS] == ["choice", "choice", "scale", "yes-no"]
    assert json.loads((build.directory / "build.json").read_bytes())["version"] == 2
    page = (tmp_path / "preview" / "index.html").read_text(encoding="utf-8")
    assert all(text in page for text in ["<b>犬</b>", "1 to 5", "良い", "<td>眠い</td>"])


def test_sheet_without_new_columns_keeps_format_1(tmp_path):
    build = prepare_build(write_row(tmp_path, question="犬？", answer="yes", choices="", block=""))
    stored = json.loads((build.directory / "build.json").read_bytes())
    assert (stored["version"], stored["documents"][0]["questions"]) == (1, [["犬？", True]])
    assert list(stored["documents"][0])[-4:] == ["role", "experiment", "text_set", "extras"]


def test_question_cells_may_be_typed_with_an_input_method(tmp_path):
    cells = {
        "質問": "どれ？　",
        "選択肢": "Ａ案 ｜　Ｂ案｜",
        "正解": "b案",
        "質問２": "自然？",
        "Scale 2": "７",
    }
    assert read_row(tmp_path, **cells, **{"Scale Labels_2": "悪い｜良い"}).questions == (
        Question("どれ？", "Ｂ案", ("Ａ案", "Ｂ案")),
        Question("自然？", None, scale=7, scale_labels=("悪い", "良い")),
    )


@pytest.mark.parametrize(
    ("yes", "no"), [("Ja", "nein"), ("⭕", "✖\ufe0f"), ("oui", "Non"), ("是", "否"), ("O", "X")]
)
def test_answer_words(tmp_path, yes, no):
    document = read_row(tmp_path, question="甲？", answer=yes, 質問2="乙？", 正解2=no)
    assert [question.answer for question in document.questions] == [True, False]


@pytest.mark.parametrize(
    ("cell", "first"),
    [("眠い|机。", ""), ("x-x-x|眠い|机。", ""), ("＋＋＋｜眠い｜机。", ""), ("椅子|眠い|机。", "椅子")],
)
def test_first_distractor_is_optional(tmp_path, cell, first):
    assert read_row(tmp_path, distractors=cell).distractors == (first, "眠い", "机。")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"choices": "猫|犬", "answer": "鳥"}, 'answer: "鳥" is not one of the choices'),
        ({"choices": "猫、犬"}, "choices: .* is not 2 to 9"),
        ({"choices": "|".join("abcdefghij")}, "choices: .* is not 2 to 9"),
        ({"choices": "猫||犬"}, "choices: .* is not 2 to 9"),
        ({"choices": "猫|猫"}, "choices: .* twice"),
        ({"choices": "猫|😀"}, "choices: the font has no glyph"),
        ({"scale": "10"}, "scale: .* from 2 to 9"),
        ({"scale": "5", "answer": "3"}, "answer: .* has a scale"),
        ({"scale": "5", "choices": "a|b"}, "choices: .* has a scale"),
        ({"scale": "5", "scale_labels": "a|b|c"}, "scale_labels: .* 5 points"),
        ({"scale_labels": "a|b", "answer": "no"}, "scale_labels: .* has no scale"),
        ({"answer": "no", "choices2": "a|b"}, "question2: the cell is empty"),
        ({"answer": "no", "question3": "😀", "answer3": "no"}, "question3: the font has no glyph"),
        ({"answer": "no", "distractors": "眠い"}, "distractors: .* need 2 distractors, but have 1"),
        ({"answer": "no", "distractors": "x-x-x|眠い"}, "distractors: .* need 2 distractors, but have 1"),
        ({"answer": "no", "distractors": "a|b|c|d"}, "distractors: .* need 2 distractors, but have 3"),
        ({"answer": "no", "distractors": "庭で|机。"}, "distractors: the distractor of unit 2"),
    ],
)
def test_invalid_cell_is_an_error_with_its_row_and_column(tmp_path, cells, message):
    with pytest.raises(YomiatoError, match=f"row 2, column {message}"):
        prepare_build(write_row(tmp_path, question="何？", **cells))


@pytest.mark.parametrize("column", ["question31", "質問３１", "Choices 100", "answer0"])
def test_question_number_out_of_range_is_an_error(tmp_path, column):
    with pytest.raises(YomiatoError, match=f"column {column}: questions are numbered from 1 to 30"):
        prepare_build(write_row(tmp_path, **{column: "何？"}))
