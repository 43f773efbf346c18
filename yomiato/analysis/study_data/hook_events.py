"""Tabulate the journal entries that `around_trial` hooks wrote."""

import json
from collections.abc import Iterator, Sequence

import pandas as pd

from yomiato.stimuli.covariates.columns import join_user_columns
from yomiato.study.session_record import BUILTIN_EVENTS, SessionRecord

type Row = dict[str, object]


def build_hook_table(sessions: Sequence[SessionRecord]) -> pd.DataFrame:
    """Return a row for each entry, with a column for each field. A field named like another column gets `user_`."""
    pairs = [pair for session in sessions for pair in _iterate_entries(session)]
    if not pairs:
        return pd.DataFrame()
    table = pd.DataFrame([keys for keys, _ in pairs]).astype(
        {"trial": "Int64", "item": "str", "condition": "str"}
    )
    names = dict.fromkeys(name for _, fields in pairs for name in fields)
    columns = {name: _build_column([fields.get(name) for _, fields in pairs]) for name in names}
    return join_user_columns(table, pd.DataFrame(columns, index=table.index))


def _iterate_entries(session: SessionRecord) -> Iterator[tuple[Row, Row]]:
    """Yield the columns that identify each entry, and its other fields."""
    plan, run_number = session.plan, 0
    for entry in session.entries:
        run_number += entry["event"] == "run"
        if entry["event"] in BUILTIN_EVENTS:
            continue
        # Entries that release 0.1.0 stored have a trial only if the hook gave one.
        trial = entry.get("hook_trial", entry.get("trial"))
        trial = trial if type(trial) is int and 1 <= trial <= len(plan.trials) else None
        item, condition = plan.trials[trial - 1] if trial else (None, None)
        keys = {
            "participant": plan.participant,
            "item": item,
            "condition": condition or None,
            "method": plan.method,
            "simulated": plan.simulated,
            "run": run_number,
            "trial": trial,
            "event": entry["event"],
        }
        fields = {
            name: value
            for name, value in entry.items()
            if name not in {"at", "hook_trial"} and not (name in keys and keys[name] == value)
        }
        yield keys, fields


def _build_column(values: list[object]) -> pd.Series:
    """Return numbers or booleans if `values` has only those, and otherwise text, with JSON for other values."""
    types = {type(value) for value in values if value is not None}
    if types == {bool}:
        return pd.Series(values, dtype="boolean")
    if types <= {int, float} and all(abs(value) < 2**53 for value in values if isinstance(value, int)):
        return pd.Series(values, dtype="Int64" if types == {int} else float)
    texts = [
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for value in values
    ]
    return pd.Series(texts, dtype="str")
