"""Build a `Recording` from the output of the ASC or EDF parser."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.recordings.eyelink.message_parser import (
    build_message_table,
    decode_tracker_text,
    parse_message_tables,
)
from yomiato.recordings.eyelink.variables import parse_variables
from yomiato.recordings.intervals import mark_overlaps
from yomiato.recordings.recording import EYES, TABLE_SCHEMAS, ColumnDict, Recording, build_recording_table

MAX_RECORDS = 5_000_000
MISSING_TIME = 2**32 - 1
# An event's duration is `end - start` plus one sample interval, which is below this on every tracker.
MAX_SAMPLE_MS = 50


@dataclass
class RecordingBlock:
    """The settings of one interval from the start of recording to its end."""

    start_ms: float
    eyes: tuple[str, ...]
    has_samples: bool = False
    has_events: bool = False
    end_ms: float = np.nan
    rate_hz: float = np.nan
    pupil_unit: str | None = None
    prescaler: float = 1


@dataclass
class ParsedFile:
    """A file's unvalidated records. Events have the column `is_right` in place of `eye`. Samples load lazily."""

    path: Path
    header: bytes
    blocks: list[RecordingBlock]
    events: dict[str, ColumnDict]
    message_timestamps: list[float]
    message_bodies: list[bytes]
    buttons: ColumnDict
    inputs: ColumnDict
    read_samples: Callable[[], ColumnDict]
    problems: list[Problem] = field(default_factory=list)

    def add_warning(self, code: str, message: str) -> None:
        """Append a warning about the file to `problems`."""
        self.problems.append(Problem(code, Location(self.path), message, "warning"))


def make_record_limit_error(path: Path) -> YomiatoError:
    """Return the error for a file that exceeds `MAX_RECORDS`."""
    message = f"the file is over the limit of {MAX_RECORDS:,} events and messages. Record shorter files."
    return YomiatoError(message, "too-many-records", Location(path))


def assemble_recording(parsed: ParsedFile, include_samples: bool) -> Recording:
    """Validate the records in `parsed` and convert them to tables."""
    events = {name: _select_valid_events(name, columns, parsed) for name, columns in parsed.events.items()}
    _mark_blink_saccades(events["saccades"], events["blinks"])
    messages = build_message_table(parsed.message_timestamps, parsed.message_bodies)
    has_unended_block = any(np.isnan(block.end_ms) and block.has_samples for block in parsed.blocks)
    if include_samples or has_unended_block:
        samples = _build_sample_table(parsed, events["blinks"])
    else:
        samples = build_recording_table("samples")
    times = [parsed.message_timestamps, *(columns["end_ms"] for columns in events.values())]
    blocks = _build_block_table(
        parsed, [*times, samples["time_ms"].to_numpy()] if has_unended_block else times
    )
    last_ms = max(np.max(values, initial=0) for values in [*times, blocks["end_ms"].to_numpy()])
    _report_lost_messages(parsed)
    recording = Recording(
        parsed.path,
        decode_tracker_text(parsed.header).strip(),
        blocks,
        **{name: build_recording_table(name, columns) for name, columns in events.items()},
        messages=messages,
        samples=samples if include_samples else build_recording_table("samples"),
        buttons=build_recording_table("buttons", parsed.buttons),
        inputs=build_recording_table("inputs", parsed.inputs),
        **parse_message_tables(messages, last_ms),
        problems=tuple(dict.fromkeys(parsed.problems)),
    )
    return replace(recording, variables=parse_variables(recording))


def _select_valid_events(name: str, events: ColumnDict, parsed: ParsedFile) -> ColumnDict:
    """Return `events` in time order, without duplicates and events whose times are inconsistent."""
    start, end, duration = events["start_ms"], events["end_ms"], events["duration_ms"]
    is_valid = (start >= 0) & (start <= end) & (end < MISSING_TIME) & (duration >= 0)
    is_valid &= abs(duration - (end - start)) <= MAX_SAMPLE_MS
    order = np.lexsort((~is_valid, events["is_right"], start))
    is_valid[order[1:]] &= (start[order[1:]] != start[order[:-1]]) | np.diff(events["is_right"][order])
    if not is_valid.all():
        first = is_valid.argmin()
        parsed.add_warning(
            "impossible-event",
            f"invalid or duplicate {name} were skipped: {(~is_valid).sum()}. The first has "
            f"start_ms={start[first]:.0f}, end_ms={end[first]:.0f} and duration_ms={duration[first]:.0f}.",
        )
    order = order[is_valid[order]]
    valid_events = {column: values[order] for column, values in events.items()}
    valid_events["eye"] = pd.array(EYES, dtype="str").take(valid_events["is_right"].astype(int))
    if "pupil" in valid_events:
        valid_events["pupil"][valid_events["pupil"] == 0] = np.nan
    return valid_events


