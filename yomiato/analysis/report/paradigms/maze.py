"""The report's text for the maze task."""

from collections.abc import Iterable, Iterator, Sequence

from yomiato.analysis.report.paradigms import self_paced
from yomiato.analysis.report.text import Message, Text
from yomiato.analysis.results.store import ResultStore
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.study import StudySettings

CLEANING_RULES = ("min_maze_accuracy", *self_paced.CLEANING_RULES)


def describe_apparatus(sessions: Sequence[SessionRecord]) -> Iterable[Text]:
    """Return no sentences: the paradigm needs only the display and the keyboard."""
    return ()


def describe_procedure(sessions: Sequence[SessionRecord]) -> Iterator[Text]:
    """Describe the choice, and what followed an error."""
    yield Message("maze.procedure")
    for on_error in sorted({screen["on_error"] for session in sessions for screen in session.screens}):
        yield Message(f"maze.{on_error}")


def describe_preprocessing(store: ResultStore, settings: StudySettings) -> Iterator[Text]:
    """State the proportion of correct choices, which alone have a time, and the limits on those times."""
    words = store.read_analyzed("maze", ["correct"], include_fillers=True)
    if words["correct"].notna().any():
        yield Message("maze.accuracy", accuracy=words["correct"].mean())
    yield from self_paced.describe_preprocessing(store, settings)
