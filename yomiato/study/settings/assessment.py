"""The `[assess]` section of study.toml, which configures `yomiato assess`."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from yomiato.core.normalization import normalize_keyword
from yomiato.study.settings.base import Section

AssessmentTask = Literal["questionnaire", "vocabulary", "kanji_reading", "reading_span", "writing"]
ASSESSMENT_TASKS: tuple[AssessmentTask, ...] = get_args(AssessmentTask)

type CharacterLimits = tuple[int, int | None]
"""The minimum and maximum length of a text. None means no maximum."""

DEFAULT_SUMMARY_LIMITS: CharacterLimits = 50, 100


class QuestionnaireItemSettings(Section):
    """A custom question. Its answer is one of `choices`, a number from `min` to `max`, or else free text."""

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")
    """The column that holds the answer: letters, digits and `_`, starting with a letter."""
    text: str = Field(min_length=1)
    """The question as the participant reads it."""
    choices: tuple[str, ...] = ()
    """The possible answers of a choice question."""
    min: float | None = None
    """The smallest answer of a numeric question."""
    max: float | None = None
    """The largest answer of a numeric question."""
    private: bool = False
    """Keep a choice or a number in `private/`. Free text always stays there."""

    @model_validator(mode="after")
    def _validate_answer_type(self) -> Self:
        if self.min is None and self.max is None:
            return self
        if self.choices or self.min is None or self.max is None or self.min >= self.max:
            raise ValueError("a question has either choices, or a min and a larger max, or neither")
        return self

    @property
    def public(self) -> bool:
        """Whether the answer is copied to data/. Free text never is."""
        return not self.private and (bool(self.choices) or self.min is not None)


class WritingTaskSettings(Section):
    """A writing task."""

    kind: Literal["summary", "explain", "retell"] = "summary"
    """`summary` shows a text while it is summarized. `explain` names a word. `retell` shows a text once and then
    hides it, or names a story."""
    name: str = ""
    """The value of the `task` column. By default it is `kind`."""
    documents: tuple[str, ...] = ()
    """Items of the item sheet, words to explain, or titles of stories. For a summary the default is every item
    except fillers and practice."""
    instructions: str | None = None
    """Replaces the built-in instructions. `{document}` stands for the word or title."""
    min_characters: int | None = Field(default=None, ge=0)
    """The minimum length, without line breaks and indents. A text outside the limits is accepted only when it is
    submitted twice. A summary with neither limit has 50 to 100 characters."""
    max_characters: int | None = Field(default=None, ge=1)
    """The maximum length, counted as for `min_characters`."""
    minutes: float | None = Field(default=None, gt=0, le=600)
    """The time limit for each text. At the limit, the text is stored as it is. By default there is none."""
    rounds: int = Field(default=1, ge=1, le=100)
    """The number of consecutive texts written for each document."""
    after_reading: bool = True
    """Postpone an item until the participant has finished a session that presented it, because writing first would
    change their reading times. With `false`, an unread item is shown in its first condition."""
    public: bool = False
    """Also copy finished texts to `data/` and `results/writings.csv`. Run `yomiato participants rescore` after
    changing this."""

    @model_validator(mode="after")
    def _validate_task(self) -> Self:
        minimum, maximum = self.character_limits
        if maximum is not None and minimum > maximum:
            raise ValueError(f"min_characters={minimum} must not be above max_characters={maximum}")
        if self.kind != "summary" and not self.documents:
            raise ValueError("documents must list the words to explain or the stories to retell")
        if duplicates := [name for name in self.documents if self.documents.count(name) > 1]:
            raise ValueError(f'documents lists "{duplicates[0]}" twice')
        return self

    @property
    def task(self) -> str:
        """The value of the `task` column."""
        return self.name or self.kind

    @property
    def character_limits(self) -> CharacterLimits:
        """The length limits, with defaults applied."""
        if self.kind == "summary" and self.min_characters is None and self.max_characters is None:
            return DEFAULT_SUMMARY_LIMITS
        return self.min_characters or 0, self.max_characters


class AssessmentSettings(Section):
    """The questionnaire, tests and writing tasks of `yomiato assess`."""

    tasks: tuple[AssessmentTask, ...] = ASSESSMENT_TASKS
    """The tasks to present, in order."""
    demo_items: bool = False
    """Use the bundled, unvalidated items for a test that has no item file in `private/`."""
    longest_span: int = Field(default=5, ge=2, le=10)
    """The largest set size of a reading span test taken on paper. It bounds imported scores."""
    recall_seconds_per_word: float | None = Field(default=None, gt=0, le=600)
    """The time limit for recall in the reading span test, for each word of the set. By default there is none."""
    questions: tuple[QuestionnaireItemSettings, ...] = ()
    """Custom questions, which follow the standard questionnaire."""
    writing: tuple[WritingTaskSettings, ...] = ()
    """The writing tasks."""

    @field_validator("tasks", mode="before")
    @classmethod
    def _normalize_tasks(cls, tasks: Any) -> Any:
        return [normalize_keyword(str(task)) for task in tasks] if isinstance(tasks, list) else tasks

    @model_validator(mode="after")
    def _validate_unique_names(self) -> Self:
        question_names = [question.name for question in self.questions]
        for names in (question_names, [settings.task for settings in self.writing]):
            if duplicates := [name for name in names if names.count(name) > 1]:
                raise ValueError(f'two questions or writing tasks have the name "{duplicates[0]}"')
        return self