def _mark_blink_saccades(saccades: ColumnDict, blinks: ColumnDict) -> None:
    """Flag the saccades that contain a blink. They are eyelid movement, so amplitude and velocity become NaN."""
    has_blink = np.zeros(len(saccades["is_right"]), dtype=bool)
    for is_right in (False, True):
        saccade_mask, blink_mask = saccades["is_right"] == is_right, blinks["is_right"] == is_right
        has_blink[saccade_mask] = mark_overlaps(
            saccades["start_ms"][saccade_mask],
            saccades["end_ms"][saccade_mask],
            blinks["start_ms"][blink_mask],
            blinks["end_ms"][blink_mask],
        )
    saccades["blink"] = has_blink
    saccades["amplitude_deg"][has_blink] = saccades["peak_velocity"][has_blink] = np.nan


def _build_sample_table(parsed: ParsedFile, blinks: ColumnDict) -> pd.DataFrame:
    columns = parsed.read_samples()
    time = columns.get("time_ms", np.empty(0))
    if any(block.rate_hz > 1000 for block in parsed.blocks):
        # At 2000 Hz, two samples can share an integer timestamp.
        time[1:][time[1:] == time[:-1]] += 0.5
    for is_right, eye in enumerate(EYES):
        if (pupil := columns.get(f"{eye}_pupil")) is not None:
            pupil[pupil == 0] = np.nan
        # Positions recorded during a blink are not gaze. SR Research's converter also removes them.
        blink_mask = blinks["is_right"] == is_right
        is_in_blink = _mark_times_within(time, blinks["start_ms"][blink_mask], blinks["end_ms"][blink_mask])
        for name in columns:
            if name.startswith(eye):
                columns[name][is_in_blink] = np.nan
    schema = TABLE_SCHEMAS["samples"]
    missing_columns = {name: np.full(len(time), np.nan) for name in schema if name not in columns}
    return pd.DataFrame(dict.fromkeys(schema) | missing_columns | columns, copy=False)


def _mark_times_within(time: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return an index that selects the elements of `time` inside any closed interval. `start` is sorted."""
    if not len(start):
        return np.empty(0, dtype=int)
    if (time[1:] < time[:-1]).any():
        return mark_overlaps(time, time, start, end)
    is_within = np.zeros(len(time), dtype=bool)
    firsts, stops = np.searchsorted(time, start), np.maximum.accumulate(np.searchsorted(time, end, "right"))
    for first, stop in zip(np.maximum(firsts, np.append(0, stops[:-1])), stops, strict=True):
        is_within[first:stop] = True
    return is_within


def _build_block_table(parsed: ParsedFile, record_times: list) -> pd.DataFrame:
    """Build the `blocks` table. A block with no end record ends at the last of its `record_times`."""
    blocks = parsed.blocks
    columns: ColumnDict = {
        name: [getattr(block, name) for block in blocks] for name in RecordingBlock.__annotations__
    }
    start, end = np.array(columns["start_ms"]), np.array(columns["end_ms"])
    is_complete = ~np.isnan(end)
    if not is_complete.all():
        times = np.sort(np.concatenate([start, *record_times]))
        last_ms = times[np.searchsorted(times, np.append(start[1:], np.inf)) - 1]
        end = np.where(is_complete, end, np.maximum(start, last_ms))
        first = is_complete.argmin()
        parsed.add_warning(
            "cut-short",
            f"the block that starts at {start[first]:.0f} ms is truncated: it has no end record. "
            f"All complete records were read, up to {end[first]:.0f} ms.",
        )
    columns["eyes"] = ["both" if len(eyes) == 2 else eyes[0] for eyes in columns["eyes"]]
    columns |= {"block": np.arange(len(blocks)) + 1, "end_ms": end, "complete": is_complete}
    return build_recording_table("blocks", columns | {"detected": np.zeros(len(blocks))})


def _report_lost_messages(parsed: ParsedFile) -> None:
    if b"MESSAGES LOST" not in b"".join(parsed.message_bodies):
        return
    for timestamp, body in zip(parsed.message_timestamps, parsed.message_bodies, strict=True):
        if match := re.search(rb"ERROR MESSAGES LOST ?\d*", body):
            parsed.add_warning(
                "messages-lost",
                f"the tracker lost messages at {timestamp:.0f} ms ({match[0].decode()}). "
                "Check the trials and areas near that time.",
            )
