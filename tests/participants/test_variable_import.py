import pandas as pd
import pytest

from tests.support.scripted_forms import dump_directory
from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.core.errors import YomiatoError
from yomiato.participants.profile import build_profile_table
from yomiato.participants.variable_import import import_variables
from yomiato.participants.variables import read_participant_variables
from yomiato.simulation.assessments import simulate_assessments
from yomiato.simulation.sessions import simulate_participants


def test_import_variables_stores_only_the_named_columns_and_enrols_new_ids(enrolled_study, write_sheet, cli):
    path = write_sheet(
        "参加者,氏名,Group,toeic\n7,山田,Ｌ２,６５０\np02,佐藤,L1,\nP03,鈴木,L2,800\n", "cp932"
    )
    command = ["participants", "import-variables", enrolled_study.directory, path]
    assert "氏名, Group, toeic" in cli(*command, status=1).output
    cli(*command, "--column", "group", "--column", "toeic")
    assert {
        name: read_participant_variables(enrolled_study, name) for name in ["007", "P02", "P03", "P04"]
    } == {
        "007": {"group": "L2", "toeic": 650},
        "P02": {"group": "L1"},
        "P03": {"group": "L2", "toeic": 800},
        "P04": {},
    }
    assert "山田" not in dump_directory(enrolled_study.directory)
    assert "toeic" in cli("participants", "list", enrolled_study.directory).output


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("participant,group\nP05,a\n007,b\n", "group", "row 3, column group.*--replace"),
        ("participant,group\nP05,a\np5,b\n", "group", "row 3.*earlier row"),
        ("participant,group\nP05,a\n山田1,b\n", "group", "row 3.*cannot be a participant's id"),
        ("participant,score\nP05,1\nTotal,1\n", "score", "row 3.*row of totals"),
        ("participant,list\nP05,1\n", "list", "built-in column"),
        ("participant,group\nP05,a\n", "grup", 'no column "grup"'),
    ],
)
def test_import_variables_stores_nothing_from_an_invalid_sheet(
    enrolled_study, write_sheet, text, column, message
):
    import_variables(enrolled_study, write_sheet("participant,group\n007,a\n"), ["group"])
    before = dump_directory(enrolled_study.directory)
    with pytest.raises(YomiatoError, match=message):
        import_variables(enrolled_study, write_sheet(text), [column])
    assert dump_directory(enrolled_study.directory) == before


def test_import_variables_replaces_on_request_and_mixes_types_as_text(enrolled_study, write_sheet):
    for _ in range(2):
        import_variables(enrolled_study, write_sheet("participant,group\n007,1\nP02,2\n"), ["group"])
    import_variables(enrolled_study, write_sheet("participant,group\nP02,control\n"), ["group"], replace=True)
    assert build_profile_table(enrolled_study)["group"].tolist() == ["1", "control"]


def test_analyze_fits_a_variable_and_omits_prefectures(tmp_path, write_sheet, cli):
    settings = '[[models]]\nname = "m"\ntable = "self-paced"\nformula = "reading_ms ~ score + (1 | item)"'
    study = write_test_study(tmp_path / "study", settings=settings)
    simulate_assessments(study, simulate_participants(study, 2, ["self-paced"]))
    import_variables(study, write_sheet("participant,score\nsim001,10\nsim002,30\n"), ["score"])
    analyze(study)
    times = pd.read_parquet(study.results_directory / "self-paced.parquet")
    assert times.groupby("participant")["score"].mean().tolist() == [10, 30]
    assert "score" in pd.read_parquet(study.results_directory / "models.parquet")["term"].tolist()
    assert not any(b"prefecture" in path.read_bytes() for path in study.results_directory.glob("[!.]*.*"))
    cli("participants", "profiles", study.directory)
    assert "father_prefecture" in pd.read_csv(study.private_directory / "tables" / "profiles.csv")
