import os
import sys

import pytest

from tests.support.dependencies import require_dependency
from tests.support.fake_devices import FakeDisplay, press_once, run_fake_session
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato.core.errors import YomiatoError
from yomiato.gui.launcher.messages import LAUNCHER_MESSAGES
from yomiato.participants.roster import read_participant

require_dependency("pyqtgraph")
os.environ["QT_QPA_PLATFORM"] = "offscreen"

from yomiato.core.qt import QtWidgets  # noqa: E402
from yomiato.gui.launcher.participant_table import COLUMNS  # noqa: E402
from yomiato.gui.launcher.summary_loader import SummaryLoader  # noqa: E402
from yomiato.gui.launcher.window import LauncherWindow, suggest_next_id  # noqa: E402


class LauncherSpy(LauncherWindow):
    """Records a job's arguments and starts no process, so it cannot reach a tracker."""

    is_confirmed, question, arguments = True, None, None

    def launch_process(self, arguments):
        self.arguments = [arguments[0], *arguments[2:]]

    def confirm_identity(self, question):
        self.question = question
        return self.is_confirmed


@pytest.fixture(autouse=True)
def _disable_summaries(request, monkeypatch):
    """Only the tests of summaries pay for their process."""
    if "summar" not in request.node.name:
        monkeypatch.setattr(SummaryLoader, "request_summaries", lambda *_: None)


@pytest.fixture
def study(tmp_path):
    study = write_test_study(tmp_path / "実験")
    run_fake_session(study, participant="P001")
    with pytest.raises(YomiatoError):
        run_fake_session(
            study,
            FakeDisplay(press_once("escape", lambda display: len(display.presented_screens) == 2)),
            participant="P002",
        )
    return study


def get_cell_texts(launcher, columns=("participant", "consent", "eye", "self-paced")):
    table = launcher.table
    return [
        [table.item(row, COLUMNS.index(name)).text() for name in columns] for row in range(table.rowCount())
    ]


def get_message_texts(launcher):
    return [box.text() for box in launcher.findChildren(QtWidgets.QMessageBox)]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [([], "P001"), (["007", "009"], "010"), (["A9", "pilot"], "A10"), (["pilot"], "P001")],
)
def test_suggest_next_id_increments_the_highest_number(ids, expected):
    assert suggest_next_id(ids) == expected


def test_language_box_translates_the_table_and_buttons(study):
    assert LAUNCHER_MESSAGES.get_templates("ja").keys() == LAUNCHER_MESSAGES.get_templates("en").keys()
    launcher = LauncherSpy(study.directory)
    assert get_cell_texts(launcher) == [["P001", "", "", "完了"], ["P002", "", "", "中断（2 / 4）"]]
    launcher.language_box.setCurrentText("English")
    assert (
        get_cell_texts(launcher)[1][3] == "stopped at trial 2 of 4"
        and launcher.buttons["run"].text() == "Start"
    )


def test_summary_follows_session_and_never_runs_beside_it(study):
    launcher = LauncherSpy(study.directory)
    loader, columns = launcher.summary_loader, ["list", "accuracy", "quality"]
    assert get_cell_texts(launcher, columns)[0] == ["1", "", "計算中…"]
    launcher.buttons["new"].click()
    launcher.buttons["run"].click()
    assert loader.process.state() == loader.process.ProcessState.NotRunning
    display = FakeDisplay(lambda display, keys: "f" if display.step.name and "f" in keys else None)
    record = run_fake_session(study, display, participant="P003")
    launcher.process.finished.emit(0, launcher.process.ExitStatus.NormalExit)
    assert loader.process.waitForFinished(120_000)
    rows = get_cell_texts(launcher, columns)
    # P001 always answers yes, and P003 no. List 1's answers are yes, yes and no, and list 2's all no.
    assert rows[0] == ["1", "67%", "要確認：正答率 67%"]
    assert rows[2][:2] == {1: ["1", "33%"], 2: ["2", "100%"]}[record.plan.list]
    launcher.refresh_view()
    assert loader.process.state() == loader.process.ProcessState.NotRunning

    (study.data_directory / "P002/self-paced/journal.jsonl").write_text('damaged\n{"event": "run"}\n')
    launcher.refresh_view()
    assert loader.process.waitForFinished(120_000)
    first, damaged, last = get_cell_texts(launcher, columns)
    assert [first, last] == rows[::2] and "計算できません" in damaged[2]


