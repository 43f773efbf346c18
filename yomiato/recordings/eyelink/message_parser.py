"""Decode tracker messages, and parse the calibration reports and trials in them."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from yomiato.core.files import JAPANESE_AND_WESTERN_ENCODINGS, decode_text
from yomiato.recordings.recording import TABLE_SCHEMAS, build_recording_table

PADDING_BYTES = b" \t\r\n\0"
PADDED_LINE_END = re.compile(r"(?<![ \t\r])[ \t\r]+\n")
# A number of more than seven digits is part of the text, such as a clock time.
TIME_OFFSET = re.compile(rb"(?:\xef\xbb\xbf)?([-+]?\d{1,7})[ \t]+(?=[^ \t])")

_NUMBER = r"(-?\d+(?:\.\d*)?)"
_EYE = "(LEFT|RIGHT)"
_OFFSET = rf"OFFSET\s+{_NUMBER} deg\.\s+{_NUMBER},\s*{_NUMBER} pix"
_POINT = rf"{_EYE}\s+at {_NUMBER},\s*{_NUMBER}\s+{_OFFSET}"
# The groups of each pattern are its table's columns after `time_ms`, except that `model` precedes `eye`.
REPORT_PATTERNS = {
    "calibrations": re.compile(rf"!CAL CALIBRATION\s+(\S+)\s+\S+\s+{_EYE}\s+(\w+)"),
    "validations": re.compile(
        rf"!CAL VALIDATION\s+(\S+)\s+\S+\s+{_EYE}\s+(\w+)\s+ERROR\s+{_NUMBER} avg\.\s+{_NUMBER} max\s+{_OFFSET}"
    ),
    "validation_points": re.compile(rf"VALIDATE\s+\S+\s+4?POINT\s+\d+\s+{_POINT}"),
    "drift_checks": re.compile(rf"DRIFTCORRECT\s+[LR]+\s+(?:{_POINT}|[A-Z ]{{0,8}}ABORTED)"),
}
TRIAL_MESSAGE = re.compile(r"(TRIALID|TRIAL_RESULT)(?:[ \t]+(.*))?", re.DOTALL)


def build_message_table(timestamps: Sequence[float], bodies: Sequence[bytes]) -> pd.DataFrame:
    """Build the `messages` table in file order. `time_ms` is the timestamp minus the body's leading offset."""
    parts = [_split_message_body(body) for body in bodies]
    offsets = np.array([offset for offset, _ in parts], dtype=float)
    texts = [text for _, text in parts]
    columns = {"time_ms": np.asarray(timestamps) - offsets, "text": texts, "offset_ms": offsets}
    return build_recording_table("messages", columns)


def _split_message_body(body: bytes) -> tuple[int, str]:
    """Return the time offset and the text."""
    body = body.strip(PADDING_BYTES)
    if offset := TIME_OFFSET.match(body):
        body = body[offset.end() :]
    text = body.decode() if body.isascii() else decode_tracker_text(body)
    return int(offset[1]) if offset else 0, PADDED_LINE_END.sub("\n", text) if "\n" in text else text


def decode_tracker_text(data: bytes) -> str:
    """Decode text of unknown encoding. A character that the tracker's length limit truncated becomes U+FFFD."""
    with suppress(UnicodeDecodeError):
        return data.decode().removeprefix("\ufeff")
    for encoding in ["utf-8-sig", "cp932"]:
        decoder = codecs.getincrementaldecoder(encoding)()
        with suppress(UnicodeDecodeError):
            if not (text := decoder.decode(data)).isascii() and decoder.getstate()[0]:
                return text + "\ufffd"
    return decode_text(data, JAPANESE_AND_WESTERN_ENCODINGS)


def parse_message_tables(messages: pd.DataFrame, last_ms: float) -> dict[str, pd.DataFrame]:
    """Parse calibrations, validations, drift checks and trials. `last_ms` ends an unfinished trial."""
    time, text = messages["time_ms"].to_numpy(), pa.array(messages["text"])

    def select_by_prefix(pattern: str) -> list[tuple[float, str]]:
        is_match = np.asarray(pc.match_substring_regex(text, f"^({pattern})"), dtype=bool)
        return list(zip(time[is_match].tolist(), text.filter(is_match).to_pylist(), strict=True))

    reports = select_by_prefix("!CAL [CV]AL|VALIDATE|DRIFT")
    tables = {name: _parse_reports(name, reports) for name in REPORT_PATTERNS}
    return tables | {"trials": _parse_trials(select_by_prefix("TRIALID|TRIAL_RESULT"), last_ms)}


def _parse_reports(name: str, messages: list[tuple[float, str]]) -> pd.DataFrame:
    columns = [column for column in TABLE_SCHEMAS[name] if column not in {"time_ms", "aborted"}]
    if "model" in columns:
        columns[:2] = "model", "eye"
    rows = []
    for time, text in messages:
        if match := REPORT_PATTERNS[name].match(text):
            row = dict(zip(columns, match.groups(), strict=True))
            eye = row["eye"]
            rows.append(row | {"time_ms": time, "eye": eye and eye.lower(), "aborted": eye is None})
    return _build_table_from_rows(name, rows)


def _parse_trials(messages: list[tuple[float, str]], last_ms: float) -> pd.DataFrame:
    """Parse `trials`. A trial runs from TRIALID to TRIAL_RESULT, or else to the next TRIALID."""
    trials: list[dict[str, Any]] = []
    attempt_counts: Counter[str] = Counter()
    trial: dict[str, Any] = {"trial": 0, "trial_id": None, "result": None}
    for time, text in messages:
        if not (match := TRIAL_MESSAGE.fullmatch(text)):
            continue
        keyword, argument = match.groups("")
        if keyword == "TRIALID":
            if trial["result"] is None:
                trial["end_ms"] = time
            attempt_counts[argument] += 1
            trial = {"trial": len(trials) + 1, "trial_id": argument, "attempt": attempt_counts[argument]}
            trial |= {"start_ms": time, "end_ms": max(time, last_ms), "result": None}
            trials.append(trial)
        elif trial["result"] is None:
            trial |= {"end_ms": time, "result": argument}
    return _build_table_from_rows("trials", trials)


def _build_table_from_rows(name: str, rows: list[dict[str, Any]]) -> pd.DataFrame:
    columns = {column: [row[column] for row in rows] for column in TABLE_SCHEMAS[name]}
    return build_recording_table(name, columns)
