"""Write one recording as BIDS eye-tracking files. Its header and messages are not copied."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from yomiato.analysis.export.formats import describe_columns, write_compressed_tsv, write_json
from yomiato.recordings.recording import EYES, Recording

ROWS_PER_CHUNK = 200_000
SAMPLE_COLUMNS = {"x_coordinate": "x", "y_coordinate": "y", "pupil_size": "pupil"}
"""The suffix of each column in `Recording.samples`, by its BIDS name."""
EVENT_COLUMNS = [
    *["onset", "duration", "trial_type", "x", "y", "pupil", "start_x", "start_y", "end_x", "end_y"],
    *["amplitude_deg", "peak_velocity", "mean_error_deg", "max_error_deg", "offset_deg"],
]


def get_origin_ms(recording: Recording) -> float:
    """Return the tracker time that is 0 in the exported files."""
    return float(recording.blocks["start_ms"].min())


def write_physio(stem: Path, recording: Recording, task_fields: dict[str, Any]) -> None:
    """Write each recorded eye's samples and events, with sidecars, to paths that start with `stem`."""
    blocks = recording.blocks
    eyes = [eye for eye in EYES if blocks["eyes"].str.contains(f"{eye}|both").any()]
    rate_hz = float(np.nan_to_num(blocks["rate_hz"].max(), nan=1000))
    for eye_number, eye in enumerate(eyes, 1):
        name = f"{stem.name}_recording-eye{eye_number}"
        write_compressed_tsv(
            stem.with_name(f"{name}_physio.tsv.gz"), _iter_sample_chunks(recording, eye, rate_hz)
        )
        write_json(
            stem.with_name(f"{name}_physio.json"), task_fields | _describe_samples(recording, eye, rate_hz)
        )
        if len(events := _build_eye_events(recording, eye)):
            write_compressed_tsv(stem.with_name(f"{name}_physioevents.tsv.gz"), [events])
            sidecar = {
                **task_fields,
                "Columns": EVENT_COLUMNS,
                "Description": "Fixations, saccades, blinks and checks of accuracy, before any cleaning.",
                "OnsetSource": "timestamp",
                **describe_columns("physioevents", EVENT_COLUMNS),
            }
            write_json(stem.with_name(f"{name}_physioevents.json"), sidecar)


def _iter_sample_chunks(recording: Recording, eye: str, rate_hz: float) -> Iterator[pd.DataFrame]:
    """Yield the samples at an even rate. BIDS derives a row's time from its index, so pauses are empty rows."""
    samples, interval_ms, origin_ms = recording.samples, 1000 / rate_hz, get_origin_ms(recording)
    time_ms = samples["time_ms"].to_numpy() - origin_ms
    sample_rows = np.floor(time_ms / interval_ms + 0.5).astype(np.int64)
    end_ms = np.nanmax([0, recording.blocks["end_ms"].max() - origin_ms])
    row_count = 1 + (int(sample_rows.max()) if len(sample_rows) else int(end_ms / interval_ms))
    columns = [time_ms, *(samples[f"{eye}_{suffix}"].to_numpy() for suffix in SAMPLE_COLUMNS.values())]
    for first_row in range(0, row_count, ROWS_PER_CHUNK):
        rows = np.arange(first_row, min(first_row + ROWS_PER_CHUNK, row_count))
        sample_indices = np.flatnonzero((sample_rows >= first_row) & (sample_rows <= rows[-1]))
        values = np.full((len(columns), len(rows)), np.nan)
        values[0] = rows * interval_ms
        values[:, sample_rows[sample_indices] - first_row] = [column[sample_indices] for column in columns]
        yield pd.DataFrame(values.T, columns=["timestamp", *SAMPLE_COLUMNS])


def _build_eye_events(recording: Recording, eye: str) -> pd.DataFrame:
    tables = {"fixation": recording.fixations, "saccade": recording.saccades, "blink": recording.blinks}
    for trial_type, checks in {
        "validation": recording.validations,
        "drift_check": recording.drift_checks,
    }.items():
        checks = checks.drop(columns=["x", "y"], errors="ignore")
        tables[trial_type] = checks.assign(start_ms=checks["time_ms"], duration_ms=0.0)
    events = pd.concat(
        [table[table["eye"] == eye].assign(trial_type=trial_type) for trial_type, table in tables.items()]
    )
    events = events.assign(
        onset=events["start_ms"] - get_origin_ms(recording), duration=events["duration_ms"] / 1000
    )
    return events.sort_values("onset", kind="stable")[EVENT_COLUMNS]


def _describe_samples(recording: Recording, eye: str, rate_hz: float) -> dict[str, Any]:
    """Return the fields of the samples' sidecar."""
    calibrations = recording.calibrations[recording.calibrations["eye"] == eye]
    columns = ["timestamp", *SAMPLE_COLUMNS]
    definitions = describe_columns("physio", columns)
    pupil_measure = " or ".join(recording.blocks["pupil_unit"].dropna().str.lower().unique())
    pupil_description = f"The pupil's {pupil_measure or 'area or diameter'}, in the tracker's units."
    return {
        "Columns": columns,
        "SamplingFrequency": rate_hz,
        "StartTime": 0,
        "PhysioType": "eyetrack",
        "RecordedEye": eye,
        "SampleCoordinateSystem": "gaze-on-screen",
        "Manufacturer": "simulated" if recording.simulated else "SR Research",
        "CalibrationCount": len(calibrations),
        "CalibrationType": ", ".join(calibrations["model"].dropna().unique()) or None,
        **definitions,
        "pupil_size": definitions["pupil_size"] | {"Description": pupil_description},
    }
