"""Present forms in a full-screen Qt window, in which a Japanese input method works."""

import html
import math
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import override

from yomiato.core.qt import QtCore, QtGui, QtWidgets, create_label, get_application
from yomiato.hardware.forms.protocols import DraftSaver, FieldValues, Form, FormResponse, FormStatus
from yomiato.hardware.forms.qt_fields import create_field_editor

Qt = QtCore.Qt

POLL_INTERVAL_MS = 100
DRAFT_INTERVAL_S = 1
CLOCK_SAVE_INTERVAL_S = 5
"""A form with a timeout saves a draft this often even if unchanged, to record the elapsed time."""
SUBMIT_DELAY_S = 0.4
"""A form cannot be submitted sooner, so that a double click never skips one."""
SUBMIT_DELAY_AFTER_TIMEOUT_S = 2
"""A participant keeps typing for a moment after a timeout."""
CHECKBOX_COLUMN_COUNT = 5


class QtFormPresenter(QtWidgets.QWidget):
    """A `FormPresenter` on the monitor `screen_index`.

    `messages` has next, no_answer, time_left, submit_again and stop, in the participant's language.
    """

    simulated = False

    def __init__(self, messages: Mapping[str, str], screen_index: int = 0) -> None:
        screens = get_application().screens()
        super().__init__()
        self.messages = messages
        self._screen_rect = screens[screen_index if screen_index < len(screens) else 0].geometry()
        self.form_widget: FormWidget | None = None
        self.earliest_submit_time = 0.0
        self.setWindowTitle("yomiato")
        self.em = em = max(min(self._screen_rect.height() // 40, self._screen_rect.width() // 60), 13)
        self.setStyleSheet(
            f"* {{ font-size: {em}px }} QCheckBox::indicator {{ width: {em}px; height: {em}px }}"
        )
        QtWidgets.QVBoxLayout(self)
        QtGui.QShortcut(QtGui.QKeySequence("Ctrl+Q"), self).activated.connect(self.close)

    def present_form(self, form: Form, draft: FormResponse, save_draft: DraftSaver) -> FormResponse | None:
        """Present `form` until it is submitted or times out. Return None if the window is closed."""
        if not self.isVisible():
            self.setGeometry(self._screen_rect)
            self.showFullScreen()
            self.activateWindow()
        if self.form_widget:
            self.form_widget.hide()
            self.form_widget.deleteLater()
        self.form_widget = FormWidget(self, form, draft)
        self.layout().addWidget(self.form_widget)
        self.earliest_submit_time = max(self.earliest_submit_time, time.monotonic() + SUBMIT_DELAY_S)
        response = self.form_widget.wait_for_response(save_draft)
        if response and response.timed_out:
            self.earliest_submit_time = time.monotonic() + SUBMIT_DELAY_AFTER_TIMEOUT_S
        return response

    @override
    def closeEvent(self, event: QtGui.QCloseEvent) -> None:
        if self.form_widget:
            self.form_widget.event_loop.quit()


class FormWidget(QtWidgets.QWidget):
    """The widgets and the event loop of one form."""

    def __init__(self, presenter: QtFormPresenter, form: Form, draft: FormResponse) -> None:
        super().__init__(presenter)
        self.presenter, self.form, self._messages, self._draft = presenter, form, presenter.messages, draft
        self.event_loop = QtCore.QEventLoop(self)
        self.editors = {
            field.name: create_field_editor(field, draft.values.get(field.name), self._messages["no_answer"])
            for field in form.fields
        }
        self.status_label, self.clock_label = create_label(wrap=True), create_label()
        self.submit_button = QtWidgets.QPushButton(self._messages["next"])
        self.submit_button.clicked.connect(self._submit_form)
        self._is_submitted = False
        self._last_submitted_values: FieldValues | None = None
        self._start_time = time.monotonic()
        self._build_layout()

    def wait_for_response(self, save_draft: DraftSaver) -> FormResponse | None:
        """Process events until the form is submitted, times out or is closed.

        `save_draft` is called in this loop and not in a slot, where Qt would discard an exception or abort on it.
        """
        if self.form.task == "writing":
            # Otherwise one round's text could be pasted into the next.
            get_application().clipboard().clear()
        self.show()
        next((editor.widget for editor in self.editors.values()), self).setFocus()
        saved_draft = self._read_response()
        timer = QtCore.QTimer(self)
        timer.timeout.connect(self.event_loop.quit)
        timer.start(POLL_INTERVAL_MS)
        try:
            while True:
                response = self._read_response()
                self._update_labels(response)
                timed_out = self.form.timeout_s is not None and response.seconds >= self.form.timeout_s
                if self._is_submitted or timed_out:
                    return replace(self._read_response(is_final=True), timed_out=not self._is_submitted)
                is_closed = not self.presenter.isVisible()
                if self.editors and (is_closed or self._is_draft_due(response, saved_draft)):
                    save_draft(saved_draft := response)
                if is_closed:
                    return None
                self.event_loop.exec()
        finally:
            timer.stop()

    def _is_draft_due(self, response: FormResponse, saved_draft: FormResponse) -> bool:
        elapsed_s = response.seconds - saved_draft.seconds
        if response.values != saved_draft.values:
            return elapsed_s >= DRAFT_INTERVAL_S
        return bool(self.form.timeout_s) and elapsed_s >= CLOCK_SAVE_INTERVAL_S

    def _read_response(self, *, is_final: bool = False) -> FormResponse:
        if is_final:
            # Text that the input method is still composing would be lost.
            QtGui.QGuiApplication.inputMethod().commit()
        values = {name: editor.get_value(is_final) for name, editor in self.editors.items()}
        return FormResponse(values, self._draft.seconds + time.monotonic() - self._start_time)

    def _validate_response(self, response: FormResponse) -> FormStatus:
        return self.form.validate(response.values) if self.form.validate else FormStatus("")

    def _update_labels(self, response: FormResponse) -> None:
        text, is_valid = self._validate_response(response)
        if not is_valid and response.values == self._last_submitted_values:
            text += f"　{self._messages['submit_again']}"
        self.status_label.setText(text)
        self.status_label.setStyleSheet("" if is_valid else "color: #d03020")
        if self.form.timeout_s:
            minutes, seconds = divmod(max(math.ceil(self.form.timeout_s - response.seconds), 0), 60)
            self.clock_label.setText(self._messages["time_left"].format(time=f"{minutes}:{seconds:02}"))

    def _submit_form(self) -> None:
        if time.monotonic() < self.presenter.earliest_submit_time:
            return
        response = self._read_response(is_final=True)
        is_repeated = response.values == self._last_submitted_values
        self._is_submitted = is_repeated or self._validate_response(response).is_valid
        self._last_submitted_values = response.values
        self.presenter.earliest_submit_time = time.monotonic() + SUBMIT_DELAY_S
        self.event_loop.quit()

    @override
    def keyPressEvent(self, event: QtGui.QKeyEvent) -> None:
        """Submit a form with no field or passage on Space or Enter. In other forms Enter moves to the next field."""
        if event.isAutoRepeat():
            return
        is_enter = event.key() in {Qt.Key.Key_Return, Qt.Key.Key_Enter}
        is_message = not (self.editors or self.form.passage)
        dismisses_message = is_message and (is_enter or event.key() == Qt.Key.Key_Space)
        if dismisses_message or (is_enter and self.focusWidget() is self.submit_button):
            self._submit_form()
        elif is_enter:
            self.focusNextChild()

    def _build_layout(self) -> None:
        form, em = self.form, self.presenter.em
        header, footer, layout = QtWidgets.QHBoxLayout(), QtWidgets.QHBoxLayout(), QtWidgets.QVBoxLayout(self)
        scroll_area = self._create_scroll_area(em)
        stop_label = create_label(self._messages["stop"])
        stop_label.setEnabled(False)
        header.addWidget(create_label(form.heading), 1)
        header.addWidget(stop_label)
        self.submit_button.setMinimumSize(7 * em, 2 * em)
        footer.setSpacing(em)
        for widget, stretch in [(self.status_label, 1), (self.clock_label, 0), (self.submit_button, 0)]:
            footer.addWidget(widget, stretch)
        margin = max((self.presenter.width() - 52 * em) // 2, em)
        layout.setContentsMargins(margin, em, margin, em)
        layout.addLayout(header)
        layout.addWidget(scroll_area, 3)
        if form.passage:
            # The fields are outside the scroll area, so they stay visible while a long passage scrolls.
            layout.addLayout(self._create_field_grid(em), len(form.fields))
        layout.addLayout(footer)
        layout.setSpacing(em // 2)

    def _create_scroll_area(self, em: int) -> QtWidgets.QScrollArea:
        form, body = self.form, QtWidgets.QWidget()
        column = QtWidgets.QVBoxLayout(body)
        column.setSpacing(em)
        if form.text:
            column.addWidget(create_label(form.text, wrap=True))
        if form.passage:
            passage_label = create_label(form.passage, wrap=True)
            passage_label.setFrameShape(QtWidgets.QFrame.Shape.Box)
            passage_label.setMargin(em // 2)
            column.addWidget(passage_label)
        if form.sentence:
            column.addWidget(_create_sentence_label(*form.sentence, em), 1)
        if not form.passage:
            column.addLayout(self._create_field_grid(em), sum(field.kind == "text" for field in form.fields))
        column.addStretch()
        scroll_area = QtWidgets.QScrollArea()
        scroll_area.setWidget(body)
        scroll_area.setWidgetResizable(True)
        scroll_area.setFrameShape(QtWidgets.QFrame.Shape.NoFrame)
        scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return scroll_area

    def _create_field_grid(self, em: int) -> QtWidgets.QGridLayout:
        grid = QtWidgets.QGridLayout()
        grid.setSpacing(em * 2 // 3)
        checkbox_row_count = math.ceil(len(self.editors) / CHECKBOX_COLUMN_COUNT)
        for index, field in enumerate(self.form.fields):
            widget = self.editors[field.name].widget
            if field.kind == "checkbox":
                grid.addWidget(widget, index % checkbox_row_count, index // checkbox_row_count)
            elif field.kind == "text":
                widget.setMinimumHeight(6 * em)
                grid.addWidget(widget, index, 0, 1, 2)
            else:
                label = create_label(field.label, wrap=len(field.label) > 24)
                label.setMinimumWidth(min(len(field.label) + 1, 20) * em if label.wordWrap() else 0)
                grid.addWidget(label, index, 0)
                grid.addWidget(widget, index, 1)
                grid.setColumnStretch(1, 1)
        return grid


def _create_sentence_label(before: str, target: str, after: str, em: int) -> QtWidgets.QLabel:
    before, target, after = map(html.escape, (before, target, after))
    label = create_label(wrap=True)
    label.setTextFormat(Qt.TextFormat.RichText)
    label.setText(
        f'<span style="font-size: {em * 3 // 2}px">{before}'
        f'<span style="text-decoration: underline; text-decoration-color: red">{target}</span>{after}</span>'
    )
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return label
