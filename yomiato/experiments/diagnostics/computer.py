"""The checks of the study, the disk, the screen and the keyboard."""

import shutil
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

from yomiato.core.errors import Location, YomiatoError
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.diagnostics.result import DiagnosticResult, DiagnosticStatus
from yomiato.experiments.session.presenter import MessagePresenter
from yomiato.hardware.protocols import Devices
from yomiato.stimuli.layout.renderer import TextRenderer
from yomiato.study.study import Study

FRAME_COUNT = 240
KEY_TIMEOUT_MS = 15_000
MAX_REFRESH_HZ = 500
MAX_DROPPED_FRACTION = 0.01
# One hour of monocular recording at 1000 Hz takes about 100 MB.
DISK_WARNING_MB, DISK_ERROR_MB = 2000, 200


def check_build(study: Study) -> Iterator[DiagnosticResult]:
    """Build the study."""
    message = f"{len(prepare_build(study).screens)} screens, and the fonts have every character in them."
    yield DiagnosticResult("study", "ok", message)


def check_font(study: Study) -> Iterator[DiagnosticResult]:
    """Load the fonts, and report the visual angle of a character."""
    size_px = study.lab.font.size_px
    description = f"{' and '.join(font.name for font in TextRenderer(study).fonts)}, {size_px} pixels"
    if degrees := study.lab.screen.to_degrees(size_px):
        yield DiagnosticResult("font", "ok", f"{description}, {degrees:.2f} degrees per character.")
    else:
        hint = "Measure screen.width_cm and screen.distance_cm, and set them in lab.toml."
        yield DiagnosticResult(
            "font", "warning", f"{description}, of unknown visual angle. {hint}", "unknown-visual-angle"
        )


def check_disk(study: Study) -> Iterator[DiagnosticResult]:
    """Report whether the data directory is writable, and its free space."""
    directory = study.data_directory if study.data_directory.is_dir() else study.directory
    try:
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        message = f"cannot be written ({error.strerror}). Copy the study to a writable directory."
        raise YomiatoError(message, "unwritable-directory", Location(directory)) from error
    free_mb = shutil.disk_usage(directory).free // 1_000_000
    if free_mb >= DISK_WARNING_MB:
        yield DiagnosticResult("disk", "ok", f"{free_mb:,} MB free.")
    else:
        status: DiagnosticStatus = "error" if free_mb < DISK_ERROR_MB else "warning"
        yield DiagnosticResult(
            "disk", status, f"{free_mb:,} MB free. Free at least {DISK_WARNING_MB:,} MB.", "low-disk-space"
        )


def check_devices(study: Study, devices: Devices) -> Iterator[DiagnosticResult]:
    """Check the open window's size, timing and pixels, each key, and the keyboard focus."""
    # PsychoPy's devices, whose measurements are not part of the protocols.
    display: Any = devices.display
    keyboard: Any = devices.keyboard
    properties, presenter = display.describe_device(), MessagePresenter(study, devices)
    window, framebuffer = ("{} x {}".format(*properties[key]) for key in ["window_px", "framebuffer_px"])
    message = f"{window} pixels, framebuffer {framebuffer}, on {properties['renderer']}."
    yield DiagnosticResult("screen", "ok", message, details=properties)
    intervals_ms = display.measure_frame_intervals_ms(FRAME_COUNT)
    yield from check_frame_intervals(intervals_ms, study.lab.screen.refresh_hz)
    yield _check_pixels(display, presenter)
    yield DiagnosticResult("keyboard", "ok", f"Keys are timed by {keyboard.describe_device()['backend']}.")
    had_focus = keyboard.has_focus
    for role, key in presenter.keys:
        yield check_key(presenter, role, key)
    if had_focus and not keyboard.ignored_press_count:
        yield DiagnosticResult("focus", "ok", "The participant's window has the keyboard focus.")
    else:
        message = (
            f"Another window had the keyboard focus, and {keyboard.ignored_press_count} presses were ignored. "
            "Click the participant's screen when it opens."
        )
        yield DiagnosticResult("focus", "warning" if keyboard.has_focus else "error", message, "focus-lost")


def check_frame_intervals(
    intervals_ms: Sequence[float], expected_hz: float | None
) -> Iterator[DiagnosticResult]:
    """Yield one result for the refresh rate and one for dropped frames."""
    frame_ms = statistics.median(intervals_ms)
    rate_hz = 1000 / frame_ms
    is_stable = statistics.median(abs(interval - frame_ms) for interval in intervals_ms) < 0.05 * frame_ms
    if rate_hz > MAX_REFRESH_HZ or not is_stable:
        message = (
            f"Flips are not synchronized with the monitor ({rate_hz:.0f} per second). "
            "Enable vertical sync in the graphics driver, and do not use a remote desktop."
        )
        yield DiagnosticResult("refresh", "error", message, "unsynchronized-flips")
    elif expected_hz and abs(rate_hz / expected_hz - 1) > 0.02:
        message = (
            f"{rate_hz:.1f} Hz, but lab.toml has {expected_hz:g}. "
            "Set the monitor's rate in the display settings, or correct screen.refresh_hz."
        )
        yield DiagnosticResult("refresh", "error", message, "wrong-refresh-rate")
    else:
        yield DiagnosticResult("refresh", "ok", f"{rate_hz:.1f} Hz.")
    dropped_count = sum(interval > 1.5 * frame_ms for interval in intervals_ms)
    message = f"{dropped_count} of {len(intervals_ms)} dropped."
    if dropped_count <= MAX_DROPPED_FRACTION * len(intervals_ms):
        yield DiagnosticResult("frames", "ok", message)
    else:
        hint = "Close other programs, connect the power adapter, and set all monitors to one refresh rate."
        yield DiagnosticResult("frames", "warning", f"{message} {hint}", "dropped-frames")


def _check_pixels(display: Any, presenter: MessagePresenter) -> DiagnosticResult:
    image = presenter.render_message(presenter.format_message("mouse_rehearsal"))
    if display.capture_image(image).tobytes() == image.convert("RGB").tobytes():
        return DiagnosticResult("pixels", "ok", "Text is drawn exactly as it was built.")
    hint = "Disable anti-aliasing and image enhancement in the graphics driver."
    return DiagnosticResult(
        "pixels", "error", f"The graphics card changes the text. {hint}", "changed-pixels"
    )


def check_key(presenter: MessagePresenter, role: str, key: str) -> DiagnosticResult:
    """Prompt for `key`, and report whether a press arrives within `KEY_TIMEOUT_MS`."""
    prompt = presenter.format_message("try_key", key=presenter.get_key_label(key))
    if presenter.show_timed_message(prompt, [key], KEY_TIMEOUT_MS):
        return DiagnosticResult(f"key {role}", "ok", f"{key} works.")
    message = (
        f"{key} was not pressed or did not arrive. Switch the input method to direct input (半角/全角), "
        "check the cable, or choose another key in lab.toml."
    )
    return DiagnosticResult(f"key {role}", "error", message, "key-timeout")
