"""Read DA1 files, which EyeDoctor and Robodoc write.

A line is a trial: its number, condition, item, duration, button, two further fields and the number of fixations,
then the character, line, start and end of each fixation. Characters and lines count from 0, and -1 is off the text.
"""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from yomiato.analysis.foreign.eye_doctor_regions import (
    CHARACTER_PX,
    LINE_CHARACTERS,
    LINE_PX,
    RegionFile,
    convert_to_pixels,
    pack_numbers,
)
from yomiato.analysis.foreign.file_tables import FileTables, create_trial_warning, select_valid_screens
from yomiato.analysis.foreign.identity import IS_COMPLETE
from yomiato.core.arrays import expand_ranges
from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.files import read_text

DA1_SUFFIX = ".da1"
HEADER_LENGTH = 8
MAX_SHARE_BELOW_FIRST_LINE = 0.05


def read_da1_file(path: Path, regions: RegionFile | None) -> FileTables:
    """Read the trials in `path`, with `regions` or else each fixated character as an area."""
    headers, fields, trial_index = _parse_lines(path)
    number, condition, item, screen_ms, button = headers[:, :5].T
    if len(set(number.tolist())) < len(number):
        message = "a trial number repeats. Keep each participant's trials once, in a file of their own."
        raise YomiatoError(message, "duplicate-trial", Location(path))
    screens = pd.DataFrame({"participant": path.stem, "screen": number.astype(str)}, dtype="str")
    is_valid, problems = ~_mark_questions(condition, item, button), []
    if not is_valid.all():
        names = screens["screen"][~is_valid].tolist()
        problems.append(
            create_trial_warning("trials-left-out", path, names, "are questions, and are left out")
        )
    character, line, start_ms, end_ms = fields.T
    is_on_text = (character >= 0) & (line >= 0)
    if regions:
        area_trial, areas = _select_regions(regions, condition, item)
        if not regions.has_lines and (line[is_valid[trial_index]] > 0).mean() > MAX_SHARE_BELOW_FIRST_LINE:
            message = (
                f"its texts have several lines, which {regions.path} does not mark. Give a .del or .reg file."
            )
            raise YomiatoError(message, "missing-lines", Location(path))
    else:
        area_trial, areas = _list_fixated_characters(
            trial_index[is_on_text], line[is_on_text], character[is_on_text]
        )
        message = "each fixated character is an area. Give a .del, .reg or .cnt file with --areas."
        problems.append(Problem("fixated-only", Location(path), message, "warning"))
    has_regions = np.isin(np.flatnonzero(is_valid), area_trial)
    hint = "Check that the region file is this experiment's."
    valid_screens, problems = select_valid_screens(
        screens[is_valid], has_regions, path, problems, "have no regions", hint
    )
    is_selected = np.isin(np.arange(len(headers)), valid_screens.index)
    rows = is_selected[trial_index]

    def build_table(trial: np.ndarray, columns: Mapping[str, Any]) -> pd.DataFrame:
        return pd.DataFrame({name: keys.array.take(trial) for name, keys in screens.items()} | dict(columns))

    positions = {
        "y": (line + 0.5) * LINE_PX,
        "line": line + 1,
        "character": character,
    }
    events = {
        "start_ms": start_ms.astype(float),
        "duration_ms": (end_ms - start_ms).astype(float),
        # A missing x would mean that the gaze was lost.
        "x": np.where(is_on_text, character + 0.5, -0.5) * CHARACTER_PX,
        **{name: np.where(is_on_text, values, np.nan) for name, values in positions.items()},
    }
    trials = np.flatnonzero(is_selected)
    labels = {"item": item, "condition": condition, "trial": number, "button": button}
    variables = {name: values[trials].astype(str) for name, values in labels.items()}
    flags = {"simulated": False, "has_units": False, "has_lines": True}
    area_rows = is_selected[area_trial]
    return FileTables(
        build_table(trial_index[rows], {name: values[rows] for name, values in events.items()}),
        build_table(area_trial[area_rows], {name: values.array[area_rows] for name, values in areas.items()}),
        build_table(trials, {"screen_ms": screen_ms[trials].astype(float), **flags}),
        build_table(trials, {**variables, IS_COMPLETE: regions is not None}),
        problems,
    )


