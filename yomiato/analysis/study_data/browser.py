"""Add the site of each session, and the state of the browser, to the tables of screens and responses."""

from collections.abc import Iterator, Sequence

import pandas as pd

from yomiato.analysis.quality.exclusion_rules import flag_rows
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.web import WebSettings

FOCUS_LOST = "window lost focus"
WINDOW_TOO_SMALL = "window too small"
LOW_FRAME_RATE = "low frame rate"
_DTYPES = {
    **dict.fromkeys(["focus_lost", "window_too_small"], "boolean"),
    **dict.fromkeys(["window_width_px", "window_height_px", "font_px", "frame_hz"], "float"),
}


def add_browser_columns(
    table: pd.DataFrame, sessions: Sequence[SessionRecord], settings: WebSettings
) -> pd.DataFrame:
    """Return a table of screens or responses with `site`, the browser's columns and their exclusion reasons.

    A study without a browser session gets no columns.
    """
    if not any(entry["event"] == "browser" for session in sessions for entry in session.entries):
        return table
    event, key = ("question_finished", "question") if "question" in table else ("screen_finished", "screen")
    keys = ["participant", "method", "trial", key]
    rows = {row[:4]: row[4:] for session in sessions for row in _iterate_rows(session, event)}
    values = [rows.get(row_key, [None] * len(_DTYPES)) for row_key in table[keys].itertuples(False, None)]
    columns = pd.DataFrame(values, table.index, list(_DTYPES)).astype(_DTYPES)
    masks = {
        FOCUS_LOST: columns["focus_lost"].to_numpy(bool, na_value=False) & settings.exclude_lost_focus,
        WINDOW_TOO_SMALL: columns.pop("window_too_small").to_numpy(bool, na_value=False),
        LOW_FRAME_RATE: columns["frame_hz"] < settings.min_frame_hz,
    }
    site = columns["focus_lost"].isna().map({True: "lab", False: "web"}).astype("str")
    return flag_rows(table.assign(site=site, **columns), masks)


def _iterate_rows(session: SessionRecord, event: str) -> Iterator[tuple[object, ...]]:
    """Yield the keys and the browser's values of each entry of `event` that a browser produced."""
    plan, conditions = session.plan, None
    for entry in session.entries:
        if entry["event"] in {"browser", "run"}:
            conditions = entry if entry["event"] == "browser" else None
        elif entry["event"] == event and conditions and conditions["step"] == entry["step"]:
            keys = plan.participant, plan.method, entry["trial"], entry.get("question", entry["step"])
            yield *keys, *(conditions[name] for name in _DTYPES)
