"""Open the lab's real devices. PsychoPy and pylink are imported only when they are needed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from yomiato.core.errors import Location, YomiatoError
from yomiato.hardware.eyelink.tracker import connect_tracker
from yomiato.hardware.player import STOP_KEY
from yomiato.hardware.protocols import Devices
from yomiato.hardware.windows import enable_dpi_awareness, patch_pyglet_fonts
from yomiato.study.study import Study


@contextmanager
def open_devices(study: Study, *, with_tracker: bool, window: Any = None) -> Iterator[Devices]:
    """Open the display, the keyboard and, if `with_tracker`, the EyeLink. A caller's `window` is left open."""
    with ExitStack() as stack:
        # Connect first, so that a missing tracker is reported before a window covers the screen.
        tracker = stack.enter_context(connect_tracker(study.lab)) if with_tracker else None
        require_psychopy()
        from yomiato.hardware.psychopy.display import open_display
        from yomiato.hardware.psychopy.keyboard import PsychoPyKeyboard

        validate_key_names(study)
        calibration = import_calibration_module() if tracker else None
        display = stack.enter_context(open_display(study, window))
        keyboard = PsychoPyKeyboard(display.window)
        if tracker and calibration:
            tracker.calibration_display = stack.enter_context(
                calibration.open_calibration_graphics(tracker.link, display, keyboard, study.lab)
            )
        yield Devices(display, keyboard, tracker)


def import_calibration_module() -> ModuleType:
    """Return `yomiato.hardware.eyelink.calibration`. Raise `YomiatoError` if SR Research's packages are missing."""
    try:
        return import_module("yomiato.hardware.eyelink.calibration")
    except ImportError as error:
        raise YomiatoError(
            f"The calibration graphics cannot be imported ({error}). "
            "In the yomiato directory, run: python start.py install eyelink",
            "missing-dependency",
        ) from error


def require_psychopy() -> None:
    """Raise `YomiatoError` unless PsychoPy and Psychtoolbox can be imported and a display is available."""
    if not find_spec("psychopy"):
        raise YomiatoError(
            "PsychoPy is not installed. In the yomiato directory, run: python start.py install lab",
            "missing-dependency",
        )
    enable_dpi_awareness()
    try:
        import_module("psychtoolbox")
    except ImportError as error:
        raise YomiatoError(
            f"Keys cannot be timed, because psychtoolbox cannot be imported ({error}). In the yomiato directory, "
            "run: python start.py install lab. On Linux, also install libjack and libasound.",
            "missing-dependency",
        ) from error
    try:
        import_module("psychopy.visual")
        patch_pyglet_fonts()
    except Exception as error:  # Each platform's graphics library raises its own exception types.
        raise YomiatoError(
            f"PsychoPy cannot use the screen ({error}). Run the command on the lab computer's local desktop, "
            "with its graphics driver installed.",
            "display-unavailable",
        ) from error


def validate_key_names(study: Study) -> None:
    """Raise `YomiatoError` if lab.toml names a key that PsychoPy does not know."""
    from yomiato.hardware.psychopy.keyboard import KEY_NAMES

    for role, key in study.lab.keys:
        if key not in KEY_NAMES:
            raise YomiatoError(
                f'unknown key "{key}". Use one of: {", ".join(sorted(KEY_NAMES - {STOP_KEY}))}.',
                "unknown-key",
                Location(study.directory / "lab.toml", setting=f"keys.{role}"),
            )
