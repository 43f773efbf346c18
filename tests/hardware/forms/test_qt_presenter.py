"""Every task through its real window: in this process with Qt's key and mouse events, then on a virtual screen."""

import os
import time
from dataclasses import replace

import pytest

from tests.support.dependencies import require_dependency
from tests.support.scripted_forms import get_correct_answer, write_item_files
from tests.support.study_factory import write_test_study
from yomiato.experiments.assessment.messages import ASSESSMENT_MESSAGES
from yomiato.experiments.assessment.runner import AssessmentBattery
from yomiato.hardware.forms.protocols import Form, FormField, FormResponse, FormStatus
from yomiato.participants.assessment_record import AssessmentRecord, get_private_journal_path
from yomiato.participants.profile import build_participant_table
from yomiato.participants.scoring import build_response_table
from yomiato.participants.writings import read_all_writings
from yomiato.simulation.devices.form_presenter import AssessmentAnswerKey

require_dependency("pyqtgraph")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from pyqtgraph.Qt import QtTest  # noqa: E402

from yomiato.core.qt import QtCore, QtGui, QtWidgets, get_application  # noqa: E402
from yomiato.hardware.forms import qt_presenter  # noqa: E402

Qt, QTest = QtCore.Qt, QtTest.QTest
MESSAGES = ASSESSMENT_MESSAGES.get_templates("ja")
TEXT_FORM = Form("writing", "", fields=[FormField("text", "", "text")])
EXPLAIN_SETTINGS = '[[assess.writing]]\nkind = "explain"\ndocuments = ["兎"]\n'


@pytest.fixture
def on_each_form(monkeypatch):
    """A function that registers a callback, which receives each `FormWidget` once it is visible."""
    monkeypatch.setattr(qt_presenter, "SUBMIT_DELAY_S", 0)
    get_application()
    timer, handled_widgets, errors = QtCore.QTimer(), [], []

    def poll_windows(callback):
        for window in get_application().topLevelWidgets():
            is_presenting = isinstance(window, qt_presenter.QtFormPresenter) and window.isVisible()
            if is_presenting and window.form_widget not in [None, *handled_widgets]:
                handled_widgets.append(window.form_widget)
                try:
                    callback(window.form_widget)
                except Exception as error:
                    errors.append(error)
                    window.close()

    timer.start(1)
    yield lambda callback: timer.timeout.connect(lambda: poll_windows(callback))
    timer.stop()
    if errors:
        raise errors[0]


def present_in_window(form, draft=None, save_draft=lambda _: None):
    presenter = qt_presenter.QtFormPresenter(MESSAGES)
    try:
        return presenter.present_form(form, draft or FormResponse(), save_draft)
    finally:
        presenter.close()


def commit_ime_text(widget, text):
    event = QtGui.QInputMethodEvent()
    event.setCommitString(text)
    assert widget.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
    get_application().sendEvent(widget, event)


def click_submit(form_widget):
    QTest.mouseClick(form_widget.submit_button, Qt.MouseButton.LeftButton)


