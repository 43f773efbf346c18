"""The real keyboard: the Psychtoolbox queue that PsychoPy uses, which timestamps presses in a separate thread.

The queue is read directly, because PsychoPy's `getKeys` loses a press that was released before the call.
"""

import sys
import time
from collections import deque
from collections.abc import Collection
from typing import Any

from psychopy import event
from psychopy.hardware.keyboard import keyNames
from psychtoolbox import hid

from yomiato.core.errors import NO_LOCATION, Problem, YomiatoError, emit_warning
from yomiato.hardware.player import STOP_KEY
from yomiato.hardware.protocols import KeyPress
from yomiato.hardware.psychopy.display import get_time_ms
from yomiato.hardware.psychopy.focus import has_keyboard_focus

POLL_INTERVAL_S = 0.00025
KEY_NAMES = frozenset(keyNames.values())
FOCUS_LOST = Problem(
    "focus-lost",
    NO_LOCATION,
    "Keys were ignored, because another window has the keyboard focus. Click the participant's screen.",
    "warning",
)


class PsychoPyKeyboard:
    """All connected keyboards as one `Keyboard`. The queue omits the auto-repeats of a held key.

    The queue also has the keys that are typed in other programs. Those are discarded.
    """

    def __init__(self, window: Any) -> None:
        self._window = window
        # Windows has one queue for all keyboards.
        indices, names, *_ = ([None], ["all"]) if sys.platform == "win32" else hid.get_keyboard_indices()
        self._device_names: list[str] = names
        if not indices:
            raise YomiatoError(
                "No keyboard was found. Connect one. On macOS, allow Input Monitoring.", "no-keyboard"
            )
        self._queues = [hid.Keyboard(index) for index in indices]
        self._pending_presses: deque[KeyPress] = deque()
        self.ignored_press_count = 0
        """The number of presses that went to another window."""
        for queue in self._queues:
            queue.queue_start()

    @property
    def has_focus(self) -> bool:
        """Whether presses currently go to the participant's window."""
        return has_keyboard_focus(self._window)

    def describe_device(self) -> dict[str, object]:
        """Return the backend and the names of the keyboards."""
        return {"backend": "psychtoolbox", "devices": self._device_names}

    def wait_for_key(self, keys: Collection[str], since_ms: float, timeout_ms: float) -> KeyPress | None:
        """Return the first of `keys` to go down after `since_ms`, or None on timeout. Discard earlier presses.

        An earlier Escape is returned, so that a request to stop is not lost between two frames.
        """
        deadline_ms = get_time_ms() + timeout_ms
        while True:
            self._read_queues()
            while self._pending_presses:
                press = self._pending_presses.popleft()
                if press.key in keys and (press.time_ms > since_ms or press.key == STOP_KEY):
                    return press
            self._dispatch_window_events()
            if get_time_ms() >= deadline_ms:
                return None
            time.sleep(POLL_INTERVAL_S)

    def poll_events(self) -> None:
        """Keep the window responsive, and store new presses for `wait_for_key`."""
        self._read_queues()
        self._dispatch_window_events()

    def _read_queues(self) -> None:
        presses = []
        for queue in self._queues:
            while queue.flush(flush_type=0):
                key_event, _ = queue.queue_get_event()
                if key_event["Pressed"]:
                    key = keyNames.get(int(key_event["Keycode"]), "unknown")
                    presses.append(KeyPress(key, round(key_event["Time"] * 1000, 3)))
        if presses and not self.has_focus:
            if not self.ignored_press_count:
                emit_warning(FOCUS_LOST)
            self.ignored_press_count += len(presses)
            return
        self._pending_presses.extend(sorted(presses, key=lambda press: press.time_ms))

    def _dispatch_window_events(self) -> None:
        # The system marks a window as unresponsive if it processes no events.
        self._window.winHandle.dispatch_events()
        # PsychoPy's copy of each key event would otherwise accumulate.
        event._keyBuffer.clear()
