"""Steps: the description of what to present, which any player can execute.

A step is presented without further input from the session, so no journal write or network request falls between
two of its frames.
"""

from collections.abc import Generator, Mapping, Sequence
from itertools import accumulate
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from PIL.Image import Image

type Box = tuple[int, int, int, int]
"""left, top, right, bottom: half-open, in pixels from the top left."""

END = -1
"""The frame index that ends a step."""


class ImageSource(Protocol):
    """A hashable description of an image. It is rendered on demand, since a simulation needs no pixels."""

    def render_image(self) -> "Image":
        """Return the image. It has the size of the screen, unless all its sprites have a `position`."""


class Sprite(NamedTuple):
    """The part of an image inside `box`."""

    source: ImageSource
    box: Box | None = None
    """None selects everything that differs from the background."""
    position: tuple[int, int] | None = None
    """The screen coordinates of the top left corner of `box`. None keeps its coordinates in the image."""


class Frame(NamedTuple):
    """One state of the display. It lasts until one of `keys` is pressed or `timeout_ms` has passed."""

    sprites: Sequence[Sprite]
    """In drawing order."""
    keys: Sequence[str]
    timeout_ms: float | None = None
    transitions: Mapping[str | None, int] = MappingProxyType({})
    """The index of the frame that follows a key, or a timeout (None). By default it is the next frame."""


class StepListener(Protocol):
    """Callbacks that synchronize a recording device with a step. An exception from any of them ends the step."""

    def on_start(self) -> None:
        """Run after the step is loaded, immediately before its first flip."""

    def on_flip(self) -> None:
        """Run immediately after each flip."""

    def on_poll(self) -> None:
        """Run periodically while a frame with no timeout waits for a key."""

    def on_response(self) -> None:
        """Run immediately after each frame's key press or timeout."""


class Step(NamedTuple):
    """A sequence of frames, such as one message, one question or all the windows of a self-paced screen."""

    frames: Sequence[Frame]
    name: str | None = None
    """The screen's or question's name in the journal. None for a message."""
    onset_index: int = 0
    """The index of the first frame that exposes the stimulus. Earlier frames have no `transitions`."""
    clears_display: bool = False
    """Whether the display flips to the background after the last frame."""
    listener: StepListener | None = None
    """Only a player in the same process can present a step that has one."""
    timeout_ms: float | None = None
    """The time from the onset frame's flip at which any frame times out."""

    def get_next_index(self, frame_index: int, key: str | None) -> int:
        """Return the index of the frame that follows `key`, or a timeout, at `frame_index`. It may be `END`."""
        next_index = self.frames[frame_index].transitions.get(key, frame_index + 1)
        return next_index if next_index < len(self.frames) else END

    def trace_frames(self, keys: Sequence[str | None]) -> list[int]:
        """Return the index of the frame that each of a result's `keys` ended."""
        return list(accumulate(keys[:-1], self.get_next_index, initial=0))


class StepResult(NamedTuple):
    """The outcome of each frame that a step showed, in order. Times are on the player's clock."""

    flip_ms: list[float]
    key_ms: list[float | None]
    """None where the frame timed out."""
    keys: list[str | None]


class StepCancelledError(Exception):
    """A step ended with `reason` before its onset frame, so the participant has not seen the stimulus."""

    def __init__(self, reason: BaseException) -> None:
        super().__init__(reason)
        self.reason = reason


type Steps[T] = Generator[Step, StepResult, T]
"""A generator that yields steps, is sent each step's result or thrown its exception, and returns a `T`."""
