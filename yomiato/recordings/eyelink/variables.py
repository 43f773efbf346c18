"""Parse the trial variables in a recording's messages, and attach each to its trial."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from yomiato.recordings.eyelink.trials import map_messages_to_trials
from yomiato.recordings.recording import Recording, build_recording_table

# Data Viewer's two conventions, and that of OpenSesame and PyGaze.
VARIABLE_PREFIX = r"(?:(?:!V[ \t]+)?TRIAL_VAR(?:_LABELS|_DATA)?|var)[ \t]"
_VARIABLE_MESSAGE = re.compile(r"(?:!V[ \t]+)?(\S+)[ \t]+(([^ \t]+)[ \t]*(.*))", re.DOTALL)


def parse_variables(recording: Recording) -> pd.DataFrame:
    """Return the `variables` table. A variable that is sent once, before every trial, has trial 0."""
    is_variable = recording.messages["text"].str.match(VARIABLE_PREFIX).to_numpy(dtype=bool)
    rows = list(_iter_variables(np.flatnonzero(is_variable), recording.messages["text"][is_variable]))
    if not rows:
        return build_recording_table("variables")
    indexes, names, values = map(list, zip(*rows, strict=True))
    time_ms = recording.messages["time_ms"].to_numpy()[indexes]
    trial, has_ended = (column[indexes] for column in map_messages_to_trials(recording))
    if (trial == 0).any():
        trial = trial + _mark_leading_variables(recording, pd.Series(names), time_ms, trial, has_ended)
    trial_ids = recording.trials["trial_id"].set_axis(recording.trials["trial"]).reindex(trial)
    columns = {
        "trial": trial,
        "trial_id": trial_ids.array,
        "time_ms": time_ms,
        "name": names,
        "value": values,
    }
    return build_recording_table("variables", columns)


def _iter_variables(indexes: np.ndarray, texts: pd.Series) -> Iterator[tuple[int, str, str]]:
    labels: list[str] = []
    for index, text in zip(indexes.tolist(), texts.tolist(), strict=True):
        if not (match := _VARIABLE_MESSAGE.fullmatch(text)):
            continue
        if match[1] == "TRIAL_VAR_LABELS":
            labels = match[2].split()
        elif match[1] == "TRIAL_VAR_DATA":
            yield from ((index, *pair) for pair in zip(labels, match[2].split(), strict=False))
        else:
            yield index, match[3], match[4]


def _mark_leading_variables(
    recording: Recording, names: pd.Series, time_ms: np.ndarray, trial: np.ndarray, has_ended: np.ndarray
) -> np.ndarray:
    """Return True for each variable that is sent before the start of its trial.

    Its name then occurs before the first trial and never during one. A name that also follows the last trial may
    have an initial value instead, so it must be nearer to the following trials than to the preceding ones.
    """
    trials = recording.trials if len(recording.trials) else recording.blocks
    starts = np.concatenate([[-np.inf], trials["start_ms"], [np.inf]])
    block_ends = np.append(-np.inf, recording.blocks["end_ms"])
    # The end of the last block that starts before the next trial.
    end_ms = block_ends[np.searchsorted(recording.blocks["start_ms"], starts[trial + 1])]
    is_between = (trial > 0) & (trial < len(trials))
    is_nearer_next = np.where(is_between, starts[trial + 1] - time_ms < time_ms - end_ms, np.nan)
    rows = pd.DataFrame(
        {"trial": trial, "is_outside": has_ended | (time_ms >= end_ms), "is_nearer_next": is_nearer_next}
    )
    groups = rows.groupby(names)
    last_trial = groups["trial"].transform("max")
    is_leading = (
        (groups["trial"].transform("min") == 0) & (last_trial > 0) & groups["is_outside"].transform("all")
    )
    is_leading &= (last_trial < len(trials)) | (groups["is_nearer_next"].transform("mean") > 0.5)
    return is_leading.to_numpy()
