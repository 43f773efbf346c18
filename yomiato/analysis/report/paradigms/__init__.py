"""The paradigm-specific text of the report. Each paradigm has a module here, named by its `module_name`."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Protocol, cast

from yomiato.analysis.report.text import Text
from yomiato.analysis.results.store import ResultStore
from yomiato.study.paradigms import get_paradigm
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.study import StudySettings


class ParadigmReport(Protocol):
    """The names that a paradigm's module defines. Each function returns sentences of the methods draft."""

    CLEANING_RULES: Sequence[str]
    """The cleaning settings that apply to the paradigm, in the order in which they do.

    Each has a message `rule.<setting>`, with the fields `value`, `percent` (100 times the value) and `settings`.
    """

    def describe_apparatus(self, sessions: Sequence[SessionRecord]) -> Iterable[Text]:
        """Describe the equipment, other than the display, that the paradigm's `sessions` used."""

    def describe_procedure(self, sessions: Sequence[SessionRecord]) -> Iterable[Text]:
        """Describe how the paradigm's `sessions` presented the texts."""

    def describe_preprocessing(self, store: ResultStore, settings: StudySettings) -> Iterable[Text]:
        """Describe the processing that precedes `CLEANING_RULES`, and the exclusions that need no setting."""


def load_paradigm_report(method: str) -> ParadigmReport:
    """Import the report module of the paradigm named `method`."""
    return cast(ParadigmReport, import_module(f"{__name__}.{get_paradigm(method).module_name}"))
