"""Control an EyeLink 1000, 1000 Plus or Portable Duo through SR Research's pylink."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from yomiato import __version__
from yomiato.core.errors import YomiatoError
from yomiato.core.files import create_temporary_directory, move_path
from yomiato.hardware.eyelink.commands import build_setup_commands, format_screen_coordinates
from yomiato.hardware.eyelink.gaze_trigger import wait_for_fixation
from yomiato.hardware.eyelink.host_keys import HostKeyRouter
from yomiato.hardware.eyelink.validation_report import parse_mean_error
from yomiato.hardware.protocols import (
    DriftCheckRejectedError,
    Point,
    RecordingAbortedError,
    SessionStoppedError,
    TrackerError,
    ValidationResult,
)
from yomiato.recordings.eyelink.message_constants import RECORDING_MESSAGE, validate_tracker_message
from yomiato.study.settings.lab import LabSettings

# pylink's constants, which are repeated here so that this module can be imported without pylink.
TRIAL_OK, ABORT_EXPT, MISSING_DATA = 0, 3, -32768
CONNECTED, CL_FAMILY = 1, 3
START_DELAY_MS, STOP_DELAY_MS, CLOSE_DELAY_MS, MESSAGE_GAP_MS = 100, 100, 500, 2


class CalibrationDisplay(Protocol):
    """The participant's display and keyboard during calibration and drift checks."""

    key_router: HostKeyRouter

    def show_target(self, x: int, y: int) -> None:
        """Draw the target at (`x`, `y`), in pixels from the top left."""

    def hide_target(self) -> None:
        """Clear the calibration display."""


