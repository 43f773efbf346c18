"""Load the summaries of sessions in a child process, so that the window never waits for the analysis."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from yomiato.core.qt import QtCore
from yomiato.experiments.status import ParticipantStatus
from yomiato.study.paradigms import MethodName
from yomiato.study.session_record import get_journal_path
from yomiato.study.study import Study

type SessionKey = tuple[str, MethodName]
"""Participant and method."""


class SummaryLoader(QtCore.QObject):
    """Holds the lines that `session_summary` has printed, for as long as each session's journal is unchanged."""

    changed = QtCore.Signal()

    def __init__(self, parent: QtCore.QObject) -> None:
        super().__init__(parent)
        self.summaries: dict[SessionKey, dict[str, Any]] = {}
        self._journal_states: dict[SessionKey, tuple[int, int]] = {}
        self._pending_keys: list[SessionKey] = []
        self.process = QtCore.QProcess(self)
        self.process.readyReadStandardOutput.connect(self._read_summaries)
        self.process.finished.connect(self._report_failure)
        self.process.errorOccurred.connect(self._report_failure)

    def request_summaries(self, study: Study, statuses: Iterable[ParticipantStatus]) -> None:
        """Start loading the sessions that are new or have changed, the most recent first."""
        journal_states = {}
        for status in statuses:
            for method in status.sessions:
                stat = get_journal_path(study, status.participant.id, method).stat()
                journal_states[status.participant.id, method] = stat.st_mtime_ns, stat.st_size
        if self._pending_keys and journal_states == self._journal_states:
            return
        self.stop_process()
        self.summaries = {
            key: summary
            for key, summary in self.summaries.items()
            if journal_states.get(key) == self._journal_states[key]
        }
        self._journal_states = journal_states
        missing_keys = journal_states.keys() - self.summaries.keys()
        self._pending_keys = sorted(missing_keys, key=journal_states.__getitem__, reverse=True)
        if self._pending_keys:
            arguments = [str(study.directory), *(part for key in self._pending_keys for part in key)]
            self.process.start(
                sys.executable, ["-P", "-X", "utf8", "-m", f"{__package__}.session_summary", *arguments]
            )

    def stop_process(self) -> None:
        """Abandon the pending sessions. A running session must not compete with their analysis for the CPU."""
        self._pending_keys = []
        if self.process.state() != QtCore.QProcess.ProcessState.NotRunning:
            self.process.kill()
            self.process.waitForFinished()

    def _read_summaries(self) -> None:
        while self.process.canReadLine():
            line = bytes(self.process.readLine())
            # A library may print lines of its own.
            if self._pending_keys and line.startswith(b'{"participant"'):
                self.summaries[self._pending_keys.pop(0)] = json.loads(line)
        self.changed.emit()

    def _report_failure(self) -> None:
        self._read_summaries()
        error = (
            bytes(self.process.readAllStandardError()).decode(errors="replace") or self.process.errorString()
        )
        while self._pending_keys:
            self.summaries[self._pending_keys.pop()] = {"error": error[-1000:]}
        self.changed.emit()
