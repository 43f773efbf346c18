"""The requests of the browser player, and the refusals that it can receive."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from yomiato.core.errors import Location, YomiatoError
from yomiato.hardware.steps import END, Step, StepResult

MAX_FRAME_COUNT = 5000
_KEY_CODES = {
    **{name.lower(): name for name in ["Space", "Tab", "Comma", "Period", "Slash", "Semicolon", "Backspace"]},
    **{side.lower(): f"Arrow{side}" for side in ["Left", "Right", "Up", "Down"]},
    "return": "Enter",
    "lshift": "ShiftLeft",
    "rshift": "ShiftRight",
}

type Milliseconds = Annotated[float, Field(ge=0, le=1e11)]
type Pixels = Annotated[float, Field(ge=0, le=1e5)]
type Hertz = Annotated[float, Field(ge=0, le=1e4)]
type Label = Annotated[str, Field(max_length=64)]
type PlatformId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{0,64}$")]
type RandomKey = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class RefusalError(Exception):
    """A request that is not served. `code` names the message that the participant reads."""

    def __init__(self, code: str, status: int = 403) -> None:
        super().__init__(code)
        self.code, self.status = code, status


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, strict=True)


class Identity(_Model):
    """The parameters of the participant's link, and the token that their browser generated."""

    source: Literal["id", "prolific", "link"]
    value: Label
    token: RandomKey
    study_id: PlatformId = ""
    session_id: PlatformId = ""


class Display(_Model):
    """The browser's window at the start of a run."""

    width_px: Pixels
    height_px: Pixels
    pixel_ratio: Pixels
    refresh_hz: Hertz | None


class PageExit(_Model):
    """A page that was closed, and the last step whose onset it showed."""

    page: RandomKey
    seen_step: Label


class StartRequest(_Model):
    """Begins or resumes a session in `page`, which is a random key for each page load."""

    identity: Identity
    page: RandomKey
    consent: Label
    """The hash of the text that the participant agreed to. It is empty for a returning participant."""
    display: Display
    previous_exit: PageExit | None = None


class Conditions(_Model):
    """The state of the browser from a step's onset to its end. The field names are keys of the `browser` entry."""

    focus_lost: bool
    window_too_small: bool
    window_width_px: Pixels
    window_height_px: Pixels
    font_px: Pixels
    frame_hz: Hertz | None


class ResultRequest(_Model):
    """The outcome of each frame that `page` showed of `step`."""

    token: RandomKey
    page: RandomKey
    step: Label
    flip_ms: list[Milliseconds] = Field(min_length=1, max_length=MAX_FRAME_COUNT)
    key_ms: list[Milliseconds | None] = Field(max_length=MAX_FRAME_COUNT)
    keys: list[Label | None] = Field(max_length=MAX_FRAME_COUNT)
    conditions: Conditions

    def to_result(self, step: Step) -> StepResult:
        """Return the result. Raise `RefusalError` unless it is a complete path through `step`, in time order."""
        if not len(self.flip_ms) == len(self.key_ms) == len(self.keys):
            raise RefusalError("invalid_request", 400)
        index, previous_ms = 0, 0.0
        for flip_ms, key_ms, key in zip(self.flip_ms, self.key_ms, self.keys, strict=True):
            frame, end_ms = step.frames[index], flip_ms if key_ms is None else key_ms
            if key is None:
                is_valid = key_ms is None and (frame.timeout_ms is not None or step.timeout_ms is not None)
            else:
                is_valid = key_ms is not None and key in frame.keys
            if index == END or not is_valid or not previous_ms <= flip_ms <= end_ms:
                raise RefusalError("invalid_request", 400)
            index, previous_ms = step.get_next_index(index, key), end_ms
        if index != END:
            raise RefusalError("invalid_request", 400)
        return StepResult(self.flip_ms, self.key_ms, self.keys)


def get_key_code(key: str) -> str:
    """Return the `KeyboardEvent.code` of a PsychoPy key name. Unlike `key`, an input method does not change it."""
    if re.fullmatch("[a-z]", key):
        return f"Key{key.upper()}"
    if match := re.fullmatch("(num_)?([0-9])", key):
        return f"{'Numpad' if match[1] else 'Digit'}{match[2]}"
    if key not in _KEY_CODES:
        message = (
            f'"{key}" cannot be used in a browser. Use a letter, a digit or one of {", ".join(_KEY_CODES)}.'
        )
        raise YomiatoError(message, "unsupported-key", Location("lab.toml", setting="keys"))
    return _KEY_CODES[key]
