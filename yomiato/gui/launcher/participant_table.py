"""The launcher's table: each participant's progress, and the list, accuracy and data quality of one method."""

import html
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from yomiato.core.qt import QtGui, QtWidgets
from yomiato.experiments.status import ParticipantStatus
from yomiato.gui.launcher.summary_loader import SessionKey
from yomiato.study.paradigms import METHODS, MethodName

COLUMNS = ["participant", "consent", *METHODS, "assess", "list", "accuracy", "quality"]
HEADLINE_METRICS = {
    "unusable_screens",
    "implausible_times",
    "data_loss",
    "validation_mean_deg",
    "characters_per_min",
}
FLAG_BACKGROUND = "#ffd9b3"


class _Cell(NamedTuple):
    text: str = ""
    is_flagged: bool = False
    tooltip: str = ""


class ParticipantTable(QtWidgets.QTableWidget):
    """A read-only table with a row for each participant."""

    def __init__(self) -> None:
        super().__init__(0, len(COLUMNS))
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()

    def show_rows(
        self,
        statuses: Sequence[ParticipantStatus],
        summaries: Mapping[SessionKey, Mapping[str, Any]],
        method: MethodName,
        messages: Mapping[str, str],
    ) -> None:
        """Fill the table. The last three columns describe each participant's session of `method`."""
        self.setHorizontalHeaderLabels([messages[key] for key in COLUMNS])
        self.setRowCount(len(statuses))
        for row, status in enumerate(statuses):
            cells = [*map(_Cell, _format_progress(status, messages)), *[_Cell()] * 3]
            if session := status.sessions.get(method):
                summary = summaries.get((status.participant.id, method))
                cells[-3:] = _Cell(str(session.list or "")), *_format_summary(summary, messages)
            for column, cell in enumerate(cells):
                item = QtWidgets.QTableWidgetItem(cell.text)
                item.setToolTip(cell.tooltip and f"<p>{html.escape(cell.tooltip)}</p>")
                if cell.is_flagged:
                    item.setBackground(QtGui.QColor(FLAG_BACKGROUND))
                    item.setForeground(QtGui.QColor("black"))
                self.setItem(row, column, item)
        for column in range(len(COLUMNS) - 1):
            self.resizeColumnToContents(column)


def _format_progress(status: ParticipantStatus, messages: Mapping[str, str]) -> list[str]:
    participant, sessions = status.participant, map(status.sessions.get, METHODS)
    return [
        f"{participant.id} ({messages['excluded']})" if participant.excluded else participant.id,
        messages["yes"] if participant.consented else "",
        *(messages[session.state].format(**vars(session)) if session else "" for session in sessions),
        messages["tasks"].format(count=len(status.tasks)) if status.tasks else "",
    ]


def _format_summary(summary: Mapping[str, Any] | None, messages: Mapping[str, str]) -> tuple[_Cell, _Cell]:
    """Return the accuracy and the data quality. The quality names only the flagged metrics, if there are any."""
    if summary is None:
        return _Cell(), _Cell(messages["computing"])
    if "error" in summary:
        return _Cell(), _Cell(messages["no_summary"], True, summary["error"])
    values, flags = summary["values"], summary["flags"]
    accuracy = _Cell(f"{values['accuracy']:.0%}" if "accuracy" in values else "", "accuracy" in flags)
    metrics = {name: messages[f"metric_{name}"].format(value) for name, value in values.items()}
    tooltip = ", ".join(metrics.values())
    if flags:
        text = messages["flagged"].format(", ".join(metrics[name] for name in flags))
    else:
        text = ", ".join(metric for name, metric in metrics.items() if name in HEADLINE_METRICS)
    return accuracy, _Cell(text, bool(flags), tooltip)
