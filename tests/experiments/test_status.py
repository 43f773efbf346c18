import pytest

from tests.support.fake_devices import FakeDisplay, press_once, run_fake_session
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato.core.errors import YomiatoError
from yomiato.hardware.protocols import SessionStoppedError
from yomiato.participants.assessment_record import open_public_journal
from yomiato.participants.roster import enrol_participant
from yomiato.study.session_record import get_journal_path


@pytest.fixture
def study(tmp_path):
    return write_test_study(tmp_path / "study")


def test_status_lists_finished_tasks(study, cli):
    with open_public_journal(study, enrol_participant(study, "P1")) as journal:
        journal.append("imported", task="vocabulary", values={})
    assert cli("status", study.directory).output.split()[-5:] == ["P1", "-", "-", "-", "vocabulary"]


def test_status_lists_finished_stopped_unfetched_and_damaged_sessions(study, cli):
    assert "No participants" in cli("status", study.directory).output
    run_fake_session(study)
    display = FakeDisplay(press_once("escape", lambda display: len(display.presented_screens) == 3))
    with pytest.raises(SessionStoppedError):
        run_fake_session(study, display, participant="P2")
    with pytest.raises(YomiatoError):
        run_fake_session(study, host=FakeHost(transfer_failures=["error"]))
    run_fake_session(study, participant="P3")
    path = get_journal_path(study, "P3", "self-paced")
    path.write_bytes(b"x" + path.read_bytes())
    lines = cli("status", study.directory, status=1).output.splitlines()
    assert "still on the tracker" in lines[1] and "finished (list 1" in lines[1]
    assert "stopped at trial 3 of 4 (list 2" in lines[2] and "damaged" in lines[3]
    assert lines[4] == "self-paced: 1 finished and not excluded (list 1: 1)" and "line 1" in lines[5]
