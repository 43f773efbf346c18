"""The interfaces of players and devices. A display and its keyboard report milliseconds on one clock."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from yomiato.core.errors import YomiatoError
from yomiato.hardware.steps import Step, StepResult

type Point = tuple[float, float]
"""x, y: in pixels from the top left."""


class KeyPress(NamedTuple):
    """A key's PsychoPy name, and the time at which it went down."""

    key: str
    time_ms: float


class ValidationResult(NamedTuple):
    """The gaze error of a validation. The field names are the keys of the `calibrated` entry."""

    mean_error_deg: float
    max_error_deg: float | None = None
    """None if the tracker reports it only in its data file."""


class SessionStoppedError(YomiatoError):
    """The participant or the experimenter stopped the run."""


class TrackerError(YomiatoError):
    """The tracker or its link failed."""


class RecordingAbortedError(Exception):
    """The current screen's recording was aborted at the Host PC, or its gaze trigger failed. The screen is repeated."""


class DriftCheckRejectedError(Exception):
    """The participant pressed a key at the target, but the tracker found their gaze too far from it."""


class Display(Protocol):
    """The participant's monitor."""

    def describe_device(self) -> Mapping[str, object]:
        """Return metadata for the journal, such as sizes and the refresh rate."""

    def load_step(self, step: Step) -> None:
        """Render and upload all frames of `step`, without changing the display."""

    def show_frame(self, frame_index: int) -> float:
        """Flip to a frame of the loaded step, and return the time of the flip."""

    def clear(self) -> None:
        """Flip to the background. The loaded step stays loaded."""


class Keyboard(Protocol):
    """The participant's keyboard."""

    def describe_device(self) -> Mapping[str, object]:
        """Return metadata for the journal."""

    def wait_for_key(self, keys: Collection[str], since_ms: float, timeout_ms: float) -> KeyPress | None:
        """Return the first of `keys` to go down after `since_ms`, or None on timeout. Held keys are ignored.

        A real keyboard also returns an earlier, unread press of Escape.
        """


class Tracker(Protocol):
    """An eye tracker. Any method may raise `TrackerError`."""

    file_suffix: str
    """The extension of the files that `fetch_file` writes."""

    def describe_device(self) -> Mapping[str, object]:
        """Return metadata for the journal."""

    def open_file(self, name: str) -> None:
        """Create the data file `name` on the Host PC."""

    def run_calibration(self) -> ValidationResult | None:
        """Calibrate and validate. Return None if no validation was completed."""

    def run_drift_check(self, x: int, y: int) -> bool:
        """Show a target until the participant fixates it. Return False to request a new calibration.

        Raise `DriftCheckRejectedError` if the check should be repeated.
        """

    def start_recording(self) -> None:
        """Start writing gaze to the data file. Return when the screen may appear, or raise `RecordingAbortedError`."""

    def check_recording(self) -> None:
        """Raise `RecordingAbortedError` or `TrackerError` if the tracker is no longer recording."""

    def get_gaze(self) -> Point | None:
        """Return the latest gaze position while recording, or None in a blink or if it is unknown."""

    def stop_recording(self) -> None:
        """Stop writing gaze to the data file."""

    def message(self, text: str) -> None:
        """Write `text` to the data file with the current time."""

    def close_file(self) -> None:
        """Close the data file."""

    def fetch_file(self, name: str, path: Path) -> None:
        """Copy the closed data file `name`, from this run or an earlier one, to `path`."""


@dataclass(frozen=True)
class Devices:
    """The open devices of a session.

    Attributes
    ----------
    display
        Its `window` is the PsychoPy window.
    keyboard
        The participant's keyboard.
    tracker
        None unless the method records gaze. Its `message` writes to the EDF, and its `link` is the
        `pylink.EyeLink`.
    simulated
        Whether the session is stored as simulated.
    """

    display: Display
    keyboard: Keyboard
    tracker: Tracker | None = None
    simulated: bool = False


class Apparatus(Protocol):
    """The part of a player that a session calls directly. None of its methods waits for the participant."""

    @property
    def tracker(self) -> Tracker | None:
        """The eye tracker, if there is one."""

    def describe_devices(self) -> Mapping[str, Mapping[str, object]]:
        """Return the `display` and `keyboard` fields of the journal's `run` entry."""

    def preload_step(self, step: Step) -> None:
        """Do the slow preparation for `step`, which is the next to be presented."""

    def clear_display(self) -> None:
        """Flip to the background."""


class Player(Apparatus, Protocol):
    """An apparatus that presents steps synchronously."""

    def present_step(self, step: Step) -> StepResult:
        """Present all frames of `step`. An exception before its onset is wrapped in `StepCancelledError`."""