def _parse_lines(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each trial's leading fields, each fixation's four fields, and each fixation's trial index."""
    text = read_text(path)
    # Some releases of NumPy only warn of text that is not a number.
    with warnings.catch_warnings(action="error"):
        lines = {
            number: _parse_numbers(line)
            for number, line in enumerate(text.split("\n"), 1)
            if line.strip(" \t\x1a")
        }
    if not lines:
        raise YomiatoError("the file is empty. Leave it out.", "empty-file", Location(path))
    for number, fields in lines.items():
        if len(fields) < HEADER_LENGTH or len(fields) != HEADER_LENGTH + 4 * fields[HEADER_LENGTH - 1]:
            message = (
                f"not a DA1 trial: expected {HEADER_LENGTH} integers that end with the number of fixations, "
                "then 4 for each fixation. Export the file again."
            )
            raise YomiatoError(message, "invalid-line", Location(path, line=number))
    headers = np.array([fields[:HEADER_LENGTH] for fields in lines.values()])
    events = np.concatenate([fields[HEADER_LENGTH:] for fields in lines.values()]).reshape(-1, 4)
    trial_index = np.repeat(np.arange(len(lines)), headers[:, -1])
    is_invalid = events[:, 3] < events[:, 2]
    is_invalid[1:] |= (np.diff(events[:, 2]) <= 0) & (np.diff(trial_index) == 0)
    if is_invalid.any():
        index = is_invalid.argmax()
        message = (
            f"the fixation from {events[index, 2]} to {events[index, 3]} ms is out of order. Correct it."
        )
        raise YomiatoError(message, "invalid-line", Location(path, line=list(lines)[trial_index[index]]))
    return headers, events, trial_index


def _parse_numbers(line: str) -> np.ndarray:
    """Return the integers of `line`, or none if it has anything else."""
    with suppress(ValueError, DeprecationWarning):
        return np.fromstring(line, np.int64, sep=" ")
    return np.empty(0, np.int64)


def _mark_questions(condition: np.ndarray, item: np.ndarray, button: np.ndarray) -> np.ndarray:
    """Return True for each trial that repeats the previous one's numbers, as a question does.

    If questions have their own buttons, those also mark a question whose sentence was deleted.
    """
    is_repeat = np.append(False, (np.diff(condition) == 0) & (np.diff(item) == 0))
    sentence_buttons = button[:-1][is_repeat[1:] & ~is_repeat[:-1]]
    if np.isin(button[is_repeat], sentence_buttons).sum() < is_repeat.sum() / 2:
        return is_repeat | np.isin(button, np.setdiff1d(button[is_repeat], sentence_buttons))
    return is_repeat


def _select_regions(
    regions: RegionFile, condition: np.ndarray, item: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    """Return each area's trial index, and the areas. The tools differ in the order of item and condition."""
    orders = [(item, condition), (condition, item)][:: 1 if regions.is_item_first else -1]
    keys = max((pack_numbers(*order) for order in orders), key=lambda keys: np.isin(keys, regions.keys).sum())
    first = np.searchsorted(regions.keys, keys)
    trial, rows = expand_ranges(first, np.searchsorted(regions.keys, keys, "right") - first)
    return trial, regions.areas.iloc[rows]


def _list_fixated_characters(
    trial_index: np.ndarray, line: np.ndarray, character: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    boxes = pd.DataFrame({"key": trial_index, "line": line, "start": character}).drop_duplicates()
    unit = boxes["line"] * LINE_CHARACTERS + boxes["start"] + 1
    return boxes["key"].to_numpy(), convert_to_pixels(
        boxes.assign(unit=unit, end=boxes["start"] + 1, text="", length=1.0)
    )