class EyeLinkTracker:
    """The `Tracker` for an open pylink connection."""

    file_suffix = ".edf"
    calibration_display: CalibrationDisplay
    """Set once a window is open. `fetch_file` does not need it."""

    def __init__(self, pylink: Any, link: Any, lab: LabSettings) -> None:
        self.link = link
        """The `pylink.EyeLink`, for custom commands."""
        self.last_report = ""
        """The tracker's report of the last set-up, or an empty string if that gave no new result."""
        # Unlike pumpDelay, msecDelay does not read the keyboard.
        self._delay, self._lab = pylink.msecDelay, lab
        self._trigger_target: Point | None = None
        self._pylink_version = pylink.__version__
        self._is_file_closed = False
        with self._translate_errors():
            family, self._version = link.getTrackerVersion(), link.getTrackerVersionString().strip()
        if family != CL_FAMILY:
            message = f"{self._version} is not supported. Use an EyeLink 1000, 1000 Plus or Portable Duo."
            raise TrackerError(message, "unsupported-tracker")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Raise `TrackerError` on failure. pylink reports a lost link by exception, by return code or not at all."""
        try:
            yield
        except RuntimeError as error:
            self._require_connection()
            message = f"The tracker failed ({error}). Check the Host PC, and run the command again."
            raise TrackerError(message, "tracker-failed") from error
        self._require_connection()

    def _try_call(self, method: Callable[..., int], *arguments: object) -> str | None:
        """Call a pylink method, and return None or the reason for its failure. Only some codes raise an exception."""
        with self._translate_errors():
            try:
                return f"code {return_code}" if (return_code := method(*arguments)) else None
            except RuntimeError as error:
                return str(error)

    def _raise_if_stopped(self) -> None:
        if self.calibration_display.key_router.read_stop_key():
            message = "Stopped with Escape before the next screen. Run the same command to resume."
            raise SessionStoppedError(message, "session-stopped")

    def _require_connection(self) -> None:
        if self.link.isConnected() != CONNECTED:
            message = (
                "The link to the tracker was lost. All completed screens are saved. "
                "Check the cable and the Host PC, then run the same command to resume."
            )
            raise TrackerError(message, "tracker-disconnected")

    def describe_device(self) -> dict[str, object]:
        """Return the tracker and pylink versions and the setup commands, for the journal."""
        commands = build_setup_commands(self._lab, self._version)
        return {"version": self._version, "pylink": self._pylink_version, "commands": commands}

    def apply_settings(self) -> None:
        """Send the setup commands. Raise `TrackerError` if the tracker rejects one."""
        with self._translate_errors():
            self.link.setOfflineMode()
        for command in build_setup_commands(self._lab, self._version):
            if reason := self._try_call(self.link.sendCommand, command):
                message = f'The tracker rejected "{command}" ({reason}). Check [tracker] in lab.toml against its model.'
                if command.startswith("sample_rate"):
                    message += ' sample_rate_hz = "host" keeps the rate that is set on the Host PC.'
                raise TrackerError(message, "tracker-rejected-setting")

    def open_file(self, name: str) -> None:
        """Create `name`.EDF on the Host PC, and write the messages that identify it."""
        self._is_file_closed = False
        if reason := self._try_call(self.link.openDataFile, f"{name}.EDF"):
            message = f"The tracker cannot create a file ({reason}). Free disk space on the Host PC."
            raise TrackerError(message, "tracker-file-not-opened")
        with self._translate_errors():
            self.link.sendCommand(f"add_file_preamble_text 'RECORDED BY yomiato {__version__}'")
        self.message(f"{RECORDING_MESSAGE} {name}")
        self.message(f"DISPLAY_COORDS {format_screen_coordinates(self._lab)}")

    def run_calibration(self) -> ValidationResult | None:
        """Run the tracker's setup mode. Return None unless it ended with a new validation."""
        display = self.calibration_display
        self._raise_if_stopped()
        with self._translate_errors(), display.key_router.enable_forwarding(is_drift_check=False):
            # The library keeps a report until the next result or drift check.
            previous_report = self.link.getCalibrationMessage()
            self.link.doTrackerSetup()
            report = self.link.getCalibrationMessage()
        display.hide_target()
        # Escape also leaves each level of the set-up, so one press too many must not stop the run.
        while display.key_router.read_stop_key():
            pass
        self.last_report = (
            " ".join(re.findall(r"[\w.:-]+", report, re.ASCII)) if report != previous_report else ""
        )
        self.message(f"CALIBRATION_REPORT {self.last_report[:90]}")
        mean_error_deg = parse_mean_error(self.last_report)
        return ValidationResult(mean_error_deg) if mean_error_deg else None

    def run_drift_check(self, x: int, y: int) -> bool:
        """Run a drift check at (`x`, `y`). Return False to request a calibration.

        With the gaze trigger this only shows the target, and `start_recording` waits for the fixation.
        """
        display = self.calibration_display
        self._raise_if_stopped()
        if self._lab.tracker.start == "gaze":
            display.show_target(x, y)
            self._trigger_target = x, y
            return True
        with self._translate_errors(), display.key_router.enable_forwarding(is_drift_check=True):
            self.link.setOfflineMode()
            # `allow_setup` is 0, so that every calibration goes through `run_calibration` and is checked.
            if not self._try_call(self.link.doDriftCorrect, int(x), int(y), 1, 0):
                return True
        if display.key_router.has_timed_out:
            raise DriftCheckRejectedError
        return False

    def start_recording(self) -> None:
        """Start recording to the file, and return when the screen may appear.

        That is after `START_DELAY_MS` and, with the gaze trigger, immediately after the last sample of the fixation.
        """
        target, self._trigger_target = self._trigger_target, None
        with self._translate_errors():
            self.link.setOfflineMode()
        if reason := self._try_call(self.link.startRecording, 1, 1, 1, 1):
            message = f"The tracker did not start recording ({reason}). Check the Host PC, and run the command again."
            raise TrackerError(message, "recording-not-started")
        self._delay(START_DELAY_MS)
        if not target:
            self._raise_if_stopped()
        elif not wait_for_fixation(target, self.get_gaze, self._is_trigger_cancelled, self._lab.font.size_px):
            raise RecordingAbortedError

    def _is_trigger_cancelled(self) -> bool:
        # The library repeats its last sample once recording has ended, which would pass as a fixation.
        self.check_recording()
        return self.calibration_display.key_router.read_stop_key()

    def check_recording(self) -> None:
        """Raise `SessionStoppedError` or `RecordingAbortedError` if recording was ended at the Host PC."""
        with self._translate_errors():
            try:
                return_code = self.link.isRecording()
            except RuntimeError:
                return_code = None
        if return_code == ABORT_EXPT:
            message = (
                "Stopped at the Host PC. All completed screens are saved. Run the same command to resume."
            )
            raise SessionStoppedError(message, "session-stopped")
        if return_code != TRIAL_OK:
            raise RecordingAbortedError

    def get_gaze(self) -> Point | None:
        """Return the latest gaze position of the right eye, or else the left, or None if both are missing."""
        with self._translate_errors():
            sample = self.link.getNewestSample()
        eyes = [sample.getRightEye(), sample.getLeftEye()] if sample else []
        return next((eye.getGaze() for eye in eyes if eye and MISSING_DATA not in eye.getGaze()), None)

    def stop_recording(self) -> None:
        """Wait `STOP_DELAY_MS`, and stop recording."""
        self._delay(STOP_DELAY_MS)
        with self._translate_errors():
            self.link.stopRecording()

    def message(self, text: str) -> None:
        """Write a message to the EDF file.

        Parameters
        ----------
        text
            1 to 119 ASCII characters, with no % and no leading number.

        Raises
        ------
        YomiatoError
            If `text` is invalid or the link is lost.
        """
        validate_tracker_message(text)
        with self._translate_errors():
            self.link.sendMessage(text)
        # The tracker drops messages that arrive in a burst.
        time.sleep(MESSAGE_GAP_MS / 1000)

    def close_file(self) -> None:
        """Close the file on the Host PC, after `CLOSE_DELAY_MS` for the last data to be written."""
        with self._translate_errors():
            self.link.setOfflineMode()
            self._delay(CLOSE_DELAY_MS)
            self._is_file_closed = True
            self.link.closeDataFile()

    def fetch_file(self, name: str, path: Path) -> None:
        """Copy `name`.EDF from the Host PC to `path`. Raise `TrackerError` if the transfer is incomplete."""
        if not self._is_file_closed:
            # A killed run leaves its file open.
            with suppress(TrackerError):
                self.close_file()
        # pylink gets a bare file name, since its C library may not handle a Japanese path.
        with create_temporary_directory(path.parent) as directory:
            with chdir(directory), self._translate_errors():
                reported_size = self.link.receiveDataFile(f"{name}.EDF", f"{name}.edf")
            received_path = directory / f"{name}.edf"
            received_size = received_path.stat().st_size if received_path.exists() else 0
            if not 0 < reported_size == received_size:
                message = f"Received {received_size:,} bytes, but the tracker reported {reported_size:,}."
                raise TrackerError(message, "incomplete-transfer")
            move_path(received_path, path)


@contextmanager
def connect_tracker(lab: LabSettings) -> Iterator[EyeLinkTracker]:
    """Connect to the tracker and apply the settings in `lab`. There is no fallback to pylink's dummy mode."""
    try:
        import pylink

        open_link = pylink.EyeLink
    except (ImportError, AttributeError) as error:
        message = (
            "SR Research's pylink is not installed. Uninstall the unrelated package named pylink if it is "
            "installed, and run this in the yomiato directory: python start.py install eyelink"
        )
        raise YomiatoError(message, "missing-dependency") from error
    try:
        link = open_link(lab.tracker.address)
    except RuntimeError as error:
        message = (
            f"No tracker answers at {lab.tracker.address}. Start the EyeLink program on the Host PC, and check "
            "the cable and this computer's IP address, which is usually 100.1.1.2. "
            "To try the study without a tracker, use yomiato rehearse."
        )
        raise TrackerError(message, "tracker-not-found") from error
    try:
        tracker = EyeLinkTracker(pylink, link, lab)
        tracker.apply_settings()
        yield tracker
    finally:
        with suppress(RuntimeError):
            link.close()
