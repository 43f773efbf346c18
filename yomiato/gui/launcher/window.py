"""The launcher's window. Each job is a yomiato command in a separate process."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import override

from yomiato.core.errors import YomiatoError
from yomiato.core.qt import QtCore, QtGui, QtWidgets, create_label, get_application, show_warning
from yomiato.experiments.session.assistant_messages import LANGUAGE_VARIABLE, get_explanation
from yomiato.experiments.status import ParticipantStatus, SessionProgress, read_participant_statuses
from yomiato.gui.launcher.messages import LANGUAGE_NAMES, LAUNCHER_MESSAGES
from yomiato.gui.launcher.participant_table import ParticipantTable
from yomiato.gui.launcher.summary_loader import SummaryLoader
from yomiato.participants.roster import parse_participant_id, record_consent
from yomiato.study.paradigms import DEFAULT_METHOD, METHODS, PARADIGMS
from yomiato.study.study import Study, load_study

RUN_LABEL_KEYS = {None: "run", "stopped": "resume", "unfetched": "fetch"}
"""The run button's message for each session state in which it is enabled. None means no session."""


def suggest_next_id(participant_ids: Iterable[str]) -> str:
    """Return the id with the highest number, incremented with the same prefix and width."""
    matches = [match for name in participant_ids if (match := re.fullmatch(r"(.*?)(\d+)", name))]
    if not matches:
        return "P001"
    prefix, digits = max(matches, key=lambda match: int(match[2])).groups()
    return f"{prefix}{int(digits) + 1:0{len(digits)}}"


