"""Load the image of a screen: from a study's build, or from the file that a `!V IMGLOAD` message names."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from yomiato.core.errors import YomiatoError
from yomiato.recordings.batch import map_recordings
from yomiato.recordings.cache import TableDict
from yomiato.recordings.eyelink.trials import build_trial_table, map_messages_to_trials
from yomiato.recordings.read import read_recording
from yomiato.stimuli.build import Build

# Only relative paths match, so that an untrusted recording cannot make the program open a network share.
_IMGLOAD_PATTERN = re.compile(
    r"!V +IMGLOAD +(?P<anchor>FILL|CENTER|TOP_LEFT) +(?P<file>[^\\/:][^:]*?)(?P<numbers>( +-?\d+(\.\d+)?){0,4}) *"
)
_IMAGE_FORMATS = ["PNG", "JPEG", "BMP", "GIF"]


class PositionedImage(NamedTuple):
    """An image, and its left, top, right and bottom on the screen."""

    image: Image.Image
    box: tuple[float, float, float, float]


class ImgloadMessage(NamedTuple):
    """The text of a `!V IMGLOAD` message, and the size of the display at that time."""

    text: str
    display_width: float
    display_height: float


def load_build_image(build: Build, screen_name: str) -> PositionedImage | None:
    """Return a screen's stored image, or None if it cannot be read."""
    try:
        image = build.screens[screen_name].load_image()
    except YomiatoError:
        return None
    return PositionedImage(image, (0, 0, *image.size))


def read_image_messages(recordings: Mapping[str, Path]) -> dict[tuple[str, str], ImgloadMessage]:
    """Return the main image message of each participant and screen. `recordings` has each participant's file."""
    results = map_recordings(_extract_image_messages, [(path,) for path in recordings.values()])
    return {
        (participant, screen): ImgloadMessage(*fields)
        for participant, result in zip(recordings, results, strict=True)
        if isinstance(result, dict)
        for screen, *fields in result["images"].itertuples(index=False)
    }


def load_named_image(message: ImgloadMessage, directory: Path) -> PositionedImage | None:
    """Return the image that `message` names relative to `directory`, or None if it cannot be read or positioned."""
    if not (match := _IMGLOAD_PATTERN.fullmatch(message.text)):
        return None
    path = directory / match["file"].strip('"').replace("\\", "/")
    with (
        suppress(OSError, ValueError, Image.DecompressionBombError),
        Image.open(path, "r", _IMAGE_FORMATS) as image,
    ):
        numbers = list(map(float, match["numbers"].split()))
        display_size = np.array([message.display_width, message.display_height])
        return _locate_image(image.copy(), match["anchor"], numbers, display_size)
    return None


def _extract_image_messages(path: Path) -> TableDict:
    """Return, for each trial, the message of the image that had the most fixations, and the display size."""
    recording = read_recording(path)
    messages = recording.messages.assign(trial=map_messages_to_trials(recording)[0])
    coordinates = messages["text"].str.extract(r"^DISPLAY_COORDS[ =]+(?:[\d.]+[ ,]+){2}(\d+)\S*[ ,]+(\d+)")
    display_sizes = coordinates.astype(float).ffill().bfill().set_axis(["width", "height"], axis=1) + 1
    loads = messages.join(display_sizes)[messages["text"].str.match("!V +IMGLOAD ")]
    loads = loads.merge(build_trial_table(recording), on="trial")
    end_ms = loads.groupby("trial")["time_ms"].shift(-1).fillna(loads["end_ms"])
    first_indices, stop_indices = np.searchsorted(recording.fixations["start_ms"], [loads["time_ms"], end_ms])
    loads = loads.iloc[np.argsort(stop_indices - first_indices, kind="stable")].drop_duplicates(
        "trial", keep="last"
    )
    return {"images": loads[["screen", "text", "width", "height"]]}


def _locate_image(
    image: Image.Image, anchor: str, numbers: list[float], display_size: np.ndarray
) -> PositionedImage | None:
    """Position `image` as Data Viewer does. `numbers` are the optional x, y, width and height."""
    size = np.array(numbers[2:] if len(numbers) == 4 else image.size)
    if anchor == "FILL":
        corner, size = np.zeros(2), display_size
    elif anchor == "CENTER":
        corner = (np.array(numbers[:2]) if len(numbers) >= 2 else display_size / 2) - size / 2
    else:
        corner = np.array(numbers[:2]) if len(numbers) >= 2 else np.zeros(2)
    left, top, right, bottom = box = [*corner, *(corner + size)]
    return PositionedImage(image, (left, top, right, bottom)) if np.isfinite(box).all() else None
