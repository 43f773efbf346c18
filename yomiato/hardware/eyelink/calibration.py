"""SR Research's PsychoPy calibration graphics, adapted to the session's window and keyboard."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pylink
from EyeLinkCoreGraphicsPsychoPy import EyeLinkCoreGraphicsPsychoPy

from yomiato.hardware.eyelink.host_keys import HostKeyRouter
from yomiato.hardware.psychopy.display import PsychoPyDisplay, get_time_ms
from yomiato.hardware.psychopy.keyboard import PsychoPyKeyboard
from yomiato.study.settings.lab import LabSettings


class CalibrationGraphics(EyeLinkCoreGraphicsPsychoPy):
    """The `CalibrationDisplay` of a PsychoPy window. pylink calls the inherited methods."""

    def __init__(
        self, link: Any, display: PsychoPyDisplay, keyboard: PsychoPyKeyboard, lab: LabSettings
    ) -> None:
        # The beep after a drift check would delay the screen by half a second.
        super().__init__(link, display.window, disableAudio=True)
        self._session_display, self._keyboard, font = display, keyboard, lab.font
        self.key_router = HostKeyRouter(keyboard, get_time_ms, lab.keys.advance)
        # Use the text's background colour, since a change in pupil size shifts the measured gaze position.
        self.setCalibrationColors(font.colour, font.background)
        self.setTargetSize(font.size_px * 3 // 4)
        if tuple(display.window.size) != display.size:
            self.fixMacRetinaDisplay()
        self.update_cal_target()

    def get_input_key(self) -> list[Any]:
        """Return the next key press for the Host PC, if any.

        The inherited method shares the session's key queue, so it would treat a key as held after the session
        has consumed its release.
        """
        self._keyboard.poll_events()
        key_code = self.key_router.poll_key_code()
        return [pylink.KeyInput(key_code, 0)] if key_code else []

    def record_abort_hide(self) -> None:
        """Hide the text. pylink calls this when the Host PC opens its abort menu, and then blocks until it closes."""
        self._session_display.clear()

    def show_target(self, x: int, y: int) -> None:
        """Draw the target at (`x`, `y`), in pixels from the top left."""
        self.draw_cal_target(x, y)

    def hide_target(self) -> None:
        """Clear the calibration display."""
        self.exit_cal_display()


@contextmanager
def open_calibration_graphics(
    link: Any, display: PsychoPyDisplay, keyboard: PsychoPyKeyboard, lab: LabSettings
) -> Iterator[CalibrationGraphics]:
    """Register calibration graphics with pylink for the duration of the context."""
    graphics = CalibrationGraphics(link, display, keyboard, lab)
    pylink.openGraphicsEx(graphics)
    try:
        yield graphics
    finally:
        pylink.closeGraphics()
