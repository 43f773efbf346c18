"""The experimenter's live view of gaze over the text.

A session starts this module as a process, and writes one JSON event per line to its standard input.
"""

import json
import math
import sys
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from PIL import Image

from yomiato.core.qt import QtCore, get_application
from yomiato.gui.scanpath_view import ScanpathView

TRACE_SAMPLE_COUNT = 100
REDRAW_INTERVAL_MS = 40
MARGIN_PX = 150


class LiveGazeView(ScanpathView):
    """Shows the current screen and the most recent gaze samples."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("yomiato")
        # Keyboard focus must stay with the participant's window.
        self.setAttribute(QtCore.Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowFlag(QtCore.Qt.WindowType.WindowDoesNotAcceptFocus)
        self.resize(1100, 450)
        self.pending_events: deque[dict[str, Any] | None] = deque()
        self.recent_samples: deque[Sequence[float]] = deque(maxlen=TRACE_SAMPLE_COUNT)
        self._timer = QtCore.QTimer(self)
        self._timer.timeout.connect(self.process_pending_events)
        self._timer.start(REDRAW_INTERVAL_MS)

    def read_events(self, lines: Iterable[bytes]) -> None:
        """Queue each event, then None. Call this in a thread: `lines` ends when the session exits or is killed."""
        for line in lines:
            self.pending_events.append(json.loads(line))
        self.pending_events.append(None)

    def process_pending_events(self) -> None:
        """Draw the queued events, and close the view at the end of the input."""
        if not self.pending_events:
            return
        while self.pending_events:
            event = self.pending_events.popleft()
            if event is None:
                self._timer.stop()
                self.close()
                return
            if "image_path" in event:
                self._show_screen(event["image_path"], event["title"])
            else:
                self.recent_samples.append(event["gaze"] or (math.nan, math.nan))
        self.set_trace(*zip(*self.recent_samples, strict=True))

    def _show_screen(self, image_path: str, title: str) -> None:
        with Image.open(image_path) as image:
            self.set_image(image)
            _, top, _, bottom = image.getbbox() or (0, 0, *image.size)
            self.zoom_to(0, top - MARGIN_PX, image.width, bottom + MARGIN_PX)
        self.setWindowTitle(f"yomiato: {title}")
        self.recent_samples.clear()


def main(participant_origin: Sequence[int]) -> None:
    """Open the view on a monitor that does not contain the point `participant_origin`, if that is not empty."""
    application = get_application()
    monitors = application.screens()
    if participant_origin:
        origin = QtCore.QPoint(*participant_origin)
        monitors = [monitor for monitor in monitors if not monitor.geometry().contains(origin)]
    if not monitors:
        sys.exit("Warning: --watch needs a second monitor. The session continues without the live view.")
    view = LiveGazeView()
    view.move(monitors[0].availableGeometry().topLeft())
    view.show()
    # Unbuffered, because Python cannot shut down while another thread holds the lock of a buffered stream.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
        threading.Thread(target=view.read_events, args=[pipe], daemon=True).start()
        application.exec()


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])))
