"""The report's text for self-paced reading."""

from collections.abc import Iterable, Iterator, Sequence

from yomiato.analysis.quality import plausibility
from yomiato.analysis.report.prose import get_layer_label, list_recorded_values
from yomiato.analysis.report.text import Message, Text
from yomiato.analysis.results.store import ResultStore
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.study import StudySettings

CLEANING_RULES = ("min_reading_ms", "max_reading_ms")


def describe_apparatus(sessions: Sequence[SessionRecord]) -> Iterable[Text]:
    """Return no sentences: the paradigm needs only the display and the keyboard."""
    return ()


def describe_procedure(sessions: Sequence[SessionRecord]) -> Iterator[Text]:
    """Describe each kind of display that was used, and its units."""
    layers_by_display: dict[str, set[str]] = {}
    for screen in (screen for session in sessions for screen in session.screens):
        layers_by_display.setdefault(screen.get("display", "moving-window"), set()).add(screen["layer"])
    for display, layers in layers_by_display.items():
        yield Message(
            f"self_paced.{display}", unit=list_recorded_values(map(get_layer_label, sorted(layers)), "unit")
        )


def describe_preprocessing(store: ResultStore, settings: StudySettings) -> Iterator[Text]:
    """Describe the default limits on a window's time, unless the settings replace them."""
    cleaning = settings.cleaning
    if cleaning.exclude_implausible and cleaning.min_reading_ms is None:
        yield Message("rule.fast_window", ms=plausibility.MIN_WINDOW_MS)
    if cleaning.exclude_implausible and cleaning.max_reading_ms is None:
        yield Message("rule.paused_window", limits=describe_pause_limits(plausibility.PAUSE_WINDOW_MS))


def describe_pause_limits(limit_ms: float) -> Message:
    """State when a unit's time counts as a pause."""
    return Message(
        "rule.pause_limits",
        limit_s=limit_ms / 1000,
        ratio=plausibility.PAUSE_RATIO,
        maximum_s=plausibility.MAX_READING_MS / 1000,
        character_s=plausibility.MAX_READING_MS_PER_CHARACTER / 1000,
    )
