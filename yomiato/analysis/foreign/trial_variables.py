"""Derive from the trial variables of other programs' recordings what a study's journals and item sheet give."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.foreign.reading_times.read import convert_trial_table
from yomiato.analysis.quality.exclusion_rules import flag_rows
from yomiato.analysis.quality.metrics import RECORDING_METRICS
from yomiato.analysis.reading_data import AREA_LAYER, ReadingData
from yomiato.core.errors import Location
from yomiato.core.tables import Table
from yomiato.stimuli.text import count_characters

_SCREEN_VARIABLES = ["trial_accuracy", "session_accuracy", "excluded"]


def add_trial_design(gaze: ReadingData, mapped_names: Collection[str]) -> ReadingData:
    """Return `gaze` with each trial's item, condition, role, accuracy and reading speed.

    The trial variables are converted like the columns of a long table. The user has chosen those in `mapped_names`.
    """
    cells = gaze.documents.reset_index().astype("str").fillna("")
    table = Table(cells.set_axis(range(1, len(cells) + 1)), Location(name="the trial variables"))
    trials, responses = convert_trial_table(table, mapped_names)
    documents = trials.drop(columns=TRIAL_KEYS).set_axis(gaze.documents.index)
    characters = _count_screen_characters(gaze.areas[AREA_LAYER])
    screens = gaze.screens.join(characters, on=TRIAL_KEYS)
    minutes = screens["screen_ms"].where(screens["screen_ms"] > 0) / 60_000
    screens = screens.assign(characters_per_min=screens["characters"] / minutes)
    screens = flag_rows(screens.join(documents.filter(_SCREEN_VARIABLES), on=TRIAL_KEYS), {})
    tracking = gaze.tracking.assign(
        **{name: np.nan for name in RECORDING_METRICS if name not in gaze.tracking}
    )
    fixations = screens[[*TRIAL_KEYS, "simulated"]].merge(gaze.fixations, "right", TRIAL_KEYS)
    fixations.insert(2, "order", fixations.groupby(TRIAL_KEYS).cumcount() + 1)
    return replace(
        gaze,
        screens=screens,
        tracking=tracking.astype({"blinks": "Int64"}),
        fixations=fixations,
        documents=documents.drop(columns=_SCREEN_VARIABLES, errors="ignore"),
        responses=flag_rows(responses, {}),
    )


def _count_screen_characters(areas: pd.DataFrame) -> pd.Series:
    """Count the characters in each screen's area labels, without spaces. Unlabelled screens get NaN."""
    # The areas of a unit that spans lines may repeat its label.
    units = areas.drop_duplicates([*TRIAL_KEYS, "unit", "text"])
    labels = units["text"].astype("str").fillna("")
    lengths = labels.map({label: count_characters("".join(label.split())) for label in labels.unique()})
    totals = lengths.groupby([units[key] for key in TRIAL_KEYS]).sum()
    return totals.where(totals > 0).rename("characters")
