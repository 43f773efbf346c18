"""The sections of study.toml that control a session."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from yomiato.study.settings.base import Section

MAX_DURATION_MS = 3_600_000


def _join_pages(value: object) -> object:
    if isinstance(value, list) and all(isinstance(page, str) for page in value):
        return "\n---\n".join(value)
    return value


Instructions = Annotated[str | None, BeforeValidator(_join_pages)]


class SessionSettings(Section):
    """Breaks, feedback and the fixation cross, in every method."""

    break_every: int = Field(default=0, ge=0)
    """The number of texts between breaks, not counting practice. 0 gives no breaks."""
    feedback: bool = False
    """Whether to tell the participant if each answer was correct."""
    fixation_ms: float = Field(default=0, ge=0, le=MAX_DURATION_MS)
    """The duration of a fixation cross before each screen. 0 gives none. Eye tracking has its drift check instead."""


class QuestionSettings(Section):
    """Yes/no questions, choices and rating scales."""

    timeout_ms: float | None = Field(default=None, ge=100, le=MAX_DURATION_MS)
    """The time allowed for each question. A question that times out has no response, and is not counted as wrong."""
    shuffle_choices: bool = True
    """Whether each participant sees a question's choices in a random order. The order is always recorded."""
    show_text: bool = False
    """Whether the text's last screen is shown again above each of its questions, as is usual in norming."""


class SelfPacedSettings(Section):
    """Self-paced reading."""

    layer: Literal["bunsetsu", "luw", "suw", "region", "sentence"] = "bunsetsu"
    """The unit that each key press reveals. A text that lacks this layer is read by bunsetsu."""
    display: Literal["moving-window", "cumulative", "centred", "whole"] = "moving-window"
    """`moving-window` masks all other units, `cumulative` only the later ones, and `centred` shows each alone at the
    screen's centre. `whole` shows each screen at once, and sets `layer` to `sentence`."""
    instructions: Instructions = None
    """Replaces the built-in instructions: a list of pages, or a text in which a line `---` starts a new page."""

    @model_validator(mode="after")
    def _set_whole_layer(self) -> Self:
        if self.display == "whole":
            if "layer" in self.model_fields_set and self.layer != "sentence":
                raise ValueError(f'display = "whole" cannot be combined with layer = "{self.layer}"')
            object.__setattr__(self, "layer", "sentence")
        return self


class MazeSettings(Section):
    """The maze task."""

    on_error: Literal["redo", "stop"] = "redo"
    """After a wrong choice, `redo` waits for the correct one. `stop` ends the trial, and skips its questions."""
    error_ms: float = Field(default=1000, ge=100, le=MAX_DURATION_MS)
    """The time for which the error message is shown, during which keys are ignored."""
    instructions: Instructions = None
    """Replaces the built-in instructions: a list of pages, or a text in which a line `---` starts a new page."""


class EyeSettings(Section):
    """Eye tracking."""

    instructions: Instructions = None
    """Replaces the built-in instructions: a list of pages, or a text in which a line `---` starts a new page."""
    max_mean_error_deg: float = Field(default=1.0, gt=0)
    """A validation whose mean error in degrees is larger prompts for a new calibration."""
    max_error_deg: float = Field(default=1.5, gt=0)
    """A validation whose largest error in degrees is larger prompts for a new calibration."""
