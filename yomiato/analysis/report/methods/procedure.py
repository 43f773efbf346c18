"""The Procedure paragraph of the methods draft."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

from yomiato.analysis.report.paradigms import load_paradigm_report
from yomiato.analysis.report.prose import describe_session_clauses, list_recorded_values, make_placeholder
from yomiato.analysis.report.text import Message, Text
from yomiato.analysis.results.store import ResultStore
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.core.journal import Entry
from yomiato.study.paradigms import METHODS
from yomiato.study.session_record import SessionRecord


def describe_study_procedure(study_sessions: StudySessions, store: ResultStore) -> Iterator[Text]:
    """Yield sentences on each paradigm's presentation, the lists, the trials, and interrupted sessions."""
    sessions = study_sessions.sessions
    for method in METHODS:
        method_sessions = [session for session in sessions if session.plan.method == method]
        if any(session.screens for session in method_sessions):
            yield from load_paradigm_report(method).describe_procedure(method_sessions)
    yield from _describe_lists(study_sessions)
    yield from _describe_method_split(sessions)
    yield from _describe_second_readings(study_sessions)
    yield from _describe_trials(study_sessions)
    yield from _describe_questions(study_sessions, store)
    yield from _describe_setting(sessions, "session.break_every", _make_break_clause, "breaks")
    if resumed_count := sum(len(session.get_entries("run")) > 1 for session in sessions):
        yield Message("procedure.resumed", count=resumed_count)
    if unfinished_count := sum(not session.is_finished for session in sessions):
        yield Message("procedure.unfinished", count=unfinished_count, total=len(sessions))
    yield make_placeholder("instructions")


def _get_first_run(session: SessionRecord) -> Entry:
    """Return the run entry in which the session's list and trial order were fixed."""
    return next(iter(session.get_entries("run")), {})


def _describe_setting(
    sessions: Sequence[SessionRecord],
    setting: str,
    make_clause: Callable[[Any], Message | None],
    placeholder: str = "",
) -> Iterator[Message]:
    """Describe the values that `sessions` recorded for `setting`, a dotted name such as "order.shuffle"."""
    section, name = setting.split(".")
    clauses: list[Message | str | None] = []
    for session in sessions:
        runs = [_get_first_run(session)] if section == "order" else session.get_entries("run")
        recorded = [run.get("settings", {}).get(section, {}).get(name) for run in runs]
        values = [value for index, value in enumerate(recorded) if value not in recorded[:index]]
        if not values or None in values:
            clauses.append(None)
        elif parts := list(filter(None, map(make_clause, values))):
            clauses.append(Message("procedure.by_run", clauses=parts) if len(values) > 1 else parts[0])
        else:
            clauses.append("")
    return describe_session_clauses(clauses, placeholder)


def _describe_option(
    sessions: Sequence[SessionRecord], setting: str, placeholder: str = ""
) -> Iterator[Message]:
    """Describe `setting` by the message of the same name, in the sessions in which it was on."""
    return _describe_setting(
        sessions,
        setting,
        lambda value: Message(f"setting.{setting}", value=value) if value else None,
        placeholder,
    )


def _describe_lists(study_sessions: StudySessions) -> Iterator[Message]:
    list_counts = [_get_first_run(session).get("lists") for session in study_sessions.sessions]
    has_conditions = any(
        len({document.item for document in build.documents}) < len(build.documents)
        for build in study_sessions.builds.values()
    )
    if has_conditions or set(list_counts) - {1, None}:
        used_count = len({session.plan.list for session in study_sessions.sessions})
        key = "procedure.latin_square" if has_conditions else "procedure.lists"
        clause = Message(key, count=list_recorded_values(list_counts, "number"))
        yield Message(
            "sentence" if set(list_counts) == {used_count} else "procedure.used_lists",
            clause=clause,
            count=used_count,
        )


def _get_order_settings(session: SessionRecord) -> Entry:
    return dict(_get_first_run(session).get("settings", {}).get("order", {}))