def test_run_button_records_consent_for_a_new_participant(study):
    launcher = LauncherSpy(study.directory)
    assert not launcher.buttons["run"].isEnabled()
    launcher.buttons["new"].click()
    launcher.consent_checkbox.click()
    launcher.buttons["run"].click()
    assert (
        launcher.arguments == ["run", "--participant", "P003", "--method", "self-paced"]
        and not launcher.question
    )
    assert read_participant(study, "P003").consented
    assert not any(button.isEnabled() for button in launcher.buttons.values()) and not launcher.close()


def test_consent_does_not_carry_over_to_another_id(study):
    launcher = LauncherSpy(study.directory)
    launcher.id_edit.setText("P003")
    launcher.consent_checkbox.click()
    launcher.id_edit.setText("P004")
    launcher.buttons["assess"].click()
    assert launcher.arguments == ["assess", "--participant", "P004"] and not read_participant(study, "P004")


def test_run_button_requires_confirmation_for_a_known_id(study):
    launcher = LauncherSpy(study.directory)
    launcher.table.cellClicked.emit(0, 0)
    assert not launcher.buttons["run"].isEnabled()
    launcher.id_edit.setText("Ｐ００２")
    assert launcher.buttons["run"].text() == "続きから再開"
    launcher.is_confirmed = False
    launcher.buttons["run"].click()
    assert "P002" in launcher.question and not launcher.arguments
    launcher.is_confirmed = True
    launcher.buttons["run"].click()
    assert launcher.arguments[:3] == ["run", "--participant", "P002"]


def test_run_button_offers_to_fetch_a_pending_recording(study):
    with pytest.raises(YomiatoError):
        run_fake_session(study, host=FakeHost(transfer_failures=["error"]), participant="P001")
    launcher = LauncherSpy(study.directory)
    launcher.id_edit.setText("P001")
    assert launcher.buttons["run"].text() == "記録を回収"


def test_rehearse_button_enrols_no_participant(study):
    launcher = LauncherSpy(study.directory)
    launcher.id_edit.setText("P003")
    launcher.consent_checkbox.click()
    launcher.method_buttons["eye"].click()
    launcher.watch_checkbox.click()
    launcher.buttons["rehearse"].click()
    assert launcher.arguments == ["run", "--rehearse", "--method", "eye", "--watch"]
    assert not read_participant(study, "P003")


def test_errors_open_a_message_box(study, tmp_path):
    assert "no study.toml" in get_message_texts(LauncherSpy(tmp_path))[0]
    launcher = LauncherSpy(study.directory)
    launcher.id_edit.setText("山田")
    launcher.buttons["run"].click()
    assert "Never use a name" in get_message_texts(launcher)[0] and not launcher.arguments
    assert "氏名は使いません" in get_message_texts(launcher)[0]


def test_start_job_displays_output_and_failure(study):
    launcher = LauncherWindow(study.directory)
    launcher.id_edit.setText("p1")
    launcher.method_buttons["self-paced"].click()
    launcher.start_job("run", "--participant", "p1", "--method", "self-paced")
    assert launcher.process.waitForFinished(120_000)
    assert "実験" in launcher.output.toPlainText() and "too similar" in launcher.output.toPlainText()
    assert (
        launcher.status_label.text() == LAUNCHER_MESSAGES.get_templates("ja")["failed"]
        and launcher.buttons["doctor"].isEnabled()
    )


def test_start_job_reenables_controls_if_the_process_cannot_start(study, monkeypatch):
    launcher = LauncherWindow(study.directory)
    monkeypatch.setattr(sys, "executable", str(study.directory / "no-python"))
    launcher.buttons["rehearse"].click()
    launcher.process.waitForFinished()
    assert "no-python" in launcher.output.toPlainText() and not launcher.is_busy