def complete_form(form_widget, answer_key):
    form = form_widget.form
    for field in form.fields:
        widget = form_widget.editors[field.name].widget
        if field.kind == "checkbox" and get_correct_answer(answer_key, form, field):
            QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QtCore.QPoint(5, widget.height() // 2))
        elif field.kind == "choice":
            QTest.keyClick(widget, Qt.Key.Key_Down)
        elif field.kind == "choices":
            first, second, third = widget.findChildren(QtWidgets.QComboBox)[:3]
            for box, key in [(first, Qt.Key.Key_End), (second, Qt.Key.Key_Down)]:
                assert box.isVisible() and not third.isVisible()
                QTest.keyClick(box, key)
        elif field.kind == "kana":
            assert not widget.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
            QTest.keyClicks(widget, {"海月": "kurage", "蜥蜴": "to1kage", "躑躅": "botan"}[field.label])
        elif form.task == "reading_span":
            commit_ime_text(widget, get_correct_answer(answer_key, form, field))
        elif field.kind in {"line", "text"}:
            commit_ime_text(widget, "耳の長い動物。")
    if form.fields:
        click_submit(form_widget)
    else:
        QTest.keyClick(form_widget, Qt.Key.Key_Space)


def test_assess_command_scores_every_task_from_the_window(tmp_path, cli, on_each_form):
    study = write_item_files(write_test_study(tmp_path, settings=EXPLAIN_SETTINGS))
    answer_key = AssessmentAnswerKey.from_battery(AssessmentBattery(study), "P01")
    on_each_form(lambda form_widget: complete_form(form_widget, answer_key))
    assert "reading_span, writing" in cli("assess", tmp_path, "--participant", "P01").output
    columns = ["education", "prefectures", "vocabulary_size", "kanji_reading", "reading_span"]
    assert build_participant_table(study, include_residence=True).loc[0, columns].tolist() == [
        "junior high",
        "abroad > Hokkaido",
        30,
        2,
        3,
    ]
    responses = build_response_table(study).set_index("prompt")["response"]
    assert responses[["field_of_study", "躑躅"]].tolist() == ["耳の長い動物。", "ぼたん"]
    assert read_all_writings(study)["text"].tolist() == ["耳の長い動物。"]


def test_timeout_counts_from_the_draft_and_keeps_the_text(on_each_form):
    on_each_form(lambda form_widget: commit_ime_text(form_widget.editors["text"].widget, "続き"))
    response = present_in_window(replace(TEXT_FORM, timeout_s=600), FormResponse({"text": "下書き"}, 599))
    assert (response.values, response.timed_out) == ({"text": "下書き続き"}, True)


def test_enter_moves_through_the_fields_and_then_submits(on_each_form):
    def type_readings(form_widget):
        for keys in ["hon", "ki", ""]:
            QTest.keyClicks(form_widget.focusWidget(), keys)
            QTest.keyClick(form_widget.focusWidget(), Qt.Key.Key_Return)

    on_each_form(type_readings)
    fields = [FormField(name, name, "kana") for name in "本木"]
    response = present_in_window(Form("kanji_reading", "", fields=fields, timeout_s=30))
    assert (response.values, response.timed_out) == ({"本": "ほん", "木": "き"}, False)


def test_invalid_values_are_accepted_on_the_second_submission(on_each_form):
    status_texts = []

    def submit_twice(form_widget):
        click_submit(form_widget)
        QtCore.QTimer.singleShot(
            150, lambda: (status_texts.append(form_widget.status_label.text()), click_submit(form_widget))
        )

    on_each_form(submit_twice)
    assert present_in_window(replace(TEXT_FORM, validate=lambda _: FormStatus("0字", is_valid=False)))
    assert status_texts == [f"0字　{MESSAGES['submit_again']}"]


def test_early_submission_is_ignored_and_closing_saves_a_draft(on_each_form, monkeypatch):
    def submit_and_close(form_widget):
        commit_ime_text(form_widget.editors["text"].widget, "途中")
        click_submit(form_widget)
        form_widget.presenter.close()

    monkeypatch.setattr(qt_presenter, "SUBMIT_DELAY_S", 600)
    on_each_form(submit_and_close)
    drafts = []
    assert present_in_window(TEXT_FORM, save_draft=drafts.append) is None
    assert drafts[-1].values == {"text": "途中"}


def test_draft_survives_a_killed_process(tmp_path):
    require_dependency("Xlib")
    require_dependency(program="Xvfb")
    from tests.support.xvfb import open_virtual_screen

    study = write_test_study(tmp_path, settings=EXPLAIN_SETTINGS)
    command = ["-m", "yomiato", "assess", tmp_path, "--participant", "P01", "--task", "writing"]

    def read_entries(event):
        return AssessmentRecord.read(get_private_journal_path(study, "P01")).get_entries(event)

    def press_until(condition, *keys):
        """Repeat `keys`, because the end of the submit delay cannot be observed from outside the process."""

        def press_and_check():
            for key in keys:
                screen.press_key(key)
            time.sleep(0.2)
            return condition()

        screen.wait_until(lambda: condition() or press_and_check())

    with open_virtual_screen(960, 600) as screen:
        screen.move_mouse(480, 300)
        process = screen.start_process(*command, QT_QPA_PLATFORM="xcb")
        press_until(lambda: read_entries("started"), "space")
        press_until(lambda: read_entries("draft"), "a")
        process.kill()
        process.wait()
        draft = read_entries("draft")[-1]["values"]["text"]
        screen.wait_until(lambda: not screen.find_ink_box())
        process = screen.start_process(*command, QT_QPA_PLATFORM="xcb")
        press_until(lambda: process.poll() is not None, "return", "Tab")
        assert "finished: writing" in screen.wait_for_exit(process)
    assert "a" in draft and read_all_writings(study)["text"].tolist() == [draft]
