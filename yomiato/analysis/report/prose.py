"""The placeholders and the recorded values in the methods draft."""

from collections.abc import Iterable, Iterator, Sequence

from yomiato.analysis.report.text import Message, Text, find_message

PLACEHOLDER_DELIMITER = "\0"


def make_placeholder(name: str, *, in_other_sessions: bool = False) -> Message:
    """Return a marker for something that was not recorded. The report highlights the message `placeholder.name`."""
    label = Message(f"placeholder.{name}")
    if in_other_sessions:
        label = Message("in_other_sessions", label=label)
    return Message("placeholder", label=label, delimiter=PLACEHOLDER_DELIMITER)


def list_recorded_values(values: Iterable[object], placeholder: str, template: str = "{}") -> Message:
    """Join the distinct `values` with "or". None, or no value at all, becomes the placeholder."""
    distinct_values = list(dict.fromkeys(values))
    alternatives = [
        value if isinstance(value, Message) else template.format(value)
        for value in distinct_values
        if value is not None
    ]
    if None in distinct_values or not alternatives:
        alternatives.append(make_placeholder(placeholder, in_other_sessions=bool(alternatives)))
    return Message("alternatives", parts=list(dict.fromkeys(alternatives)))


def describe_session_clauses(
    clauses: Sequence[Message | str | None], placeholder: str = ""
) -> Iterator[Message]:
    """Yield a sentence for each distinct clause, with its session count unless all sessions share it.

    `clauses` has one element for each session. An empty string is omitted, and None becomes any `placeholder`.
    """
    for clause in filter(None, dict.fromkeys(clauses)):
        count = clauses.count(clause)
        key = "sentence" if count == len(clauses) else "sentence_of_some_sessions"
        yield Message(key, clause=clause, count=count, total=len(clauses))
    if None in clauses and placeholder:
        yield make_placeholder(placeholder, in_other_sessions=any(clause is not None for clause in clauses))


def get_layer_label(layer: str) -> Text:
    """Name a unit of `layer`."""
    return find_message(f"layer.{layer}", default=layer)
