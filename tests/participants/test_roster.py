import pytest

from tests.support.scripted_forms import run_self_paced_session
from tests.support.study_factory import write_test_study
from yomiato.core.errors import YomiatoError
from yomiato.participants.profile import build_participant_table, build_profile_table
from yomiato.participants.roster import enrol_participant, parse_participant_id, record_consent


def test_exclusion_frees_a_list_for_the_next_session(tmp_path, cli):
    study = write_test_study(tmp_path)
    assert [run_self_paced_session(study, name).plan.list for name in ["P1", "P2"]] == [1, 2]
    cli("participants", "exclude", tmp_path, "--participant", "P2")
    assert [run_self_paced_session(study, name).plan.list for name in ["P3", "P4"]] == [2, 1]
    record_consent(study, "P5")
    table = build_participant_table(study)
    assert table["list"].fillna(0).tolist() == [1, 2, 2, 1, 0]
    assert table["excluded"].tolist() == [False, True, False, False, False]
    cli("participants", "exclude", tmp_path, "--participant", "P2", "--undo")
    assert cli("participants", "list", tmp_path).output.splitlines()[2].split() == ["P2", "no", "no", "2"]
    assert list(build_profile_table(study)) == ["participant", "simulated", "excluded"]


def test_record_consent_is_idempotent(tmp_path, cli):
    study = write_test_study(tmp_path)
    assert not enrol_participant(study, "007").consented
    for _ in range(2):
        cli("participants", "consent", tmp_path, "--participant", "００７")
    assert enrol_participant(study, "007").consented
    assert (study.data_directory / "007" / "participant.jsonl").read_text().count('"consent"') == 1


def test_unknown_and_similar_ids_are_rejected_without_enrolment(tmp_path, cli):
    study = write_test_study(tmp_path)
    enrol_participant(study, "007")
    assert (
        "Did you mean 007?" in cli("participants", "exclude", tmp_path, "--participant", "7", status=1).output
    )
    assert (
        "not on the roster" in cli("participants", "erase", tmp_path, "--participant", "8", status=1).output
    )
    with pytest.raises(YomiatoError, match="too similar") as error:
        enrol_participant(study, "7")
    assert error.value.code == "similar-participant-id"
    assert [path.name for path in study.data_directory.iterdir()] == ["007"]


@pytest.mark.parametrize("raw_id", ["", "..", "a/b", "山田", "nul", "x" * 33])
def test_parse_participant_id_rejects_unportable_directory_names(raw_id):
    with pytest.raises(YomiatoError, match="cannot be a participant"):
        parse_participant_id(raw_id)
