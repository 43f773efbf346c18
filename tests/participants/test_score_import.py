import pytest

from tests.support.scripted_forms import dump_directory, run_scripted_assessment, write_item_files
from yomiato.core.errors import YomiatoError
from yomiato.participants.profile import build_participant_table
from yomiato.participants.score_import import import_scores


def test_import_scores_parses_japanese_headers_and_values(enrolled_study, write_sheet, cli):
    text = "採点結果\n\n参加者,氏名,年齢,学歴,リーディングスパン,語彙数,百羅漢\n"
    text += '7,山田,23,大学院,３．５,"42,000",0\np02,,25～29歳,,,,88\n'
    cli("participants", "import-scores", enrolled_study.directory, write_sheet(text, "cp932"))
    table = build_participant_table(enrolled_study).set_index("participant")
    names = ["age_band", "education", "reading_span", "vocabulary_size", "kanji_reading"]
    assert table.loc["007", names].tolist() == ["20-24", "graduate school", 3.5, 42000, 0]
    assert table.loc["P02", names].dropna().tolist() == ["25-29", 88]
    assert "山田" not in dump_directory(enrolled_study.directory)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("P03,3,50,", "row 3, column participant.*not on the roster"),
        ("7,3,50,", "row 3, column participant.*earlier row"),
        ("P02,5.5,50,", "row 3, column reading_span.*0 to 5"),
        ("P02,3.2,50,", "steps of 0.5"),
        ("P02,3,101,", "row 3, column kanji_reading"),
        ("P02,3,-1,", "row 3, column kanji_reading"),
        ("P02,3,many,", "not a number"),
        ("P02,3,50,unknown", "row 3, column sex"),
    ],
)
def test_import_scores_stores_nothing_from_an_invalid_sheet(enrolled_study, write_sheet, row, message):
    with pytest.raises(YomiatoError, match=message):
        import_scores(
            enrolled_study, write_sheet(f"participant,reading_span,kanji_reading,sex\n007,2,10,f\n{row}\n")
        )
    assert build_participant_table(enrolled_study)["reading_span"].isna().all()


def test_import_scores_replaces_an_entire_test_only_on_request(enrolled_study, write_sheet):
    run_scripted_assessment(write_item_files(enrolled_study), "007")
    path = write_sheet("participant,reading_span\n007,2\nP02,4\n")
    with pytest.raises(YomiatoError, match=r"row 2.*--replace"):
        import_scores(enrolled_study, path)
    import_scores(enrolled_study, path, replace=True)
    import_scores(enrolled_study, path)
    assert "reading_span" not in run_scripted_assessment(enrolled_study, "P02").result.finished_tasks
    table = build_participant_table(enrolled_study)
    assert table["reading_span"].tolist() == [2, 4]
    assert table["reading_span_words"].isna().all()


@pytest.mark.parametrize("age", ["21", "21.0", "２１歳", "24.9"])
def test_import_scores_converts_an_age_to_its_band(enrolled_study, write_sheet, age):
    scores = import_scores(enrolled_study, write_sheet(f"participant,age\n007,{age}\nP02,\n"))
    assert scores["age_band"].dropna().tolist() == ["20-24"]
