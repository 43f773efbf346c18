"""A Qt widget for each kind of form field."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, override

from yomiato.core.qt import QtCore, QtGui, QtWidgets
from yomiato.hardware.forms.protocols import FormField
from yomiato.hardware.forms.romaji import to_kana

Qt = QtCore.Qt

CHOICE_COLUMN_COUNT = 3
MAX_CHOICES = 12


class FieldEditor(NamedTuple):
    """A field's widget, and the function that returns its value."""

    widget: QtWidgets.QWidget
    get_value: Callable[[bool], Any]
    """The argument is True for the final value, and False for a draft."""


def create_field_editor(field: FormField, draft: Any, no_answer_label: str) -> FieldEditor:
    """Create the editor of `field`, with `draft` as its initial value unless that is None."""
    match field.kind:
        case "checkbox":
            checkbox = QtWidgets.QCheckBox(field.label.replace("&", "&&"))
            checkbox.setChecked(bool(draft))
            return FieldEditor(checkbox, lambda _: checkbox.isChecked())
        case "choice":
            combo_box = _create_combo_box(field, draft, no_answer_label)
            return FieldEditor(combo_box, lambda _: combo_box.currentData())
        case "choices":
            return _create_choice_list_editor(field, draft or [], no_answer_label)
        case "kana":
            return _create_kana_editor(draft or "")
        case "line":
            line_edit = QtWidgets.QLineEdit(draft or "")
            return FieldEditor(line_edit, lambda _: line_edit.text().strip())
    text_edit = QtWidgets.QPlainTextEdit()
    text_edit.setPlainText(draft or "")
    text_edit.moveCursor(QtGui.QTextCursor.MoveOperation.End)
    text_edit.setTabChangesFocus(True)
    return FieldEditor(text_edit, lambda _: text_edit.toPlainText().strip())


class _ComboBox(QtWidgets.QComboBox):
    @override
    def wheelEvent(self, event: QtGui.QWheelEvent) -> None:
        # Scrolling the page must not change the answer that passes under the pointer.
        event.ignore()


def _create_combo_box(
    field: FormField, selected_value: str | None, no_answer_label: str
) -> QtWidgets.QComboBox:
    box = _ComboBox()
    for value, label in {"": no_answer_label, **field.options}.items():
        box.addItem(label, value)
    box.setCurrentIndex(max(box.findData(selected_value or ""), 0))
    box.setMaxVisibleItems(20)
    box.setMinimumContentsLength(5)
    box.setSizeAdjustPolicy(QtWidgets.QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


def _create_choice_list_editor(
    field: FormField, selected_values: Sequence[str], no_answer_label: str
) -> FieldEditor:
    """Create a grid of combo boxes, in which one empty box is visible after the last one in use."""
    widget = QtWidgets.QWidget()
    grid = QtWidgets.QGridLayout(widget)
    grid.setContentsMargins(0, 0, 0, 0)
    padded_values = [*selected_values, *[""] * MAX_CHOICES][:MAX_CHOICES]
    boxes = [_create_combo_box(field, value, no_answer_label) for value in padded_values]

    def update_visibility() -> None:
        used_count = max((number for number, box in enumerate(boxes, 1) if box.currentData()), default=0)
        for index, box in enumerate(boxes):
            box.setVisible(index <= used_count)

    for index, box in enumerate(boxes):
        grid.addWidget(box, *divmod(index, CHOICE_COLUMN_COUNT))
        grid.setColumnStretch(index % CHOICE_COLUMN_COUNT, 1)
        box.currentIndexChanged.connect(update_visibility)
    update_visibility()
    return FieldEditor(widget, lambda _: [box.currentData() for box in boxes if box.currentData()])


def _create_kana_editor(draft: str) -> FieldEditor:
    """Create a romaji input. The input method is disabled, since its kanji candidates would confirm a reading."""
    line_edit = QtWidgets.QLineEdit(draft)
    line_edit.setInputMethodHints(Qt.InputMethodHint.ImhLatinOnly | Qt.InputMethodHint.ImhNoPredictiveText)
    line_edit.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)
    line_edit.setValidator(
        QtGui.QRegularExpressionValidator(QtCore.QRegularExpression("[A-Za-z'ぁ-ゖァ-ヶー-]*"), line_edit)
    )

    def convert_before_cursor(text: str) -> None:
        cursor_index = line_edit.cursorPosition()
        kana = to_kana(text[:cursor_index])
        line_edit.setText(kana + text[cursor_index:])
        line_edit.setCursorPosition(len(kana))

    line_edit.textEdited.connect(convert_before_cursor)
    line_edit.editingFinished.connect(lambda: line_edit.setText(to_kana(line_edit.text(), is_final=True)))
    return FieldEditor(line_edit, lambda is_final: to_kana(line_edit.text(), is_final=is_final))
