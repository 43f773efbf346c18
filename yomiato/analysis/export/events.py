"""Convert the journal entries of a run to a BIDS events table."""

from typing import Any

import pandas as pd

from yomiato.analysis.export.paradigms import load_paradigm_export
from yomiato.analysis.export.stimuli import LABEL_COLUMNS, ExportedStimuli
from yomiato.analysis.measures.registry import import_question_measures
from yomiato.analysis.measures.responses import format_response
from yomiato.core.journal import Entry
from yomiato.stimuli.items.cells import format_list
from yomiato.study.session_record import SessionRecord

SCREEN_COLUMNS = ["screen", *LABEL_COLUMNS, "role", "stim_file"]
QUESTION_COLUMNS = [
    *["question", "question_type", "question_text", "choices", "choice_order", "scale", "scale_labels"],
    *["answer", "response", "correct", "response_time"],
]


def build_event_table(
    session: SessionRecord, run: SessionRecord, stimuli: ExportedStimuli, periods: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return a row for each question in `run`, and the paradigm's rows for each screen.

    `periods` has each screen's start_ms and end_ms on the clock of the run's samples. Without it, the first event
    is at 0.
    """
    paradigm_export, attempt_counts = load_paradigm_export(session.plan.method), session.attempt_counts
    build, rows = stimuli.study_sessions.builds[session.plan.build], []
    for entry in run.entries:
        if entry["event"] == "screen_finished":
            entry_rows = paradigm_export.build_screen_events(entry)
            if "distractor" in paradigm_export.EVENT_COLUMNS and not stimuli.is_masked:
                distractors = build.screens[entry["step"]].document.distractors
                entry_rows = [
                    row | {"distractor": distractors[row["unit"] - 1] or None} for row in entry_rows
                ]
        elif entry["event"] == "question_finished":
            entry_rows = [_build_question_event(entry, session, stimuli)]
        else:
            continue
        trial_fields = {"trial": entry["trial"], "interrupted": attempt_counts[entry["step"]] > 1}
        rows += [row | trial_fields for row in entry_rows]
    events = _add_onsets(pd.DataFrame(rows).astype({"start_ms": float, "end_ms": float}), periods)
    screens = stimuli.get_build_screens(session.plan.build)
    events = events.join(screens[screens.columns.intersection(SCREEN_COLUMNS)], on="step")
    if "stim_file" in events:
        events["stim_file"] = events["stim_file"].mask(events["trial_type"] == "question")
    if "layer" in events:
        events = _add_regions(events, stimuli)
    columns = ["onset", "duration", "trial_type", "trial", *SCREEN_COLUMNS, "interrupted"]
    events = events.filter([*columns, *paradigm_export.EVENT_COLUMNS, *QUESTION_COLUMNS])
    dtypes = {"correct": "boolean", "scale": "Int64"}
    return events.astype({name: dtype for name, dtype in dtypes.items() if name in events})


def _build_question_event(entry: Entry, session: SessionRecord, stimuli: ExportedStimuli) -> dict[str, Any]:
    build = stimuli.study_sessions.builds[session.plan.build]
    last_screen = build.screens_by_document[session.plan.trials[entry["trial"] - 1]][-1]
    question = last_screen.document.questions[entry["question"] - 1]
    scores = import_question_measures(question.question_type).score_response(question, entry)
    # A masked choice is named by its position in the item sheet.
    codes = {choice: number for number, choice in enumerate(question.choices, 1)} if stimuli.is_masked else {}
    texts = {"question_text": question.text, "scale_labels": scores.pop("scale_labels", None)}
    texts["choices"] = format_list(question.choices)
    return {
        "trial_type": "question",
        "step": last_screen.name,
        "question": entry["question"],
        "question_type": question.question_type,
        "question_text": None,
        **scores,
        **{name: text for name, text in texts.items() if text and not stimuli.is_masked},
        **{
            name: format_response(codes.get(scores.get(name), scores.get(name)))
            for name in ["answer", "response"]
        },
        "response_time": None if entry["key_ms"] is None else (entry["key_ms"] - entry["onset_ms"]) / 1000,
        "start_ms": entry["onset_ms"],
        "end_ms": entry["key_ms"],
    }


def _add_onsets(events: pd.DataFrame, periods: pd.DataFrame | None) -> pd.DataFrame:
    """Add onset and duration in seconds.

    A screen takes its times from `periods`. Any other event keeps its offset from the previous screen.
    """
    times = events[["start_ms", "end_ms"]]
    if periods is None:
        times = times - times["start_ms"].min()
    else:
        screen_names = events["step"].where(events["trial_type"] == "screen")
        recorded = periods.reindex(screen_names).set_axis(events.index)
        clock_offset_ms = (recorded["start_ms"] - times["start_ms"]).ffill().bfill()
        events = events.assign(eye=recorded["eye"])
        times = recorded[times.columns].fillna(times.add(clock_offset_ms, axis=0))
    return events.assign(
        onset=times["start_ms"] / 1000, duration=(times["end_ms"] - times["start_ms"]) / 1000
    )


def _add_regions(events: pd.DataFrame, stimuli: ExportedStimuli) -> pd.DataFrame:
    """Add the region of each event that has a layer and a unit."""
    keys = ["screen", "layer", "unit"]
    areas = pd.concat(
        {layer: stimuli.areas[layer] for layer in events["layer"].dropna().unique()}, names=["layer"]
    )
    return events.merge(areas.reset_index("layer")[[*keys, "region"]].drop_duplicates(), "left", keys)
