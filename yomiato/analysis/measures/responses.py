"""Turn the answers in session journals into the table of responses, and compute accuracy from it."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from yomiato.analysis.measures.registry import import_question_measures
from yomiato.analysis.measures.scale import compute_rating_z
from yomiato.stimuli.build import Build
from yomiato.study.session_record import SessionRecord

SESSION_COLUMNS = ["participant", "method", "simulated", "build", "list"]
"""The fields of a session's plan that each of its screens and responses repeats."""
_COLUMNS = [
    *[*SESSION_COLUMNS, "trial", "screen", "question", "question_type", "question_text"],
    *["answer", "response", "correct", "response_ms", "timed_out", "interrupted"],
]
_INTEGER_COLUMNS = ["response_position", "rating", "scale"]


def build_response_rows(sessions: Sequence[SessionRecord], builds: Mapping[str, Build]) -> pd.DataFrame:
    """Return one row per finished question. `screen` is the last screen of the question's text.

    `answer` and `response` are boolean if every question is a yes/no question, and otherwise text.
    """
    rows = [row for session in sessions for row in _iterate_rows(session, builds[session.plan.build])]
    columns = dict.fromkeys([*_COLUMNS, "practice", *(name for row in rows for name in row)])
    table = pd.DataFrame(rows, columns=list(columns))
    is_practice, flag_columns = table.pop("practice"), ["correct"]
    if all(isinstance(row.get("answer"), bool) for row in rows):
        flag_columns += ["answer", "response"]
    else:
        for name in ["answer", "response"]:
            table[name] = pd.Series([format_response(row.get(name)) for row in rows], dtype="str")
    dtypes = {name: "boolean" if table[name].hasnans else "bool" for name in flag_columns}
    dtypes |= {name: "Int64" for name in _INTEGER_COLUMNS if name in table}
    table = table.astype(dtypes | {"response_ms": "float"})
    if "rating" in table:
        table = table.astype({"scale_labels": "str"})
        table.insert(list(table).index("rating") + 1, "rating_z", compute_rating_z(table, is_practice))
    return table


def format_response(value: object) -> str | None:
    """Return an answer or a response of any question type as text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return None if value is None else str(value)


def compute_accuracy(responses: pd.DataFrame, screens: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Return the proportion correct of the scored `responses` that share `keys` with each row of `screens`."""
    accuracy = responses.astype({"correct": float}).groupby(keys)["correct"].mean()
    return accuracy.reindex(pd.MultiIndex.from_frame(screens[keys])).set_axis(screens.index)


def _iterate_rows(session: SessionRecord, build: Build) -> Iterator[dict[str, object]]:
    plan, attempt_counts = session.plan, session.attempt_counts
    for entry in session.answers:
        screen = build.screens_by_document[plan.trials[entry["trial"] - 1]][-1]
        question = screen.document.questions[entry["question"] - 1]
        yield {
            **{name: getattr(plan, name) for name in SESSION_COLUMNS},
            "trial": entry["trial"],
            "screen": screen.name,
            "question": entry["question"],
            "practice": screen.document.role == "practice",
            "question_type": question.question_type,
            "question_text": question.text,
            **import_question_measures(question.question_type).score_response(question, entry),
            "response_ms": None if entry["key_ms"] is None else entry["key_ms"] - entry["onset_ms"],
            "timed_out": entry["key_ms"] is None,
            "interrupted": attempt_counts[entry["step"]] > 1,
        }