def _describe_method_split(sessions: Sequence[SessionRecord]) -> Iterator[Message]:
    has_one_method = len({session.plan.method for session in sessions}) == 1
    # A journal that does not list the methods is from a release that had two.
    counts = (
        len(order["methods"]) if "methods" in order else 2 for order in map(_get_order_settings, sessions)
    )
    clause = Message(
        "procedure.one_part" if has_one_method else "procedure.all_parts",
        parts=list_recorded_values(counts, "number"),
    )
    yield from _describe_setting(
        sessions, "order.split_methods", lambda is_split: clause if is_split else None, "split"
    )
    if not has_one_method:
        yield from _describe_setting(
            sessions,
            "order.method_order",
            lambda order: None if order == "any" else Message(f"procedure.method_order.{order}"),
        )


def _describe_second_readings(study_sessions: StudySessions) -> Iterator[Message]:
    screens = study_sessions.screens
    screens = screens[screens["read_before"] & ~study_sessions.is_practice(screens)]
    if len(screens):
        trial_count = len(screens.drop_duplicates(["participant", "method", "trial"]))
        yield Message("procedure.second_readings", count=screens["participant"].nunique(), trials=trial_count)


def _describe_trials(study_sessions: StudySessions) -> Iterator[Message]:
    sessions = study_sessions.sessions
    trial_counts = sorted(len(session.plan.trials) for session in sessions)
    yield Message("procedure.trials", count=list_recorded_values(trial_counts, "number"))
    yield from describe_session_clauses(
        [_make_order_clause(_get_order_settings(session)) for session in sessions], "order"
    )
    block_counts = [
        len({document.block for document in build.documents} - {""})
        for build in study_sessions.builds.values()
    ]
    if max(block_counts) > 1:
        yield Message("procedure.blocks", count=list_recorded_values(block_counts, "number"))
        yield from _describe_setting(
            sessions, "order.block_order", lambda order: Message(f"procedure.block_order.{order}")
        )
    for name in ["sets_per_session", "conditions_by_set", "balance_by"]:
        yield from _describe_option(sessions, f"order.{name}")
    yield from _describe_option(sessions, "session.fixation_ms")


def _describe_questions(study_sessions: StudySessions, store: ResultStore) -> Iterator[Message]:
    sessions = study_sessions.sessions
    has_questions = [
        bool(study_sessions.builds[session.plan.build].screens_by_document[key][0].document.questions)
        for session in sessions
        for key in session.plan.trials
    ]
    if not any(has_questions):
        return
    responses = store.read("questions", ["question_type", "timed_out"])
    question_types = (
        list(responses["question_type"].dropna().unique()) if "question_type" in responses else []
    )
    yield Message(
        "procedure.always_questions" if all(has_questions) else "procedure.some_questions",
        kinds=Message(
            "conjunction", parts=[Message(f"question_type.{name}") for name in question_types or ["yes-no"]]
        ),
        share=fmean(has_questions),
    )
    if "choice" in question_types:
        yield from _describe_option(sessions, "questions.shuffle_choices")
    yield from _describe_option(sessions, "questions.show_text")
    yield from _describe_option(sessions, "questions.timeout_ms")
    if "timed_out" in responses and (count := int(responses["timed_out"].sum())):
        yield Message("procedure.timeouts", count=count, total=len(responses))
    yield from _describe_setting(
        sessions,
        "session.feedback",
        lambda value: Message("procedure.feedback" if value else "procedure.no_feedback"),
        "feedback",
    )


def _make_order_clause(order: Entry) -> Message | None:
    if "shuffle" not in order:
        return None
    if not order["shuffle"]:
        return Message("procedure.fixed_order")
    return Message("procedure.fixed_per_list" if order.get("fixed_per_list") else "procedure.shuffled")


def _make_break_clause(trial_count: int) -> Message:
    return Message("procedure.breaks", count=trial_count) if trial_count else Message("procedure.no_breaks")
