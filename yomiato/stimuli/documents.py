"""Documents. A document is the stimulus of one trial: one item in one condition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from yomiato.core.errors import NO_LOCATION, Location
from yomiato.stimuli.text import Span, Text, shift_span

type Role = Literal["item", "filler", "practice"]
type Answer = bool | str | None
type DocumentKey = tuple[str, str]


class Question(NamedTuple):
    """A question that follows a text. It has `choices`, a `scale`, or neither, which makes it a yes/no question."""

    text: str
    answer: Answer
    """The key: a boolean, the text of the correct choice, or None for a scale or for choices without a key."""
    choices: tuple[str, ...] = ()
    scale: int = 0
    """The number of points."""
    scale_labels: tuple[str, ...] = ()
    """No labels, the labels of the two ends, or a label for each point."""

    @property
    def question_type(self) -> str:
        """The name of the question type that presents and scores this question."""
        return "choice" if self.choices else "scale" if self.scale else "yes-no"

    def to_list(self) -> list[Any]:
        """Return the fields as build.json stores them: only `text` and `answer` for a yes/no question."""
        return list(self if self.choices or self.scale else self[:2])

    @classmethod
    def from_list(cls, fields: Sequence[Any]) -> Self:
        """Invert `to_list`."""
        values: list[Any] = [tuple(value) if isinstance(value, list) else value for value in fields]
        return cls(*values)


@dataclass(frozen=True)
class Document:
    """One item in one condition, from one row of the item sheet.

    Attributes
    ----------
    item
        The item's id.
    condition
        The condition's name, or an empty string.
    text
        The title, if there is one, followed by the body.
    body_start
        The offset of the body in `text`.
    screen_breaks
        The offsets in `text` at which the markup starts a new screen.
    spacing
        Whether a half-width space is inserted between bunsetsu.
    questions
        The questions that follow the text.
    role
        ``"item"``, ``"filler"`` or ``"practice"``.
    experiment
        The value of the ``experiment`` column.
    text_set
        The value of the ``set`` column.
    extras
        The values of the user-defined columns and of ``block``.
    block
        The value of the ``block`` column.
    distractors
        For the maze task, one distractor for each bunsetsu, or none. Only the first may be an empty string.
    location
        The row in the item sheet. It is not stored, so a document from a loaded build has none.
    question_columns
        The column of each question in the item sheet. It is not stored either.
    """

    # Except for the last two, the names and the order of these fields are part of the build.json format.
    item: str
    condition: str
    text: Text
    body_start: int = 0
    screen_breaks: tuple[int, ...] = ()
    spacing: bool = False
    questions: tuple[Question, ...] = ()
    role: Role = "item"
    experiment: str = ""
    text_set: str = ""
    extras: Mapping[str, Any] = field(default_factory=dict)
    block: str = ""
    distractors: tuple[str, ...] = ()
    location: Location = field(default=NO_LOCATION, compare=False)
    question_columns: tuple[str, ...] = field(default=(), compare=False)

    @property
    def key(self) -> DocumentKey:
        """The item and the condition, which identify the document within a build."""
        return self.item, self.condition

    @property
    def name(self) -> str:
        """The item and the condition, joined by an underscore."""
        return "_".join(filter(None, self.key))

    @property
    def format_version(self) -> int:
        """The lowest version of build.json that can store the document."""
        has_other_questions = any(question.choices or question.scale for question in self.questions)
        return 2 if has_other_questions or self.block or self.distractors or "ruby" in self.text.layers else 1

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as build.json stores them, without an empty `block` or `distractors`."""
        omitted_names = ["location", "question_columns"]
        omitted_names += [name for name in ("block", "distractors") if not getattr(self, name)]
        return {name: value for name, value in vars(self).items() if name not in omitted_names} | {
            "text": {"string": self.text.string, "layers": dict(self.text.layers)},
            "questions": [question.to_list() for question in self.questions],
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Invert `to_dict`."""
        layers = {name: tuple(map(Span._make, spans)) for name, spans in fields["text"]["layers"].items()}
        decoded_fields: dict[str, Any] = {
            "text": Text(fields["text"]["string"], layers),
            "screen_breaks": tuple(fields["screen_breaks"]),
            "questions": tuple(map(Question.from_list, fields["questions"])),
            "distractors": tuple(fields.get("distractors", ())),
        }
        return cls(**{**fields, **decoded_fields})


def prepend_title(title: Text, body: Text) -> Text:
    """Return one text with `title` as its first paragraph, followed by `body`."""
    body_start = len(title.string) + 1
    layers = {}
    for name in {**body.layers, **title.layers}:
        title_spans = title.layers.get(name, ())
        body_spans = (shift_span(span, body_start, len(title_spans)) for span in body.layers.get(name, ()))
        layers[name] = (*title_spans, *body_spans)
    return Text(f"{title.string}\n{body.string}", layers)
