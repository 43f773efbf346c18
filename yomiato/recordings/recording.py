"""The tables of one EyeLink recording."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from yomiato.core.errors import Problem

EYES = ("left", "right")
# The simulated tracker writes this line in the header of its files.
SIMULATED_HEADER_LINE = "SIMULATED BY yomiato"

type ColumnDict = dict[str, Any]


def _make_float_schema(names: str) -> dict[str, type]:
    return dict.fromkeys(names.split(), float)


EVENT_SCHEMA = {"eye": str, **_make_float_schema("start_ms end_ms duration_ms")}
TABLE_SCHEMAS: dict[str, dict[str, type]] = {
    "blocks": {
        "block": int,
        **_make_float_schema("start_ms end_ms"),
        "eyes": str,
        "rate_hz": float,
        "pupil_unit": str,
        **dict.fromkeys(["has_samples", "has_events", "complete", "detected"], bool),
    },
    "fixations": {**EVENT_SCHEMA, **_make_float_schema("x y pupil")},
    "saccades": {
        **EVENT_SCHEMA,
        **_make_float_schema("start_x start_y end_x end_y amplitude_deg peak_velocity"),
        "blink": bool,
    },
    "blinks": EVENT_SCHEMA,
    "messages": {"time_ms": float, "text": str, "offset_ms": float},
    "samples": _make_float_schema("time_ms left_x left_y left_pupil right_x right_y right_pupil"),
    "buttons": {"time_ms": float, "button": int, "pressed": bool},
    "inputs": {"time_ms": float, "value": int},
    "calibrations": {"time_ms": float, "eye": str, "model": str, "grade": str},
    "validations": {
        "time_ms": float,
        **dict.fromkeys(["eye", "model", "grade"], str),
        **_make_float_schema("mean_error_deg max_error_deg offset_deg offset_x offset_y"),
    },
    "validation_points": {
        "time_ms": float,
        "eye": str,
        **_make_float_schema("x y offset_deg offset_x offset_y"),
    },
    "drift_checks": {
        "time_ms": float,
        "eye": str,
        **_make_float_schema("x y offset_deg offset_x offset_y"),
        "aborted": bool,
    },
    "trials": {
        "trial": int,
        "trial_id": str,
        "attempt": int,
        **_make_float_schema("start_ms end_ms"),
        "result": str,
    },
    "variables": {"trial": int, "trial_id": str, "time_ms": float, "name": str, "value": str},
}


def build_recording_table(name: str, columns: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """Build the table `name` from `columns`, in the order and types of its schema. None gives an empty table."""
    schema = TABLE_SCHEMAS[name]
    return pd.DataFrame(
        {column: _cast_column(columns[column] if columns else [], dtype) for column, dtype in schema.items()},
        copy=False,
    )


def _cast_column(values: Any, dtype: type) -> Any:
    return pd.array(values, dtype="str") if dtype is str else np.asarray(values, dtype=dtype)


def _make_factory(name: str) -> Callable[[], pd.DataFrame]:
    return partial(build_recording_table, name)


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """The contents of one EDF or ASC file.

    Times are milliseconds on the tracker's clock, and positions are pixels from the top left.

    Attributes
    ----------
    path : Path
        The source file.
    header : str
        The text of the file's header.
    blocks : DataFrame
        One row for each interval from the start of recording to its end.
    fixations, saccades, blinks : DataFrame
        One row for each event of each eye.
    messages, buttons, inputs : DataFrame
        One row for each message, button change or input port value.
    samples : DataFrame
        Gaze position and pupil size. It is empty unless samples were requested.
    calibrations, validations, validation_points, drift_checks : DataFrame
        The tracker's reports, parsed from the messages.
    trials, variables : DataFrame
        The TRIALID, TRIAL_RESULT and TRIAL_VAR messages, and OpenSesame's var messages, parsed.
    problems : tuple of Problem
        Data that was lost or skipped.
    """

    path: Path = Path()
    header: str = ""
    blocks: pd.DataFrame = field(default_factory=_make_factory("blocks"))
    fixations: pd.DataFrame = field(default_factory=_make_factory("fixations"))
    saccades: pd.DataFrame = field(default_factory=_make_factory("saccades"))
    blinks: pd.DataFrame = field(default_factory=_make_factory("blinks"))
    messages: pd.DataFrame = field(default_factory=_make_factory("messages"))
    samples: pd.DataFrame = field(default_factory=_make_factory("samples"))
    buttons: pd.DataFrame = field(default_factory=_make_factory("buttons"))
    inputs: pd.DataFrame = field(default_factory=_make_factory("inputs"))
    calibrations: pd.DataFrame = field(default_factory=_make_factory("calibrations"))
    validations: pd.DataFrame = field(default_factory=_make_factory("validations"))
    validation_points: pd.DataFrame = field(default_factory=_make_factory("validation_points"))
    drift_checks: pd.DataFrame = field(default_factory=_make_factory("drift_checks"))
    trials: pd.DataFrame = field(default_factory=_make_factory("trials"))
    variables: pd.DataFrame = field(default_factory=_make_factory("variables"))
    problems: tuple[Problem, ...] = ()

    @property
    def simulated(self) -> bool:
        """Whether the simulated tracker wrote the file."""
        return SIMULATED_HEADER_LINE in self.header

    def get_tables(self) -> dict[str, pd.DataFrame]:
        """Return all tables by name."""
        return {name: getattr(self, name) for name in TABLE_SCHEMAS}

    def __repr__(self) -> str:
        counts = [f"{len(rows):,} {name}" for name, rows in self.get_tables().items() if len(rows)]
        if self.problems:
            counts.append(f"{len(self.problems)} problems")
        return f"<Recording {Path(self.path).name}: {', '.join(counts) or 'empty'}>"
