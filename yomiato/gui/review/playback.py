"""Replay a screen's gaze in a `ReviewView`."""

import pandas as pd

from yomiato.core.qt import QtCore
from yomiato.gui.review.view import ReviewView

FRAME_INTERVAL_MS = 25
MAX_SPEED = 16


class GazePlayback(QtCore.QObject):
    """A timer that draws the view's gaze trace frame by frame."""

    status_changed = QtCore.Signal(str)
    finished = QtCore.Signal()

    def __init__(self, view: ReviewView) -> None:
        super().__init__(view)
        self._view, self._speed, self._time_ms = view, 1.0, 0.0
        self._trace: pd.DataFrame | None = None
        self._clock = QtCore.QElapsedTimer()
        self._timer = QtCore.QTimer(self, interval=FRAME_INTERVAL_MS, timeout=self._advance_frame)

    @property
    def is_playing(self) -> bool:
        """Whether a replay is running and not paused."""
        return self._timer.isActive()

    def toggle_pause(self) -> None:
        """Start a replay, pause it, or resume it."""
        if self.is_playing:
            self._timer.stop()
        elif len(self._view.fixations):
            if self._trace is None:
                self._trace = self._view.load_trace()
                self._time_ms = self._trace["time_ms"].iloc[0]
            self._clock.start()
            self._timer.start()

    def stop(self) -> None:
        """End the replay, so that the next one starts from the beginning."""
        self._timer.stop()
        self._trace = None

    def scale_speed(self, factor: float) -> None:
        """Multiply the speed by `factor`, within a factor of `MAX_SPEED` of real time."""
        self._speed = min(max(self._speed * factor, 1 / MAX_SPEED), MAX_SPEED)
        self.status_changed.emit(f"Replay at {self._speed:g}x")

    def _advance_frame(self) -> None:
        assert self._trace is not None
        self._time_ms += self._clock.restart() * self._speed
        start_ms, end_ms = self._trace["time_ms"].iloc[[0, -1]]
        if self._time_ms > end_ms:
            self.stop()
            self.finished.emit()
        else:
            self._view.show_replay_frame(self._trace, self._time_ms)
            self.status_changed.emit(f"Replay at {self._speed:g}x: {(self._time_ms - start_ms) / 1000:.1f} s")
