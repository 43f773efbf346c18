import pytest

from tests.support.scripted_forms import dump_directory
from yomiato.core.errors import YomiatoError
from yomiato.participants.roster import list_participant_ids, set_excluded
from yomiato.participants.writing_import import import_writings
from yomiato.participants.writings import read_all_writings
from yomiato.summaries.scoring.variation import TEXT_KEY_COLUMNS, measure_variation
from yomiato.summaries.sheets import read_text_table


def test_import_writings_flags_texts_for_measure_variation(enrolled_study, write_sheet, cli):
    texts = ["あ" * 49, "い" * 50, "う" * 100, "え" * 101, "お" * 60, "お" * 30 + " " + "お" * 30, ""]
    rows = "".join(f"w{n},A,{text}\n" for n, text in enumerate(texts))
    path = write_sheet(
        f"participant,document,text\n{rows}7,B,{'お' * 60}\n7,B,{'お' * 60}\nP02,B,{'か' * 60}\n"
    )
    with pytest.raises(YomiatoError, match=r"row 2, column participant.*--outsiders"):
        import_writings(enrolled_study, path)
    set_excluded(enrolled_study, "P02")
    assert (
        "3 duplicate"
        in cli("participants", "import-writings", enrolled_study.directory, path, "--outsiders").output
    )
    assert import_writings(enrolled_study, path) == 0
    table = read_all_writings(enrolled_study)
    assert list(table)[:5] == ["task", "document", "participant", "round", "text"]
    assert table["flags"].fillna("").tolist() == [
        *["too_short", "", "", "too_long", "duplicate", "duplicate", "empty"],
        *["", "duplicate", "excluded"],
    ]
    assert table["round"].tolist()[-3:] == [1, 2, 1]
    assert list_participant_ids(enrolled_study) == ["007", "P02"]
    assert "おお" not in dump_directory(enrolled_study.data_directory)
    cli("participants", "writings", enrolled_study.directory, "--unflagged")
    texts = read_text_table(
        enrolled_study.private_directory / "tables" / "writings.csv",
        TEXT_KEY_COLUMNS,
        ["round"],
        numbers=["round"],
    )
    assert measure_variation(texts).pairs[["participant_1", "participant_2"]].to_numpy().tolist() == [
        ["w1", "w2"]
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007,A,1,x\n7,A,1,y", "row 3, column round"),
        ("007,A,0,x", "row 2, column round"),
        ("007,,1,x", "row 2, column document"),
        ("../x,A,1,x", "row 2, column participant"),
        ("w1,A,1,x\nW01,A,1,y", "row 3, column participant.*too similar"),
        ("P02,A,1,other", "row 2.*--replace"),
    ],
)
def test_import_writings_stores_nothing_from_an_invalid_sheet(enrolled_study, write_sheet, rows, message):
    import_writings(enrolled_study, write_sheet("participant,document,text\nP02,A,first\n"))
    with pytest.raises(YomiatoError, match=message):
        import_writings(
            enrolled_study, write_sheet(f"participant,document,round,text\n{rows}\n"), allow_unenrolled=True
        )
    assert read_all_writings(enrolled_study)["text"].tolist() == ["first"]


def test_import_writings_matches_task_case_and_applies_its_limits(enrolled_study, write_sheet):
    import_writings(
        enrolled_study, write_sheet("task,participant,document,text\nSUMMARY,007,A,短い\ngloss,007,A,短い\n")
    )
    import_writings(
        enrolled_study,
        write_sheet("task,participant,document,text\ngloss,P02,A,長い文\n"),
        character_limits=(1, 2),
    )
    actual = read_all_writings(enrolled_study)[["task", "flags"]].fillna("").to_numpy().tolist()
    assert actual == [["gloss", ""], ["gloss", "too_long"], ["summary", "too_short"]]
