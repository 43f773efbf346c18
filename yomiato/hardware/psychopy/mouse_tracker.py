"""A tracker for rehearsals that reports the mouse position as gaze."""

from pathlib import Path

from psychopy import event, visual

from yomiato.hardware.eyelink.gaze_trigger import wait_for_fixation
from yomiato.hardware.protocols import Keyboard, Point, ValidationResult
from yomiato.hardware.psychopy.display import PsychoPyDisplay, get_time_ms
from yomiato.study.settings.lab import FontSettings


class MouseTracker:
    """A `Tracker` whose file has messages but no gaze, so that it cannot be mistaken for a real recording."""

    file_suffix = ".asc"

    def __init__(self, display: PsychoPyDisplay, keyboard: Keyboard, font: FontSettings) -> None:
        self._window, self._keyboard, self._radius_px = display.window, keyboard, font.size_px
        self._center = display.size[0] / 2, display.size[1] / 2
        self._mouse = event.Mouse(visible=True, win=self._window)
        self._target = visual.Circle(
            self._window,
            radius=font.size_px / 4,
            lineWidth=font.size_px / 6,
            lineColor=font.colour,
            fillColor=None,
        )
        self._message_lines: list[str] = []
        self._origin_ms = get_time_ms()

    def describe_device(self) -> dict[str, object]:
        """Return the journal fields that identify this tracker."""
        return {"mouse": True}

    def open_file(self, name: str) -> None:
        """Discard the messages of the previous file."""
        self._message_lines = []

    def run_calibration(self) -> ValidationResult:
        """Return zero error."""
        return ValidationResult(0, 0)

    def run_drift_check(self, x: int, y: int) -> bool:
        """Show a target until the mouse dwells on it or Space is pressed. Return False for Escape."""
        self._target.pos = x - self._center[0], self._center[1] - y
        self._target.draw()
        self._window.flip()
        since_ms, pressed_keys = get_time_ms(), []

        def poll_keyboard() -> bool:
            if press := self._keyboard.wait_for_key(["space", "escape"], since_ms, 0):
                pressed_keys.append(press.key)
            return bool(press)

        while not (pressed_keys or wait_for_fixation((x, y), self.get_gaze, poll_keyboard, self._radius_px)):
            pass
        return "escape" not in pressed_keys

    def get_gaze(self) -> Point:
        """Return the mouse position in pixels from the top left."""
        x, y = self._mouse.getPos()
        return float(x + self._center[0]), float(self._center[1] - y)

    def message(self, text: str) -> None:
        """Store `text` as an ASC message line."""
        self._message_lines.append(f"MSG\t{get_time_ms() - self._origin_ms:.0f} {text}\n")

    def fetch_file(self, name: str, path: Path) -> None:
        """Write the stored messages to `path`."""
        path.write_text("".join(self._message_lines), encoding="utf-8")

    def _skip_call(self) -> None:
        pass

    start_recording = check_recording = stop_recording = close_file = _skip_call
