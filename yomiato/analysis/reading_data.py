"""The tables that every source of data produces and every stage of the pipeline consumes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.quality.exclusion_rules import match_keys
from yomiato.core.errors import Problem
from yomiato.study.paradigms import METHODS, MethodName

SCREEN_KEYS = ["participant", "method", "screen"]
TRIAL_COLUMNS = ["participant", "experiment", "item", "condition", "screen", "trial"]
"""The columns that identify a trial in an imported table of reading times, where it has them."""
AREA_LAYER = "areas"
"""The only layer of data from other programs: the interest areas as they were defined there."""


def _create_screen_table() -> pd.DataFrame:
    return pd.DataFrame(columns=SCREEN_KEYS, dtype="str")


@dataclass(frozen=True, eq=False)
class ReadingData:
    """Reading data from any source, as plain tables.

    A source leaves the tables that it cannot fill empty, and leaves out the columns that it has no values for.
    A stage returns a new instance and never modifies a table in place.

    Attributes
    ----------
    screens
        One row per participant, method and screen. In a study it also has `build`.
    tracking
        One row per screen that was read under an eye tracker, with its `eye` and quality metrics. `has_units`
        and `has_lines` are True if the source gives the `unit` or the `line` of the screen's fixations.
    fixations
        One row per fixation, grouped by participant and screen, in time order.
    areas
        The interest areas by layer. They are keyed by `screen` and, where the table has one of these columns,
        by `build` or `participant`. The first layer covers every line.
    units
        The covariates of each build, screen and unit, by layer.
    documents
        The item, condition and user columns of each screen, indexed like `areas` is keyed.
    times
        The times per unit that need no fixations, such as self-paced windows, by method.
    responses
        One row per answered question.
    participants
        One row per participant, with the traits that are joined to every result table.
    edits
        The manual edits, indexed by their row number in `edits_path`.
    edits_path
        The location of `edits`, for messages.
    problems
        The errors and warnings of the source and of the stages so far.
    """

    screens: pd.DataFrame = field(default_factory=_create_screen_table)
    tracking: pd.DataFrame = field(default_factory=_create_screen_table)
    fixations: pd.DataFrame = field(default_factory=pd.DataFrame)
    areas: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    units: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    documents: pd.DataFrame = field(default_factory=pd.DataFrame)
    times: Mapping[MethodName, pd.DataFrame] = field(default_factory=dict)
    responses: pd.DataFrame = field(default_factory=pd.DataFrame)
    participants: pd.DataFrame = field(default_factory=pd.DataFrame)
    edits: pd.DataFrame = field(default_factory=pd.DataFrame)
    edits_path: Path | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def methods(self) -> list[MethodName]:
        """The methods that have screens or times, in the registry's order."""
        present = {*self.screens["method"].unique(), *self.times}
        return [method for method in METHODS if method in present]

    @property
    def layers(self) -> list[str]:
        """The layers that have areas."""
        return list(self.areas)

    @property
    def has_screens(self) -> bool:
        """False for a table of reading times, whose rows carry their own metadata."""
        return not self.screens.empty

    @property
    def tracked_screens(self) -> pd.DataFrame:
        """The rows of `screens` that were read under an eye tracker, with the columns of `tracking`."""
        return self.screens.merge(self.tracking, on=SCREEN_KEYS)

    @property
    def lines(self) -> pd.DataFrame:
        """The participant, screen and line of each tracked line. `line` is NaN if the areas have no boxes."""
        areas = self.areas[self.layers[0]]
        keys = get_area_keys(areas)
        lines = areas.reindex(columns=[*keys, "line"]).drop_duplicates()
        screens = self.tracked_screens[list(dict.fromkeys([*TRIAL_KEYS, *keys]))]
        return screens.merge(lines, on=keys)[[*TRIAL_KEYS, "line"]]

    def get_screens(self, method: MethodName) -> pd.DataFrame:
        """Return the screens of `method`, with the columns of `tracking` if it has rows for them."""
        is_tracked = (self.tracking["method"] == method).any()
        screens = self.tracked_screens if is_tracked else self.screens
        return screens[screens["method"] == method]

    def get_trial_keys(self, times: pd.DataFrame) -> list[str]:
        """Return the columns of `times` that identify a trial. Only a study's trial can have several screens."""
        return [name for name in TRIAL_COLUMNS if name in times and not (name == "screen" and self.units)]

    def add_problems(self, *problems: Problem) -> Self:
        """Return a copy with `problems` appended."""
        return replace(self, problems=(*self.problems, *problems))


def get_area_keys(areas: pd.DataFrame) -> list[str]:
    """Return the columns that identify one screen's rows in `areas`."""
    return [name for name in ["build", "participant", "screen"] if name in areas]


def select_areas(areas: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the `areas` of the builds in `rows` or, if areas are per participant, of the screens in `rows`."""
    if "build" in areas:
        return areas[areas["build"].isin(rows["build"].unique())]
    if "participant" not in areas:
        return areas
    areas = areas[areas["participant"].isin(rows["participant"].unique())]
    return areas[match_keys(areas, rows[TRIAL_KEYS].drop_duplicates())]


def broadcast_screen_column(screens: pd.DataFrame, column: str, fixations: pd.DataFrame) -> np.ndarray:
    """Return the value of `screens[column]` for each row of `fixations`."""
    values = screens[column].to_numpy()
    if screens[column].nunique(dropna=False) == 1:
        return np.full(len(fixations), values[0])
    index = pd.MultiIndex.from_frame(screens[TRIAL_KEYS])
    return values[index.get_indexer(pd.MultiIndex.from_frame(fixations[TRIAL_KEYS]))]