class LauncherWindow(QtWidgets.QWidget):
    """Lists each participant's progress, and starts sessions, assessments, rehearsals and diagnostics."""

    def __init__(self, study_directory: Path | None = None) -> None:
        get_application()
        super().__init__()
        self.study: Study | None = None
        self.statuses: dict[str, ParticipantStatus] = {}
        self._status_key: str | None = "no_study"
        self._create_widgets()
        self._build_layout()
        self.summary_loader = SummaryLoader(self)
        self.summary_loader.changed.connect(self._show_table)
        self.process = QtCore.QProcess(self)
        self.process.setProcessChannelMode(QtCore.QProcess.ProcessChannelMode.MergedChannels)
        self.process.readyRead.connect(self._read_output)
        self.process.finished.connect(self._on_process_finished)
        self.process.errorOccurred.connect(self._on_process_error)
        self.language_box.currentIndexChanged.connect(self.refresh_view)
        self.id_edit.textChanged.connect(self._on_id_changed)
        for button in self.method_buttons.values():
            button.toggled.connect(self._update_controls)
            button.toggled.connect(self._show_table)
        self.table.cellClicked.connect(lambda row, _: self.id_edit.setText(list(self.statuses)[row]))
        self.refresh_view()
        if study_directory:
            self._call_handler(partial(self.open_study, study_directory))

    def _create_widgets(self) -> None:
        self.language_box = QtWidgets.QComboBox()
        for code, name in LANGUAGE_NAMES.items():
            self.language_box.addItem(name, code)
        self.directory_label, self.status_label = create_label(wrap=True), create_label(wrap=True)
        self.table = ParticipantTable()
        self.id_label, self.id_edit = create_label(), QtWidgets.QLineEdit()
        self.consent_checkbox, self.watch_checkbox = QtWidgets.QCheckBox(), QtWidgets.QCheckBox()
        self.method_buttons = {method: QtWidgets.QRadioButton() for method in METHODS}
        self.method_buttons[DEFAULT_METHOD].setChecked(True)
        self.buttons = {
            "open": self._create_button(self._choose_study),
            "new": self._create_button(self._fill_next_id),
            "run": self._create_button(self._start_session),
            "assess": self._create_button(self._start_assessment),
            "rehearse": self._create_button(self._start_rehearsal),
            "doctor": self._create_button(self._start_diagnostics),
        }
        self.output = QtWidgets.QPlainTextEdit(readOnly=True)

    def _create_button(self, handler: Callable[[], None]) -> QtWidgets.QPushButton:
        button = QtWidgets.QPushButton()
        # The participant's space bar must not press a button when the session's window closes.
        button.setFocusPolicy(QtCore.Qt.FocusPolicy.NoFocus)
        button.clicked.connect(lambda: self._call_handler(handler))
        return button

    def _build_layout(self) -> None:
        buttons = self.buttons
        rows = [
            [buttons["open"], self.directory_label, self.language_box],
            [self.table],
            [self.id_label, self.id_edit, buttons["new"], self.consent_checkbox],
            [*self.method_buttons.values(), self.watch_checkbox],
            [buttons[name] for name in ["run", "assess", "rehearse", "doctor"]],
            [self.status_label],
            [self.output],
        ]
        column = QtWidgets.QVBoxLayout(self)
        for widgets in rows:
            row = QtWidgets.QHBoxLayout()
            for widget in widgets:
                row.addWidget(widget, stretch=widget is self.directory_label)
            column.addLayout(row, stretch={self.table: 2, self.output: 1}.get(widgets[0], 0))
        self.resize(1150, 640)

    @property
    def messages(self) -> Mapping[str, str]:
        """The message templates and the methods' labels, in the selected language."""
        language = self.language_box.currentData()
        method_labels = {method: paradigm.labels[language] for method, paradigm in PARADIGMS.items()}
        return {**LAUNCHER_MESSAGES.get_templates(language), **method_labels}

    @property
    def selected_method(self) -> str:
        """The method whose radio button is checked."""
        return next(method for method, button in self.method_buttons.items() if button.isChecked())

    @property
    def is_busy(self) -> bool:
        """Whether a job is running."""
        return self._status_key == "running"

    @property
    def selected_status(self) -> ParticipantStatus | None:
        """The status of the participant whose id is entered, or None if they are new."""
        return self.statuses.get(unicodedata.normalize("NFKC", self.id_edit.text()).strip())

    @property
    def selected_session(self) -> SessionProgress | None:
        """The selected participant's progress with the selected method, or None if they have not started."""
        return self.selected_status.sessions.get(self.selected_method) if self.selected_status else None

    def open_study(self, directory: Path) -> None:
        """Load a study, and select its language and, if all its sessions used one method, that method."""
        self.study, self._status_key = load_study(directory.resolve()), None
        self.summary_loader.stop_process()
        self.summary_loader.summaries.clear()
        self.id_edit.clear()
        self.language_box.setCurrentIndex(self.language_box.findData(self.study.settings.language))
        self.refresh_view()
        used_methods = {method for status in self.statuses.values() for method in status.sessions}
        if len(used_methods) == 1:
            self.method_buttons[used_methods.pop()].setChecked(True)

    def refresh_view(self) -> None:
        """Read the participants' progress again, and set every label in the selected language."""
        messages, study = self.messages, self.study
        statuses = read_participant_statuses(study) if study else []
        self.statuses = {status.participant.id: status for status in statuses}
        self.setWindowTitle(f"yomiato {study.settings.title if study else ''}".strip())
        self.directory_label.setText(str(study.directory) if study else "")
        widgets = {
            "participant": self.id_label,
            "consented": self.consent_checkbox,
            "watch": self.watch_checkbox,
        }
        for key, widget in (widgets | self.method_buttons | self.buttons).items():
            widget.setText(messages[key])
        if study and not self.is_busy:
            self.summary_loader.request_summaries(study, statuses)
        self._show_table()
        self._update_controls()

    def _show_table(self) -> None:
        statuses = list(self.statuses.values())
        self.table.show_rows(statuses, self.summary_loader.summaries, self.selected_method, self.messages)

    def _on_id_changed(self) -> None:
        status = self.selected_status
        # One participant's consent must not carry over to the next.
        self.consent_checkbox.setChecked(bool(status and status.participant.consented))
        self.table.clearSelection()
        if status:
            self.table.selectRow(list(self.statuses).index(status.participant.id))
        self._update_controls()

    def _update_controls(self) -> None:
        """Enable only the controls that apply in the current state."""
        status, session = self.selected_status, self.selected_session
        state = session.state if session else None
        is_ready = bool(self.study) and not self.is_busy
        has_id = is_ready and bool(self.id_edit.text().strip())
        is_enabled = {"open": not self.is_busy, "assess": has_id, "run": has_id and state in RUN_LABEL_KEYS}
        for name, button in self.buttons.items():
            button.setEnabled(is_enabled.get(name, is_ready))
        for widget in [self.id_edit, self.table, self.language_box, *self.method_buttons.values()]:
            widget.setEnabled(not self.is_busy)
        self.buttons["run"].setText(self.messages[RUN_LABEL_KEYS.get(state, "run")])
        self.consent_checkbox.setEnabled(has_id and not (status and status.participant.consented))
        self.watch_checkbox.setEnabled(is_ready and PARADIGMS[self.selected_method].records_gaze)
        self.status_label.setText(self.messages[self._status_key] if self._status_key else "")

    def _call_handler(self, handler: Callable[[], None]) -> None:
        """Call `handler`, and show an error that the user can correct in a message box."""
        try:
            handler()
        except (YomiatoError, OSError) as error:
            code = error.code if isinstance(error, YomiatoError) else "error"
            explanation = get_explanation(code, self.language_box.currentData())
            show_warning(self, "\n\n".join(filter(None, [explanation, str(error)])))

    def _choose_study(self) -> None:
        if directory := QtWidgets.QFileDialog.getExistingDirectory(self, self.messages["open"]):
            self.open_study(Path(directory))

    def _fill_next_id(self) -> None:
        self.refresh_view()
        self.id_edit.setText(suggest_next_id(self.statuses))

    def _start_session(self) -> None:
        self.refresh_view()
        status, session = self.selected_status, self.selected_session
        participant_id = parse_participant_id(self.id_edit.text())
        if status and status.sessions and not (session and session.state == "unfetched"):
            question = self.messages["confirm_resume" if session else "confirm_known"]
            if not self.confirm_identity(
                question.format(participant=participant_id, date=session and session.date)
            ):
                return
        self.start_job("run", "--participant", self._submit_participant(), *self._get_method_options())

    def _start_assessment(self) -> None:
        self.start_job("assess", "--participant", self._submit_participant())

    def _start_rehearsal(self) -> None:
        self.start_job("run", "--rehearse", *self._get_method_options())

    def _start_diagnostics(self) -> None:
        self.start_job("doctor", "--method", self.selected_method)

    def confirm_identity(self, question: str) -> bool:
        """Ask `question`, and return whether the assistant confirms that this is the same participant."""
        box = QtWidgets.QMessageBox(QtWidgets.QMessageBox.Icon.Question, "yomiato", question, parent=self)
        accept_button = box.addButton(self.messages["same"], box.ButtonRole.AcceptRole)
        box.setDefaultButton(box.addButton(self.messages["cancel"], box.ButtonRole.RejectRole))
        box.exec()
        return box.clickedButton() == accept_button

    def _submit_participant(self) -> str:
        """Return the entered id, after recording consent if its box is checked."""
        participant_id = parse_participant_id(self.id_edit.text())
        if self.study and self.consent_checkbox.isChecked():
            record_consent(self.study, participant_id)
        return participant_id

    def _get_method_options(self) -> list[str]:
        options = ["--method", self.selected_method]
        if self.watch_checkbox.isChecked() and PARADIGMS[self.selected_method].records_gaze:
            options.append("--watch")
        return options

    def start_job(self, command: str, *options: str) -> None:
        """Disable the controls, and run `command` on the open study."""
        assert self.study
        self._status_key = "running"
        self.summary_loader.stop_process()
        self.output.clear()
        self._update_controls()
        self.launch_process([command, str(self.study.directory), *options])

    def launch_process(self, arguments: list[str]) -> None:
        """Start yomiato with `arguments` in a child process."""
        environment = QtCore.QProcessEnvironment.systemEnvironment()
        environment.insert(LANGUAGE_VARIABLE, self.language_box.currentData())
        self.process.setProcessEnvironment(environment)
        self.process.start(sys.executable, ["-P", "-u", "-X", "utf8", "-m", "yomiato", *arguments])

    def _read_output(self) -> None:
        while self.process.canReadLine():
            self.output.appendPlainText(bytes(self.process.readLine()).decode(errors="replace").rstrip())

    def _on_process_finished(self, exit_code: int, exit_status: QtCore.QProcess.ExitStatus) -> None:
        self._finish_job(
            has_succeeded=exit_code == 0 and exit_status == QtCore.QProcess.ExitStatus.NormalExit
        )

    def _on_process_error(self, error: QtCore.QProcess.ProcessError) -> None:
        if error == QtCore.QProcess.ProcessError.FailedToStart:
            self.output.appendPlainText(f"{sys.executable}: {self.process.errorString()}")
            self._finish_job(has_succeeded=False)

    def _finish_job(self, has_succeeded: bool) -> None:
        self._status_key = "succeeded" if has_succeeded else "failed"
        self._call_handler(self.refresh_view)
        if self.selected_status:
            self.table.scrollToItem(
                self.table.item(list(self.statuses).index(self.selected_status.participant.id), 0)
            )

    @override
    def closeEvent(self, event: QtGui.QCloseEvent) -> None:
        # Closing the window would kill the running session.
        event.setAccepted(not self.is_busy)
        self.summary_loader.stop_process()


def open_launcher(study_directory: Path | None) -> None:
    """Open the launcher, and block until it is closed."""
    window = LauncherWindow(study_directory)
    window.show()
    get_application().exec()


def main() -> None:
    """Open the launcher after a double click, or for a study directory that is dropped on the program."""
    open_launcher(Path(sys.argv[1]) if sys.argv[1:] else None)
