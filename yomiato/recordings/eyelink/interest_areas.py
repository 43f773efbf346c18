"""Read a recording's interest areas from inline messages, .ias files or UMass EyeTrack's character regions."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, Problem, YomiatoError, emit_warning
from yomiato.core.files import read_text
from yomiato.recordings.eyelink.trials import map_messages_to_trials
from yomiato.recordings.recording import Recording

MAX_AREA_FILE_BYTES = 50_000_000
HEADER_FIELDS = 6
"""The shape, the id and the four edges, which precede the label."""

_NUMBER = r"[-+]?\d{1,9}(?:\.\d*)?"
_CORNERS = rf"{_NUMBER}(?:[ \t]+{_NUMBER}){{3}}"
AREA_MESSAGE_PREFIX = r"!V[ \t]+IAREA[ \t]|REGION CHAR "
FILE_PATTERN = re.compile(r"!V[ \t]+IAREA[ \t]+FILE[ \t]+(.+)")
CHARACTER_PATTERN = re.compile(rf"REGION CHAR (\d{{1,9}}) \d+ (.{{0,16}}?) ?({_CORNERS})")
SHAPE_PATTERN = re.compile(
    rf"(?P<offsets>(?:{_NUMBER}[ \t]+){{0,2}})(?:!V[ \t]+)?(?:IAREA[ \t]+)?"
    rf"(?P<shape>RECTANGLE|ELLIPSE|(FREEHAND))[ \t]+(?P<unit>-?\d{{1,9}})"
    rf"(?P<points>(?(3)(?:[ \t]+{_NUMBER},[ \t]*{_NUMBER}){{3,}}|[ \t]+{_CORNERS}))(?:[ \t]+(?P<text>.*))?",
    re.IGNORECASE,
)


class InterestArea(NamedTuple):
    """An area's id, label and bounding box.

    `shape` is rectangle, character, ellipse or freehand. Only a freehand area has `points`, as "x y x y ...".
    """

    unit: int
    text: str
    left: float
    top: float
    right: float
    bottom: float
    shape: str
    points: str


def select_area_messages(recording: Recording) -> pd.DataFrame:
    """Return time_ms, text and trial for each message that defines areas."""
    trial, has_ended = map_messages_to_trials(recording)
    is_area = recording.messages["text"].str.match(AREA_MESSAGE_PREFIX).to_numpy(dtype=bool)
    # A message between trials belongs to the previous trial, unless areas also precede the first trial.
    if (trial[is_area] == 0).any():
        trial = trial + has_ended
    return recording.messages.loc[is_area, ["time_ms", "text"]].assign(trial=trial[is_area])


def resolve_areas(
    messages: pd.DataFrame, trials: pd.DataFrame, path: Path
) -> tuple[pd.DataFrame, list[Problem]]:
    """Parse area messages, and read the .ias files that they refer to.

    Parameters
    ----------
    messages
        The result of `select_area_messages`.
    trials
        The `trial` and `screen` of each trial to include.
    path
        The recording, to which .ias paths are relative.

    Returns
    -------
    areas : DataFrame
        The fields of `InterestArea`, with trial, screen, line and since_ms. A trial can define several sets of
        areas in sequence, and `since_ms` is the time at which the area's set was defined.
    problems : list of Problem
        One for each trial with an unreadable area, with its screen in `location.trial`. Such a trial has no areas.
    """
    screen_by_trial = dict(zip(trials["trial"], trials["screen"], strict=True))
    messages_by_trial: dict[int, list[tuple[float, str]]] = {}
    for time, text, trial in messages[["time_ms", "text", "trial"]].to_numpy().tolist():
        if trial in screen_by_trial:
            messages_by_trial.setdefault(trial, []).append((time, text))
    rows, problems = [], []
    for trial, trial_messages in messages_by_trial.items():
        screen = screen_by_trial[trial]
        try:
            area_sets = _group_area_sets(
                (time, area) for time, text in trial_messages for area in _parse_message(text, path.parent)
            )
        except YomiatoError as error:
            problems.append(Problem("bad-areas", Location(path, trial=screen), str(error)))
            continue
        rows += [(trial, screen, since_ms, *area) for since_ms, areas in area_sets.items() for area in areas]
    dtypes = {"trial": int, "screen": "str", "since_ms": float} | InterestArea.__annotations__
    table = pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)
    return add_line_numbers(table, ["trial", "since_ms"]), problems


def _group_area_sets(timed_areas: Iterable[tuple[float, InterestArea]]) -> dict[float, list[InterestArea]]:
    """Group areas by the time at which their set was defined, dropping a set that equals the previous one.

    An area replaces an earlier one with the same id. A repeat of a set's first id starts a new set.
    """
    area_sets: list[tuple[float, dict[int, list[InterestArea]]]] = []
    previous = None
    for time, area in timed_areas:
        if previous and area[:2] == previous[:2] and (area.top >= previous.bottom or area == previous):
            # The same id and label on the next line continues the unit.
            if area != previous:
                area_sets[-1][1][area.unit].append(area)
        else:
            if not area_sets or area.unit == next(iter(area_sets[-1][1])):
                area_sets.append((time, {}))
            area_sets[-1][1][area.unit] = [area]
        previous = area
    return {
        since_ms: [area for parts in units.values() for area in parts]
        for index, (since_ms, units) in enumerate(area_sets)
        if index == 0 or units != area_sets[index - 1][1]
    }


def _parse_message(text: str, directory: Path) -> Iterator[InterestArea]:
    if match := FILE_PATTERN.fullmatch(text):
        yield from read_area_file(_resolve_area_path(match[1].strip('"'), directory))
    elif match := CHARACTER_PATTERN.fullmatch(text):
        yield _build_area(match[1], match[2] or " ", match[3], "character")
    elif match := SHAPE_PATTERN.fullmatch(text):
        yield _build_area(*match.group("unit", "text", "points", "shape"))
    else:
        message = f'The area message "{text[:100]}" cannot be parsed. Pass a table of areas with --areas.'
        raise YomiatoError(message, "invalid-area")


def read_area_file(path: Path) -> list[InterestArea]:
    """Read an .ias file. If it has a header, the columns after the label are ignored."""
    areas: list[InterestArea] = []
    time_offsets, has_header = set(), False
    for line_number, line in enumerate(read_text(path, MAX_AREA_FILE_BYTES).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith(("#", ";", "//")):
            continue
        if not (areas or has_header or re.search(r"(^|\s)-?\d", line)) and len(line.split()) >= HEADER_FIELDS:
            has_header = True
            continue
        if not (match := SHAPE_PATTERN.fullmatch(line.strip(" \t"))):
            message = "not an interest area. Use the format RECTANGLE id left top right bottom label."
            raise YomiatoError(message, "invalid-area", Location(path, line=line_number))
        time_offsets.add(tuple(match["offsets"].split()))
        text = match["text"]
        if has_header and line.count("\t") >= HEADER_FIELDS:
            text = line.split("\t")[HEADER_FIELDS]
        areas.append(_build_area(match["unit"], text, *match.group("points", "shape")))
    if not areas:
        message = "the file has no areas. Copy it again from the experiment's directory."
        raise YomiatoError(message, "empty-file", Location(path))
    if len(time_offsets) > 1 and any(len(offsets) == 2 for offsets in time_offsets):
        message = "the areas have start and end times, which are ignored: each applies to the entire trial."
        emit_warning(message, Location(path))
    return areas


def _build_area(unit: str, text: str | None, points: str, shape: str) -> InterestArea:
    values = list(map(float, points.replace(",", " ").split()))
    x, y, shape = values[::2], values[1::2], shape.lower()
    outline = " ".join(map(str, values)) if shape == "freehand" else ""
    return InterestArea(int(unit), text or "", min(x), min(y), max(x), max(y), shape, outline)


def _resolve_area_path(name: str, directory: Path) -> Path:
    """Resolve `name` in `directory` as Windows does: with either separator, and case-insensitively."""
    windows_path = PureWindowsPath(name)
    # Opening a UNC path would send the user's Windows credentials to a host that the recording specifies.
    if windows_path.drive.startswith("\\"):
        message = f"The area file {name} is on a network path. Pass a table of areas with --areas."
        raise YomiatoError(message, "network-path")
    path = directory / windows_path.as_posix()
    if not path.is_file() and not windows_path.anchor:
        path = directory
        for part in windows_path.parts:
            names = {entry.name.casefold(): entry.name for entry in path.iterdir()} if path.is_dir() else {}
            path /= part if (path / part).exists() else names.get(part.casefold(), part)
    if not path.is_file():
        message = (
            f"The areas are in {os.path.normpath(path)}, which is missing. Copy the entire experiment "
            "directory, including runtime, or pass a table of areas with --areas."
        )
        raise YomiatoError(message, "missing-file")
    return path


def add_line_numbers(areas: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Add `line`, counted from 1 at the top of each group of `keys`.

    An area starts a new line if its vertical center is below the previous area's box.
    """
    ordered = areas.assign(center=(areas["top"] + areas["bottom"]) / 2).sort_values([*keys, "center"])
    screen = ordered.groupby(keys).ngroup()
    is_line_start = (ordered["center"] >= ordered["bottom"].shift()) | (screen != screen.shift())
    return areas.assign(line=is_line_start.groupby(screen).cumsum().astype(int))


