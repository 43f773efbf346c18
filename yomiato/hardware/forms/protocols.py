"""The forms of `yomiato assess`, and the interface of a device that presents them. A form holds no answer key."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

type FieldValues = dict[str, Any]
"""The value of each field, by name."""


@dataclass(frozen=True)
class FormField:
    """One input of a form."""

    name: str
    label: str
    kind: Literal["checkbox", "choice", "choices", "line", "kana", "text"]
    """A checkbox gives a bool, `choices` an ordered list, and the others a string, which is empty if unanswered."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The label of each choice, by value."""


class FormStatus(NamedTuple):
    """The result of validating a form's values."""

    text: str
    is_valid: bool = True


@dataclass(frozen=True)
class Form:
    """One page of a task."""

    task: str
    heading: str
    text: str = ""
    fields: Sequence[FormField] = ()
    passage: str = ""
    """A source text to read or summarize."""
    sentence: tuple[str, str, str] | None = None
    """A sentence to read aloud, in three parts, of which the second is underlined."""
    validate: Callable[[FieldValues], FormStatus] | None = None
    """Called as the participant types. Invalid values are accepted only when they are submitted twice."""
    timeout_s: float | None = None
    step_name: str = ""
    """The name under which the response is journaled. It is empty for a page that has no fields."""


@dataclass(frozen=True)
class FormResponse:
    """The submitted values of a form, or a draft of them."""

    values: FieldValues = field(default_factory=dict)
    seconds: float = 0
    timed_out: bool = False


type DraftSaver = Callable[[FormResponse], None]


class FormPresenter(Protocol):
    """A device on which a participant completes one form after another."""

    simulated: bool

    def present_form(self, form: Form, draft: FormResponse, save_draft: DraftSaver) -> FormResponse | None:
        """Present `form`, resuming from `draft` and saving new drafts. Return None if the task is stopped."""
