"""The report's text for eye tracking."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from yomiato.analysis.fixations import track_loss
from yomiato.analysis.quality import plausibility
from yomiato.analysis.quality.exclusion_rules import DISCARDED
from yomiato.analysis.report.paradigms.self_paced import describe_pause_limits
from yomiato.analysis.report.prose import list_recorded_values, make_placeholder
from yomiato.analysis.report.text import Message, Text, find_message
from yomiato.analysis.results.store import FIXATION_TABLE, ResultStore
from yomiato.core.journal import Entry
from yomiato.study.paradigms import EYE_TRACKING
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.study import StudySettings

CLEANING_RULES = (
    *("ignore_undershoots", "merge_under_ms", "min_fixation_ms", "max_fixation_ms", "blinks"),
    *("max_validation_mean_deg", "max_validation_worst_deg", "max_data_loss", "max_loss_ms", "max_off_text"),
    "blink_regions",
)


def describe_apparatus(sessions: Sequence[SessionRecord]) -> Iterator[Text]:
    """Describe the tracker, unless it was simulated."""
    if runs := [run for run in _list_runs(sessions) if not run["tracker"].get("simulated")]:
        rates = (run["lab"]["tracker"]["sample_rate_hz"] for run in runs)
        yield Message(
            "eye.tracker",
            model=make_placeholder("tracker_model"),
            software=list_recorded_values((run["tracker"].get("version") for run in runs), "host_software"),
            rate=list_recorded_values((None if rate == "host" else rate for rate in rates), "sampling_rate"),
        )


def describe_procedure(sessions: Sequence[SessionRecord]) -> Iterator[Text]:
    """Describe how each screen started, the calibration, and the validation errors."""
    runs = _list_runs(sessions)
    trackers = [run["lab"]["tracker"] for run in runs]
    starts = (find_message(f"eye.start.{tracker.get('start')}", default="") or None for tracker in trackers)
    yield Message(
        "eye.procedure",
        start=list_recorded_values(starts, "start"),
        points=list_recorded_values((tracker["calibration"].lstrip("HV") for tracker in trackers), "number"),
    )
    run_settings = [run.get("settings", {}).get(EYE_TRACKING.settings_section, {}) for run in runs]
    mean_limit, max_limit = (
        list_recorded_values((settings.get(name) for settings in run_settings), "limit", "{:g}")
        for name in ("max_mean_error_deg", "max_error_deg")
    )
    validations = [
        entry
        for session in sessions
        for entry in session.get_entries("calibrated")
        if "mean_error_deg" in entry
    ]
    has_max_errors = all("max_error_deg" in entry for entry in validations)
    yield Message(
        "eye.both_limits" if has_max_errors else "eye.mean_limit", mean_limit=mean_limit, max_limit=max_limit
    )
    calibrations = [
        entry for session in sessions if session.screens for entry in _find_used_calibrations(session)
    ]
    if errors := [entry["mean_error_deg"] for entry in calibrations if "mean_error_deg" in entry]:
        yield Message(
            "eye.validations",
            total=len(calibrations),
            count=len(errors),
            low=min(errors),
            high=max(errors),
            mean=fmean(errors),
        )


def describe_preprocessing(store: ResultStore, settings: StudySettings) -> Iterator[Text]:
    """Describe line assignment, the manual edits, track loss, and the default limits on times."""
    cleaning = settings.cleaning
    if FIXATION_TABLE in store:
        yield _describe_line_assignment(store, settings.analysis.assign_lines)
        yield from _describe_edits(store)
        yield Message("rule.track_loss", blink_ms=track_loss.MAX_BLINK_MS, gap_ms=track_loss.MAX_GAP_MS)
    if not cleaning.exclude_implausible:
        return
    if FIXATION_TABLE in store and cleaning.max_fixation_ms is None:
        yield Message("rule.max_fixation_ms", value=plausibility.PAUSE_FIXATION_MS)
    if cleaning.min_fixation_ms is None:
        yield Message("rule.fast_unit", ms=plausibility.MIN_FIRST_PASS_MS)
    yield Message("rule.paused_unit", limits=describe_pause_limits(plausibility.PAUSE_UNIT_MS))


def _describe_edits(store: ResultStore) -> Iterator[Message]:
    edit_reasons = store.read(FIXATION_TABLE, ["excluded"], edited=True)["excluded"]
    discarded_count = int((edit_reasons == DISCARDED).sum())
    counts = {
        "checked": int(store.read("screens", ["checked"])["checked"].isin([True]).sum()),
        "moved": len(edit_reasons) - discarded_count,
        "discarded": discarded_count,
    }
    if clauses := [Message(f"eye.{action}", count=count) for action, count in counts.items() if count]:
        yield Message("eye.review", clauses=clauses)


def _describe_line_assignment(store: ResultStore, assign_lines: bool) -> Message:
    if "build" in store.get_columns(FIXATION_TABLE):
        return Message("eye.lines_by_model" if assign_lines else "eye.lines_by_height")
    # Other programs' files may give each fixation's line or area, and those screens have no line_confidence.
    fixations = store.read(FIXATION_TABLE, ["participant", "screen", "line_confidence"])
    is_modelled = fixations.groupby(["participant", "screen"])["line_confidence"].count() > 0
    if not is_modelled.any():
        return Message("eye.lines_from_input")
    if is_modelled.all():
        return Message("eye.lines_by_model")
    return Message("eye.lines_partly_by_model", count=is_modelled.sum(), total=len(is_modelled))


def _list_runs(sessions: Sequence[SessionRecord]) -> list[Entry]:
    return [run for session in sessions for run in session.get_entries("run")]


def _find_used_calibrations(session: SessionRecord) -> list[Entry]:
    """Return the calibrations that a step followed. One that was repeated at once applied to no screen."""
    entries = (entry for entry in session.entries if entry["event"] in {"calibrated", "started"})
    return [
        entry
        for entry, next_entry in pairwise(entries)
        if entry["event"] == "calibrated" and next_entry["event"] == "started"
    ]
