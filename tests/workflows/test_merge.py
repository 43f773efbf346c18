import shutil

import pandas as pd
import pytest

from tests.support.fake_devices import FakeDisplay, press_once, run_fake_session
from tests.support.fake_pylink import FakeHost
from tests.support.kill_points import read_visible_files
from tests.support.study_factory import ITEMS, write_test_study
from yomiato import YomiatoError, load_study
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.hardware.protocols import SessionStoppedError
from yomiato.participants.roster import read_participant, record_consent, set_excluded
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.session_record import read_plans, read_sessions
from yomiato.workflows.erase_participant import apply_erasure, plan_erasure
from yomiato.workflows.merge import merge_studies


@pytest.fixture
def study(tmp_path):
    run_fake_session(study := write_test_study(tmp_path / "a"), participant="P1")
    return study


@pytest.fixture
def other(study, tmp_path):
    return load_study(shutil.copytree(study.directory, tmp_path / "b"))


def list_sessions(study):
    return [
        (session.plan.participant, session.plan.method) for session in load_study_sessions(study).sessions
    ]


def write_edits(study, *rows):
    study.edits_directory.mkdir(exist_ok=True)
    lines = ["version,participant,screen,action,start_ms,x,y,line", *(f"1,{row}" for row in rows)]
    (study.edits_directory / "review.csv").write_text("\n".join(lines))


def test_merge_adds_participants_and_builds_once(study, other, cli, monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "booth-b")
    run_fake_session(write_test_study(other.directory, ITEMS.replace("今朝", "今晩")), participant="P2")
    other_files = read_visible_files(other.directory)
    assert "New participants: P2\nNew builds" in cli("merge", study.directory, other.directory).output
    assert list_sessions(study) == [("P1", "self-paced"), ("P2", "self-paced")]
    assert cli("merge", study.directory, other.directory).output == "Nothing is new.\n"
    assert read_visible_files(other.directory) == other_files
    assert "booth-b: 1" in cli("status", study.directory).output


@pytest.mark.parametrize("other_id", ["P2", "p02"])
def test_merge_refuses_a_colliding_id_until_it_is_renamed(study, other, other_id):
    run_fake_session(study, participant="P2")
    run_fake_session(other, participant="A1")
    run_fake_session(other, host=FakeHost(), participant=other_id)
    write_edits(other, f"{other_id},f1_p1,checked,,,,")
    before = read_visible_files(study.directory)
    with pytest.raises(YomiatoError, match=f"--rename {other_id} NEW_ID"):
        merge_studies(study, other)
    assert read_visible_files(study.directory) == before
    assert merge_studies(study, other, renames={other_id: "P9"}).new_ids == ["A1", "P9"]
    assert ("P9", "eye") in list_sessions(study)
    assert pd.read_csv(study.edits_directory / "review.csv")["participant"].tolist() == ["P9"]
    result = merge_studies(study, other)
    assert not (result.new_ids or result.updated_ids or result.edit_count)


def test_merge_joins_one_participant_who_was_enrolled_twice(study, other):
    run_fake_session(study, participant="P2")
    run_fake_session(other, host=FakeHost(), participant="P2")
    assert merge_studies(study, other, same_ids=["P2"]).updated_ids == ["P2"]
    assert list_sessions(study)[1:] == [("P2", "eye"), ("P2", "self-paced")]


def test_merge_refuses_one_session_that_was_run_twice(study, other):
    for copy in [study, other]:
        run_fake_session(copy, participant="P2")
    with pytest.raises(YomiatoError, match=r"journal.jsonl: differs"):
        merge_studies(study, other, same_ids=["P2"])


def test_merge_brings_the_rest_of_a_resumed_session(study, other):
    with pytest.raises(SessionStoppedError):
        display = FakeDisplay(press_once("escape", lambda display: len(display.presented_screens) == 3))
        run_fake_session(other, display, participant="P2")
    merge_studies(study, other)
    run_fake_session(other, participant="P2")
    assert merge_studies(study, other).updated_ids == ["P2"]
    assert all(session.is_finished for session in read_sessions(study))


def test_merge_keeps_both_copies_roster_entries_and_the_later_decision(study, other):
    set_excluded(other, "P1")
    record_consent(study, "P1")
    merge_studies(study, other)
    participant = read_participant(study, "P1")
    assert participant.excluded and participant.consented
    set_excluded(study, "P1", False)
    for first, second in [(study, other), (other, study)]:
        merge_studies(first, second)
        assert not read_participant(first, "P1").excluded and list_sessions(first)
    assert read_visible_files(study.data_directory) == read_visible_files(other.data_directory)


def test_merge_keeps_the_studys_edit_and_does_not_restore_an_undone_one(study, other):
    write_edits(study, "P1,f1_p1,move,100,1,1,1")
    write_edits(other, "P1,f1_p1,move,100,1,1,2", "P1,f1_p1,discard,400,1,1,")
    result = merge_studies(study, other)
    assert result.edit_count == 1 and [problem.code for problem in result.problems] == ["edit-conflict"]
    assert pd.read_csv(study.edits_directory / "review.csv")["line"].fillna(0).tolist() == [1, 0]
    write_edits(study)
    assert merge_studies(study, other).edit_count == 0


def test_merge_does_not_bring_back_an_erased_participant(study, other):
    apply_erasure(plan_erasure(study, "P1"))
    for first, second in [(study, other), (other, study)]:
        assert [problem.code for problem in merge_studies(first, second).problems] == ["erased-participant"]
    assert not (study.data_directory / "P1").exists()


def test_merge_rejects_damaged_simulated_or_identical_studies(study, other, tmp_path):
    simulate_participants(simulated := write_test_study(tmp_path / "c"), 1, ["self-paced"])
    (other.data_directory / "P1" / "self-paced" / "journal.jsonl").unlink()
    for source, message in [
        (other, "missing or empty"),
        (simulated, "never pooled"),
        (study, "study itself"),
    ]:
        with pytest.raises(YomiatoError, match=message):
            merge_studies(study, source)


def test_merge_rejects_a_study_with_other_texts(study, tmp_path):
    run_fake_session(
        other := write_test_study(tmp_path / "c", "item,text\n1,川の魚は静かに泳ぐ。"), participant="P2"
    )
    with pytest.raises(YomiatoError, match="another study"):
        merge_studies(study, other)


def test_merge_of_two_booths_has_balanced_lists(tmp_path):
    booths = [write_test_study(tmp_path / str(number), lab=f"booth = {number}") for number in (1, 2)]
    for booth in booths:
        run_fake_session(booth, participant=f"P{booth.lab.booth}")
    merge_studies(*booths)
    assert sorted(plan.list for plan in read_plans(booths[0])) == [1, 2]
