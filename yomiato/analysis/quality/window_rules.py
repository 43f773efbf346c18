"""Apply every cleaning rule to a table of windows, which has one `reading_ms` per row."""

import pandas as pd

from yomiato.analysis.quality.exclusion_rules import RuleMasks, evaluate_accuracy_rules, flag_rows
from yomiato.analysis.quality.plausibility import MIN_WINDOW_MS, PAUSE, TOO_FAST, mark_window_pauses
from yomiato.analysis.quality.trimming import TRIMMED, mark_outliers
from yomiato.study.settings.cleaning import CleaningSettings


def flag_windows(windows: pd.DataFrame, settings: CleaningSettings) -> pd.DataFrame:
    """Return `windows`, which have their metadata, with the reasons of the accuracy rules and the time limits."""
    masks = evaluate_accuracy_rules(windows, settings) | evaluate_window_rules(windows, settings)
    windows = flag_rows(windows, masks)
    if settings.trim_sd:
        windows = flag_rows(windows, {TRIMMED: mark_outliers(windows, "reading_ms", settings)})
    return windows


def evaluate_window_rules(windows: pd.DataFrame, settings: CleaningSettings) -> RuleMasks:
    """Evaluate `min_reading_ms` and `max_reading_ms` or, for each one that is unset, its default rule."""
    masks: RuleMasks = {}
    reading_ms = windows["reading_ms"].astype(float)
    if settings.min_reading_ms:
        masks["reading time too short"] = reading_ms < settings.min_reading_ms
    elif settings.exclude_implausible:
        masks[TOO_FAST] = reading_ms < MIN_WINDOW_MS
    if settings.max_reading_ms:
        masks["reading time too long"] = reading_ms > settings.max_reading_ms
    elif settings.exclude_implausible:
        masks[PAUSE] = mark_window_pauses(windows)
    return masks


def list_window_reasons(settings: CleaningSettings) -> list[str]:
    """Return the reasons that the time limits of `settings` can give."""
    reasons = list(evaluate_window_rules(pd.DataFrame({"reading_ms": []}), settings))
    return [*reasons, TRIMMED] if settings.trim_sd else reasons
