"""The events that a simulated tracker has recorded, and their conversion to a `Recording`."""

import math
import random
from collections.abc import Sequence

import numpy as np
import pandas as pd

from yomiato.recordings.recording import (
    SIMULATED_HEADER_LINE,
    TABLE_SCHEMAS,
    Recording,
    build_recording_table,
)
from yomiato.simulation.reader_model import SimulatedFixation

HEADER = "\n".join(
    [
        "TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED",
        "VERSION: EYELINK II 1",
        "SOURCE: EYELINK CL",
        SIMULATED_HEADER_LINE,
    ]
)
PX_PER_DEG = 35
PUPIL_AREA = 1000
NOISE_PX = 0.4


class SimulatedFile:
    """One monocular data file, in memory."""

    def __init__(self, eye: str, rate_hz: int) -> None:
        self.eye, self.rate_hz = eye, rate_hz
        self.sample_interval_ms = max(1000 // rate_hz, 1)
        self.messages: list[tuple[float, str]] = []
        self._blocks: list[list[float]] = []
        self._fixations: list[tuple[float, ...]] = []
        self._saccades: list[tuple[float, ...]] = []
        self._blinks: list[tuple[float, ...]] = []

    def _round_up_to_sample(self, time_ms: float) -> int:
        return math.ceil(time_ms / self.sample_interval_ms) * self.sample_interval_ms

    def start_block(self, time_ms: float) -> float:
        """Start a recording block at the first sample from `time_ms`, and return that sample's time."""
        start_ms = self._round_up_to_sample(time_ms)
        self._blocks.append([start_ms, start_ms])
        return start_ms

    def stop_block(self, time_ms: float) -> None:
        """Set the end of the current block to the first sample from `time_ms`."""
        self._blocks[-1][1] = self._round_up_to_sample(time_ms)

    def add_scanpath(
        self, scanpath: Sequence[SimulatedFixation], onset_ms: float, rng: random.Random, lost: range
    ) -> list[tuple[float, float]]:
        """Add the events of `scanpath`, and return each fixation's start and duration, rounded up to samples.

        The first fixation is on the drift target, so in the file it starts with the block, before `onset_ms`.
        The fixations with indices in `lost` become one blink, which is how an EyeLink records track loss.
        """
        intervals: list[tuple[float, float]] = []
        origin, origin_end_ms, end_ms = scanpath[0], onset_ms, onset_ms
        for index, fixation in enumerate(scanpath):
            start_ms, lead_in_ms = end_ms, 0.0
            if not index:
                lead_in_ms = onset_ms - self._blocks[-1][0]
            elif index not in lost:
                blink_ms = self._round_up_to_sample(rng.uniform(60, 160)) if fixation.blink_before else 0
                start_ms = self._add_saccade(
                    origin, fixation, origin_end_ms, end_ms - origin_end_ms + blink_ms
                )
            duration_ms = self._round_up_to_sample(fixation.duration_ms)
            intervals.append((start_ms, duration_ms))
            end_ms = start_ms + duration_ms
            if index not in lost:
                self._fixations.append(
                    (start_ms - lead_in_ms, duration_ms + lead_in_ms, fixation.x, fixation.y, PUPIL_AREA)
                )
                origin, origin_end_ms = fixation, end_ms
        if end_ms > origin_end_ms:
            self._blinks.append((origin_end_ms, end_ms - origin_end_ms))
        self.stop_block(end_ms)
        return intervals

    def _add_saccade(
        self, origin: SimulatedFixation, target: SimulatedFixation, start_ms: float, blink_ms: float
    ) -> float:
        """Add the saccade, with a blink inside it unless `blink_ms` is 0, and return its end time."""
        amplitude = math.hypot(target.x - origin.x, target.y - origin.y) / PX_PER_DEG
        duration_ms: float = self._round_up_to_sample(20 + 2.2 * amplitude)
        if blink_ms:
            self._blinks.append((start_ms + duration_ms, blink_ms))
            duration_ms += blink_ms + duration_ms
        peak_velocity = round(1600 * amplitude / duration_ms)
        self._saccades.append(
            (
                start_ms,
                duration_ms,
                origin.x,
                origin.y,
                target.x,
                target.y,
                round(amplitude, 2),
                peak_velocity,
            )
        )
        return start_ms + duration_ms

    def build_recording(self, noise_seed: int | None) -> Recording:
        """Return the file's contents. `noise_seed` seeds the samples' noise; if it is None, there are no samples."""
        blocks = pd.DataFrame(self._blocks, columns=["start_ms", "end_ms"])
        fixations = self._build_event_table("fixations", self._fixations)
        blinks = self._build_event_table("blinks", self._blinks)
        if noise_seed is None:
            samples = build_recording_table("samples")
        else:
            samples = self._build_sample_table(blocks, fixations, blinks, noise_seed)
        return Recording(
            header=HEADER,
            blocks=blocks.assign(eyes=self.eye, rate_hz=self.rate_hz),
            fixations=fixations,
            saccades=self._build_event_table("saccades", self._saccades),
            blinks=blinks,
            messages=pd.DataFrame(self.messages, columns=["time_ms", "text"]),
            samples=samples,
        )

    def _build_event_table(self, name: str, rows: list[tuple[float, ...]]) -> pd.DataFrame:
        columns = [column for column in TABLE_SCHEMAS[name] if column not in {"eye", "end_ms", "blink"}]
        events = pd.DataFrame(rows, columns=columns, dtype=float)
        return events.assign(
            eye=self.eye, end_ms=events["start_ms"] + events["duration_ms"] - 1000 / self.rate_hz
        )

    def _build_sample_table(
        self, blocks: pd.DataFrame, fixations: pd.DataFrame, blinks: pd.DataFrame, seed: int
    ) -> pd.DataFrame:
        """Return noisy samples that are constant in fixations, linear in saccades and missing in blinks."""
        time_ms = np.concatenate(
            [np.arange(start, end, 1000 / self.rate_hz) for start, end in blocks.to_numpy()]
        )
        knots_ms = fixations[["start_ms", "end_ms"]].to_numpy().ravel()
        is_blink = np.searchsorted(blinks["start_ms"], time_ms, "right") > np.searchsorted(
            blinks["end_ms"], time_ms
        )
        rng = np.random.default_rng(seed)
        samples = {"time_ms": time_ms, f"{self.eye}_pupil": np.where(is_blink, np.nan, PUPIL_AREA)}
        for axis in "xy":
            gaze = np.interp(time_ms, knots_ms, fixations[axis].repeat(2)) + rng.normal(
                0, NOISE_PX, len(time_ms)
            )
            samples[f"{self.eye}_{axis}"] = np.where(is_blink, np.nan, gaze.round(1))
        return pd.DataFrame(samples, copy=False).reindex(columns=list(TABLE_SCHEMAS["samples"]))
