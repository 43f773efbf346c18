"""A simulated eye tracker, on a clock that takes no real time."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yomiato.hardware.protocols import TrackerError, ValidationResult
from yomiato.recordings.recording import Recording
from yomiato.recordings.write import write_recording
from yomiato.simulation.artefacts import ArtefactSampler
from yomiato.simulation.devices.tracker_file import SimulatedFile
from yomiato.simulation.reader_model import DriftModel, SimulatedFixation, SimulatedWord
from yomiato.study.settings.lab import LabSettings

CALIBRATION_MS = 30_000
DRIFT_CHECK_MS = 800
LEAD_IN_MS = 100


@dataclass
class SimulatedClock:
    """The time that a simulated player and its tracker share."""

    now_ms: float = 100_000


class SimulatedTracker:
    """A `Tracker` that records scanpaths with vertical drift and, with `artefacts`, track loss.

    Its files persist between runs, as on a Host PC.
    """

    def __init__(
        self,
        clock: SimulatedClock,
        lab: LabSettings,
        seed: int | str,
        drift_lines: float,
        file_suffix: str = ".asc",
        with_samples: bool = True,
        *,
        artefacts: bool = False,
    ) -> None:
        self.file_suffix = file_suffix
        self._true_fixations: list[tuple[str, float, float, SimulatedFixation]] = []
        self._clock, self._lab = clock, lab
        self._drift_lines, self._with_samples = drift_lines, with_samples
        self._rng = random.Random(f"tracker {seed}")
        self._artefacts = ArtefactSampler(f"tracker {seed}", artefacts)
        self._eye = "right" if self._rng.random() < 0.7 else "left"
        self._eye_label = f"{self._eye[0]} {self._eye}".upper()
        self._files: dict[str, SimulatedFile] = {}

    @property
    def true_fixations(self) -> list[dict[str, Any]]:
        """Each recorded fixation without drift, timed from its screen's onset."""
        return [
            {"screen": screen, "start_ms": start_ms, **fixation._asdict(), "duration_ms": duration_ms}
            for screen, start_ms, duration_ms, fixation in self._true_fixations
        ]

    def describe_device(self) -> dict[str, object]:
        """Mark the tracker as simulated."""
        return {"simulated": True}

    def open_file(self, name: str) -> None:
        """Create the data file `name` in memory."""
        self._file = self._files[name] = SimulatedFile(self._eye, self._lab.tracker.nominal_rate_hz)
        screen = self._lab.screen
        self.message(f"DISPLAY_COORDS 0 0 {screen.width_px - 1} {screen.height_px - 1}")

    def run_calibration(self) -> ValidationResult:
        """Sample a validation, and write an EyeLink's messages for it."""
        self._clock.now_ms += CALIBRATION_MS
        mean_error = round(0.35 * self._rng.lognormvariate(0, 0.35), 2)
        max_error = round(mean_error * self._rng.uniform(1.4, 2.4), 2)
        label = f"{self._lab.tracker.calibration} {self._eye_label}"
        grade = "GOOD" if mean_error < 1 and max_error < 1.5 else "FAIR"
        self.message(f"!CAL CALIBRATION {label} GOOD")
        self.message(
            f"!CAL VALIDATION {label} {grade} ERROR {mean_error} avg. {max_error} max OFFSET 0.00 deg. 0.0,0.0 pix."
        )
        return ValidationResult(mean_error, max_error)

    def run_drift_check(self, x: int, y: int) -> bool:
        """Write a drift check with a sampled offset. It always passes."""
        self._clock.now_ms += DRIFT_CHECK_MS
        offset_deg = self._rng.uniform(0, 0.5)
        self.message(f"DRIFTCORRECT {self._eye_label} at {x},{y} OFFSET {offset_deg:.2f} deg. 0.0,0.0 pix.")
        return True

    def start_recording(self) -> None:
        """Start a recording block."""
        self._clock.now_ms = self._file.start_block(self._clock.now_ms) + LEAD_IN_MS

    def record_scanpath(
        self, screen: str, scanpath: Sequence[SimulatedFixation], words: Sequence[SimulatedWord]
    ) -> None:
        """Record `scanpath` from the current time, and advance the clock to its last sample."""
        rng, sd, onset_ms = self._rng, self._drift_lines, self._clock.now_ms
        drift = DriftModel(rng.gauss(0, sd), rng.gauss(0, sd), rng.gauss(0, sd / 4), sd / 4)
        lost = self._artefacts.sample_track_loss(len(scanpath))
        intervals = self._file.add_scanpath(drift.apply_drift(scanpath, words, rng), onset_ms, rng, lost)
        self._true_fixations += [
            (screen, start_ms - onset_ms, duration_ms, fixation)
            for index, (fixation, (start_ms, duration_ms)) in enumerate(zip(scanpath, intervals, strict=True))
            if index not in lost
        ]
        self._clock.now_ms = sum(intervals[-1]) - self._file.sample_interval_ms

    def check_recording(self) -> None:
        """Do nothing: a simulated recording is never aborted."""

    def get_gaze(self) -> None:
        """Return None: a scanpath is recorded at once, so there is no current position."""

    def stop_recording(self) -> None:
        """End the recording block."""
        self._file.stop_block(self._clock.now_ms)

    def message(self, text: str) -> None:
        """Add `text` to the data file with the current time."""
        self._file.messages.append((self._clock.now_ms, text))

    def close_file(self) -> None:
        """Do nothing: the file is in memory until it is fetched."""

    def fetch_file(self, name: str, path: Path) -> None:
        """Write the data file `name` to `path`, in the format of its extension."""
        write_recording(self.build_recording(name), path)

    def build_recording(self, name: str) -> Recording:
        """Return the contents of the data file `name`."""
        if name not in self._files:
            raise TrackerError(
                f"Recording {name!r} not found on the simulated tracker. Available recordings: {list(self._files)}.",
                "recording-not-found",
            )
        noise_seed = self._rng.getrandbits(32) if self._with_samples else None
        return self._files[name].build_recording(noise_seed)
