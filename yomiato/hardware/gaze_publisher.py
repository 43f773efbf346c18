"""Publish the current screen and gaze position to the experimenter's live view, which is another process."""

import json
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

MAX_QUEUED_EVENTS = 1000


class GazePublisher:
    """A non-blocking writer of JSON lines. A slow, frozen or closed view loses events and never delays the session."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._queue: queue.Queue[dict[str, object] | None] = queue.Queue(MAX_QUEUED_EVENTS)
        threading.Thread(target=self._write_events, args=[pipe], daemon=True).start()

    def publish_event(self, **event: object) -> None:
        """Queue `event`, or drop it if the queue is full."""
        with suppress(queue.Full):
            self._queue.put_nowait(event)

    def close(self) -> None:
        """Close the pipe once the queued events have been written."""
        with suppress(queue.Full):
            self._queue.put_nowait(None)

    def _write_events(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while event := self._queue.get():
                pipe.write(json.dumps(event).encode() + b"\n")


@contextmanager
def open_gaze_publisher(participant_monitor_origin: Sequence[int]) -> Iterator[GazePublisher]:
    """Start the live view, which avoids the monitor whose top left corner is `participant_monitor_origin`."""
    command = [sys.executable, "-P", "-m", "yomiato.gui.live_gaze", *map(str, participant_monitor_origin)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
    assert process.stdin
    publisher = GazePublisher(process.stdin)
    try:
        yield publisher
    finally:
        publisher.close()
        process.kill()
        process.wait()
