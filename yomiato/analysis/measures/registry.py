"""Find the module that turns the journal entries of a paradigm or a question type into tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

import pandas as pd

from yomiato.study.paradigms import MethodName, get_paradigm

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from yomiato.analysis.reading_data import ReadingData
    from yomiato.core.journal import Entry
    from yomiato.stimuli.build import Build
    from yomiato.stimuli.documents import Question
    from yomiato.study.session_record import SessionRecord
    from yomiato.study.settings.cleaning import CleaningSettings
    from yomiato.study.study import Study

type ResultTable = tuple[str, Iterable[pd.DataFrame]]
"""A table's name and its parts. Parts are produced on demand, so that memory stays flat."""


@dataclass(frozen=True)
class LazyParts:
    """The parts of a table, which `iterate` computes anew for each pass."""

    iterate: Callable[[], Iterator[pd.DataFrame]]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self.iterate()


class ParadigmMeasures(Protocol):
    """The interface of a paradigm's module in this package."""

    RESIDUAL_MEASURES: Sequence[str]
    """The columns of its tables that get residuals."""

    def get_screen_duration_ms(self, entry: Entry) -> float:
        """Return the time spent on the screen of a `screen_finished` entry."""

    def load_sessions(
        self, data: ReadingData, study: Study, sessions: Sequence[SessionRecord], builds: Mapping[str, Build]
    ) -> ReadingData:
        """Return `data` with the observations of this paradigm's `sessions` added."""

    def compute_measures(self, data: ReadingData, settings: CleaningSettings) -> Iterator[ResultTable]:
        """Yield the tables of reading times, with metadata and exclusions.

        No participant spans two parts. The parts can be iterated repeatedly: they are a list or `LazyParts`.
        """

    def list_row_reasons(self, settings: CleaningSettings) -> list[str]:
        """Return the reasons that `compute_measures` can give a row of an included screen."""

    def count_exclusions(
        self, data: ReadingData, screens: pd.DataFrame, settings: CleaningSettings
    ) -> dict[str, pd.DataFrame]:
        """Count the reasons among `screens` and any other rows that no table of times has, by kind of row."""


class QuestionMeasures(Protocol):
    """The interface of a question type's module in this package."""

    def score_response(self, question: Question, entry: Entry) -> dict[str, object]:
        """Return the `answer`, `response` and `correct` columns for a `question_finished` entry."""


def import_paradigm_measures(method: MethodName) -> ParadigmMeasures:
    """Import the module of the paradigm named `method`."""
    return cast(ParadigmMeasures, import_module(f"{__package__}.{get_paradigm(method).measures_module_name}"))


def import_question_measures(question_type: str) -> QuestionMeasures:
    """Import the module of `question_type`, such as `yes_no` for "yes-no"."""
    return cast(QuestionMeasures, import_module(f"{__package__}.{question_type.replace('-', '_')}"))
