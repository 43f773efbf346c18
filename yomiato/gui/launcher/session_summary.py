"""Summarize whole sessions for the launcher, in a process of their own. No value depends on a condition.

    python -m yomiato.gui.launcher.session_summary STUDY [PARTICIPANT METHOD]...

prints one line of JSON for each session.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from yomiato.analysis.measures.metadata import mark_practice_rows
from yomiato.analysis.pipeline import compute_tables, run_stages
from yomiato.analysis.quality.metrics import compute_participant_quality
from yomiato.analysis.quality.plausibility import PAUSE, TOO_FAST
from yomiato.analysis.reading_data import ReadingData
from yomiato.analysis.study_data.sessions import EXCLUDED_PARTICIPANT, load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.core.errors import YomiatoError
from yomiato.study.paradigms import MethodName, get_paradigm
from yomiato.study.session_record import SessionRecord, get_journal_path
from yomiato.study.study import Study, load_study

MIN_ACCURACY, MAX_DATA_LOSS, MAX_UNUSABLE_SCREENS, MAX_OFF_TEXT, MAX_IMPLAUSIBLE_TIMES = (
    0.75,
    0.2,
    0.25,
    0.2,
    0.1,
)
"""The limits beyond which a value is flagged, unless `[cleaning]` sets its own. They exclude nothing."""


def summarize_session(study: Study, participant_id: str, method: MethodName) -> dict[str, Any]:
    """Return the session's metrics without practice, as in results/quality, and the names of the poor ones.

    The result has `values` and `flags`. A metric that the session lacks is omitted.
    """
    record = SessionRecord.from_path(get_journal_path(study, participant_id, method))
    if not record.screens:
        return {"values": {}, "flags": []}
    data = run_stages(load_study_data(load_study_sessions(study, [record])), study.settings)
    screens = data.get_screens(method)
    screens = screens[~mark_practice_rows(data.documents, screens)]
    if screens.empty:
        return {"values": {}, "flags": []}
    quality = compute_participant_quality(screens).iloc[0]
    quality["unusable_screens"] = screens["excluded"].notna().mean()
    if (screens["excluded"] == EXCLUDED_PARTICIPANT).any():
        quality["unusable_screens"] = None
    quality["implausible_times"] = _compute_implausible_proportion(data, study, method)
    cleaning, eye = study.settings.cleaning, study.settings.eye
    upper_limits = {
        "unusable_screens": MAX_UNUSABLE_SCREENS,
        "implausible_times": MAX_IMPLAUSIBLE_TIMES,
        "data_loss": cleaning.max_data_loss or MAX_DATA_LOSS,
        "off_text": cleaning.max_off_text or MAX_OFF_TEXT,
        "validation_mean_deg": cleaning.max_validation_mean_deg or eye.max_mean_error_deg,
        "validation_worst_deg": cleaning.max_validation_worst_deg or eye.max_error_deg,
    }
    values = quality[["accuracy", "characters_per_min", *upper_limits]].dropna().astype(float).to_dict()
    flags = [name for name, limit in upper_limits.items() if name in values and values[name] > limit]
    if "accuracy" in values and values["accuracy"] < (cleaning.min_accuracy or MIN_ACCURACY):
        flags.append("accuracy")
    return {"values": values, "flags": flags}


def _compute_implausible_proportion(data: ReadingData, study: Study, method: MethodName) -> float | None:
    """Return the proportion of windows that are pauses or too fast to be reading, or None if there are no windows."""
    if method not in data.times or not study.settings.cleaning.exclude_implausible:
        return None
    tables = dict(compute_tables(data, study.settings, with_residuals=False))
    windows = pd.concat(tables[next(iter(get_paradigm(method).table_layers))])
    return windows.loc[~windows["practice"], "excluded"].isin([PAUSE, TOO_FAST]).mean()


def main(study_directory: str, *arguments: str) -> None:
    """Print the summary, or the error, of each pair of participant and method in `arguments`."""
    for participant_id, method in zip(arguments[::2], arguments[1::2], strict=True):
        try:
            summary = summarize_session(load_study(Path(study_directory)), participant_id, method)
        except (YomiatoError, OSError) as error:
            summary = {"error": str(error)}
        print(json.dumps({"participant": participant_id, "method": method, **summary}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