def merge_characters_into_words(areas: pd.DataFrame) -> pd.DataFrame:
    """Merge character areas into words, numbered from 1. A space belongs to the next word on its line."""
    is_character = areas["shape"] == "character"
    characters = areas[is_character].sort_values(["trial", "since_ms", "unit"])
    screen, is_space = characters.groupby(["trial", "since_ms"]).ngroup(), characters["text"].str.isspace()
    is_line_start = (screen != screen.shift()) | (characters["line"] != characters["line"].shift())
    word_index = (is_line_start | (is_space & ~is_space.shift(fill_value=True))).cumsum()
    aggregations = {"text": "sum", "left": "min", "top": "min", "right": "max", "bottom": "max"}
    words = characters.groupby(word_index).agg(dict.fromkeys(areas.columns, "first") | aggregations)
    words = words.assign(text=words["text"].str.strip())[lambda words: words["text"] != ""]
    words["unit"] = words.groupby(["trial", "since_ms"]).cumcount() + 1
    return pd.concat([areas[~is_character], words]).sort_values("trial", kind="stable", ignore_index=True)


def map_points_to_shapes(x: np.ndarray, y: np.ndarray, areas: pd.DataFrame) -> np.ndarray:
    """Return the unit that contains each point of one screen, or NaN.

    Among overlapping areas, the smallest bounding box takes precedence, and then the lowest unit.
    """
    from matplotlib.path import Path as Polygon

    units = np.full(len(x), np.nan)
    size = (areas["right"] - areas["left"]) * (areas["bottom"] - areas["top"])
    for area in areas.assign(size=size)[size > 0].sort_values(["size", "unit"], ascending=False).itertuples():
        relative_x = (x - area.left) / (area.right - area.left)
        relative_y = (y - area.top) / (area.bottom - area.top)
        is_inside = (relative_x >= 0) & (relative_x < 1) & (relative_y >= 0) & (relative_y < 1)
        if area.shape == "ellipse":
            is_inside &= np.hypot(relative_x - 0.5, relative_y - 0.5) <= 0.5
        elif area.shape == "freehand":
            vertices = np.array(area.points.split(), dtype=float).reshape(-1, 2)
            is_inside &= Polygon(vertices).contains_points(np.column_stack([x, y]))
        units[is_inside] = area.unit
    return units
