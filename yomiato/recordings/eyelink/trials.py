"""Identify the trials in a recording from any experiment program, and the periods within them."""

import numpy as np
import pandas as pd

from yomiato.recordings.recording import Recording


def build_trial_table(recording: Recording) -> pd.DataFrame:
    """Return trial, trial_id, screen, start_ms and end_ms. Without TRIALID messages, each block is a trial.

    `screen` is the TRIALID, with the suffix #2, #3 and so on if it repeats.
    """
    if len(recording.trials):
        trials = recording.trials[["trial", "trial_id", "start_ms", "end_ms"]]
    else:
        trials = recording.blocks[["block", "start_ms", "end_ms"]].rename(columns={"block": "trial"})
        trials = trials.assign(trial_id=trials["trial"].astype("str"))
    screen = trials["trial_id"].mask(trials["trial_id"] == "", trials["trial"].astype("str"))
    while (is_repeat := screen.duplicated()).any():
        screen = screen.mask(is_repeat, screen + "#" + (screen.groupby(screen).cumcount() + 1).astype("str"))
    return trials.assign(screen=screen)


def map_messages_to_trials(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each message, the number of the latest trial started (or 0), and whether it has ended."""
    time = recording.messages["time_ms"].to_numpy()
    if len(recording.trials):
        # File order is used, since a time offset can move a trial's message before its TRIALID.
        trial = np.cumsum(_match_message_name(recording.messages, "TRIALID"))
        result_count = np.cumsum(_match_message_name(recording.messages, "TRIAL_RESULT"))
        return trial, (trial == 0) | (result_count > result_count[np.searchsorted(trial, trial)])
    trial = np.searchsorted(recording.blocks["start_ms"], time, "right")
    return trial, time > np.append(-np.inf, recording.blocks["end_ms"])[trial]


def find_trial_periods(
    recording: Recording, start: str | None = None, end: str | None = None
) -> pd.DataFrame:
    """Return each period of each trial, from a message `start` to the next message `end`, numbered in `period`.

    A trial has several periods only if both messages are given. The later ones have a `screen` such as 3:2.
    A bound is NaN if its message is missing. If `start` or `end` is None, the trial's bound is used.
    """
    periods = build_trial_table(recording).set_index("trial").assign(period=1)
    messages = recording.messages.assign(trial=map_messages_to_trials(recording)[0])
    if start and end:
        bounds = _find_message_pairs(messages, start, end)
        periods = periods.drop(columns=["start_ms", "end_ms"]).join(bounds)
        periods["period"] = periods.groupby("trial").cumcount() + 1
        periods["screen"] += (":" + periods["period"].astype("str")).where(periods["period"] > 1, "")
    elif start:
        periods["start_ms"] = messages[_match_message_name(messages, start)].groupby("trial")["time_ms"].min()
    elif end:
        end_messages = messages[_match_message_name(messages, end)]
        end_messages = end_messages[end_messages["time_ms"] > end_messages["trial"].map(periods["start_ms"])]
        periods["end_ms"] = end_messages.groupby("trial")["time_ms"].min()
    return periods.reset_index()


def _find_message_pairs(messages: pd.DataFrame, start: str, end: str) -> pd.DataFrame:
    """Return start_ms and end_ms, indexed by trial. A `start` within an open period is ignored."""
    markers = [
        (trial, time_ms, is_start)
        for name, is_start in [(start, True), (end, False)]
        for trial, time_ms in messages.loc[
            _match_message_name(messages, name), ["trial", "time_ms"]
        ].to_numpy()
    ]
    bounds: list[list[float]] = []
    for trial, time_ms, is_start in sorted(markers):
        is_open = bool(bounds) and bounds[-1][0] == trial and np.isnan(bounds[-1][2])
        if is_start and not is_open:
            bounds.append([trial, time_ms, np.nan])
        elif is_open and not is_start:
            bounds[-1][2] = time_ms
    table = pd.DataFrame(bounds, columns=["trial", "start_ms", "end_ms"], dtype=float)
    return table.astype({"trial": int}).set_index("trial")


def _match_message_name(messages: pd.DataFrame, name: str) -> np.ndarray:
    """Return True for each message that is `name`, alone or followed by more words."""
    text = messages["text"]
    return ((text == name) | text.str.startswith((f"{name} ", f"{name}\t"))).to_numpy(dtype=bool)
