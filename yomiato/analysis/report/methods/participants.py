"""The Participants paragraph of the methods draft."""

from collections.abc import Iterator

from yomiato.analysis.report.labels import get_participation_phrase
from yomiato.analysis.report.participants import (
    count_participants,
    count_unvalidated_tests,
    is_simulated,
    summarize_traits,
)
from yomiato.analysis.report.prose import make_placeholder
from yomiato.analysis.report.text import Message, Text, find_message
from yomiato.analysis.results.store import ResultStore


def describe_participants(store: ResultStore) -> Iterator[Text]:
    """Yield sentences on the number of participants, their age and sex, and any unvalidated tests."""
    count_key = "participants.simulated" if is_simulated(store) else "participants.real"
    for row in count_participants(store).to_dict("records"):
        excluded_count = row["participants"] - row["analyzed"]
        yield Message(
            "participants.with_exclusions" if excluded_count else "participants.took_part",
            participants=Message(count_key, count=row["participants"]),
            phrase=get_participation_phrase(row["method"]),
            excluded=excluded_count,
        )
    if len(store.time_tables) > 1 and "screens" in store:
        screens = store.read("screens", ["participant", "method"])
        method_counts = screens.groupby("participant")["method"].nunique()
        yield Message("participants.in_all", total=len(method_counts), count=(method_counts > 1).sum())
    summaries = summarize_traits(store).set_index("trait")["summary"]
    for trait in ["age_band", "sex"]:
        yield Message(
            f"participants.{trait}", summary=summaries.get(trait) or make_placeholder("not_recorded")
        )
    if test_counts := count_unvalidated_tests(store):
        tests = [
            Message(
                "parenthesized",
                text=find_message(f"column.{test}", default=test.replace("_", " ")),
                detail=Message(count_key, count=count),
            )
            for test, count in test_counts.items()
        ]
        yield Message("participants.demo_tests", tests=tests)
    yield make_placeholder("recruitment")
