"""Validate a fixation table against an area table, and index both by trial."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from yomiato.core.errors import Location, YomiatoError, emit_warning
from yomiato.core.tables import require_columns, to_float_array

type IntArray = NDArray[np.intp]
type FloatArray = NDArray[np.float64]
type BoolArray = NDArray[np.bool_]
type Key = tuple[Any, ...]

TRIAL_KEYS = ["participant", "screen"]
FIXATIONS_ARGUMENT = Location(name="fixations")
AREAS_ARGUMENT = Location(name="areas")
SCREENS_ARGUMENT = Location(name="screens")


@dataclass(frozen=True)
class TrialIndex:
    """Fixations and areas, sorted by trial.

    A trial is one participant on one screen. A layout is the set of areas that a trial displayed.
    """

    key_values: list[Key]
    """Each trial's participant and screen."""
    layout: IntArray
    """Each trial's layout."""
    areas: pd.DataFrame
    """Sorted by layout, then in reading order, with the input's index labels. A unit has a row for each line."""
    area_layout: IntArray
    """Each area's layout."""
    fixations: pd.DataFrame
    """The input table, in its original order."""
    order: IntArray
    """Row positions in `fixations`, sorted by trial and then by time, without exact duplicates."""
    trial: IntArray
    """The trial of each fixation in `order`."""

    @cached_property
    def keys(self) -> pd.DataFrame:
        """`key_values` as a table with the columns `TRIAL_KEYS`."""
        return pd.DataFrame(self.key_values, columns=TRIAL_KEYS)

    def get_fixation_column(self, name: str, *, allow_missing: bool = True) -> FloatArray:
        """Return the numeric column `name` of the fixations, in `order`."""
        require_columns(self.fixations, [name], FIXATIONS_ARGUMENT)
        return to_float_array(self.fixations, name, FIXATIONS_ARGUMENT, allow_missing=allow_missing)[
            self.order
        ]

    def get_area_column(self, name: str) -> FloatArray:
        """Return the numeric column `name` of the areas, which must have no missing value."""
        require_columns(self.areas, [name], AREAS_ARGUMENT)
        return to_float_array(self.areas, name, AREAS_ARGUMENT, allow_missing=False)

    def get_fixation_location(self, index: int | np.integer) -> Location:
        """Return the input row of the fixation at `index` in `order`."""
        return FIXATIONS_ARGUMENT.narrow(row=self.fixations.index[self.order[index]])

    def reject_invalid_areas(self, is_invalid: BoolArray, message: str) -> None:
        """Raise `YomiatoError` with `message` at the first area for which `is_invalid` is true."""
        if is_invalid.any():
            raise YomiatoError(
                message, "bad-area", AREAS_ARGUMENT.narrow(row=self.areas.index[is_invalid.argmax()])
            )


def mark_run_starts(*keys: np.ndarray) -> BoolArray:
    """Return True for each element at which any of `keys` differs from the previous element."""
    is_start = np.zeros(len(keys[0]), dtype=bool)
    is_start[:1] = True
    for key in keys:
        is_start[1:] |= key[1:] != key[:-1]
    return is_start


def mark_trial_starts(fixations: pd.DataFrame) -> BoolArray:
    """Return True for the first fixation of each trial. `fixations` are grouped by participant and screen."""
    return mark_run_starts(*(pd.factorize(fixations[key])[0] for key in TRIAL_KEYS))


def build_trial_index(
    fixations: pd.DataFrame, areas: pd.DataFrame, screens: pd.DataFrame | None = None
) -> TrialIndex:
    """Index the trials that occur in `fixations`, in `screens`, or in `areas` if it has a participant column."""
    require_columns(fixations, [*TRIAL_KEYS, "start_ms"], FIXATIONS_ARGUMENT)
    require_columns(areas, ["screen", "unit"], AREAS_ARGUMENT)
    is_per_participant = "participant" in areas
    area_layout, layout_keys = _factorize_keys(
        areas, TRIAL_KEYS if is_per_participant else ["screen"], AREAS_ARGUMENT
    )
    area_order = np.lexsort((to_float_array(areas, "unit", AREAS_ARGUMENT, allow_missing=False), area_layout))
    if (np.diff(area_order) != 1).any():
        areas, area_layout = areas.iloc[area_order], area_layout[area_order]

    fixation_codes, fixation_keys = _factorize_keys(fixations, TRIAL_KEYS, FIXATIONS_ARGUMENT)
    screen_keys = _factorize_keys(screens, TRIAL_KEYS, SCREENS_ARGUMENT)[1] if screens is not None else {}
    trial_keys = (layout_keys if is_per_participant else {}) | screen_keys | fixation_keys
    layout_indices = {key: index for index, key in enumerate(layout_keys)}
    trial_layouts = {
        key: layout_indices.get(key if is_per_participant else key[1:], -1) for key in trial_keys
    }
    for participant, screen in (key for key in trial_keys if trial_layouts[key] < 0):
        raise YomiatoError(
            f"screen {screen} of participant {participant} has no areas. Add its areas, or remove its fixations.",
            "missing-areas",
            AREAS_ARGUMENT,
        )
    # Screens keep their order in `areas`. Sorting them as strings would put screen 10 before screen 9.
    sorted_keys = sorted(
        trial_keys,
        key=lambda key: (isinstance(trial_keys[key][0], str), trial_keys[key][0], trial_layouts[key]),
    )
    trial_indices = {key: index for index, key in enumerate(sorted_keys)}
    trial = np.array([trial_indices[key] for key in fixation_keys], dtype=np.intp)[fixation_codes]
    order = _sort_by_time(fixations, trial)
    layout = np.array([trial_layouts[key] for key in sorted_keys], dtype=np.intp)
    key_values = [trial_keys[key] for key in sorted_keys]
    return TrialIndex(key_values, layout, areas, area_layout, fixations, order, trial[order])


def _factorize_keys(
    table: pd.DataFrame, columns: list[str], location: Location
) -> tuple[IntArray, dict[Key, Key]]:
    """Assign a code to each distinct combination of `columns`, in order of appearance.

    Return each row's code, and a mapping from each combination as strings to its original values. Keys are
    matched as strings, because one table may have screen 3 as a number and another as "3".
    """
    require_columns(table, columns, location)
    combined_codes = np.zeros(len(table), dtype=np.intp)
    labels = []
    for column in columns:
        codes, uniques = table[column].array.factorize()
        if (codes < 0).any():
            row_location = location.narrow(row=table.index[codes.argmin()])
            raise YomiatoError(f"{column} is missing. Fill it in.", "missing-value", row_location)
        combined_codes = combined_codes * len(uniques) + codes
        labels.append(uniques.tolist())
    key_codes, unique_codes = pd.factorize(combined_codes)
    label_indices = np.unravel_index(unique_codes, [max(len(column_labels), 1) for column_labels in labels])

    def iter_keys(labels: list[list[Any]]) -> Iterator[Key]:
        pairs = zip(labels, label_indices, strict=True)
        return zip(
            *(np.array(column_labels, dtype=object)[indices] for column_labels, indices in pairs), strict=True
        )

    string_labels = [list(map(_format_label, column_labels)) for column_labels in labels]
    keys = dict(zip(iter_keys(string_labels), iter_keys(labels), strict=True))
    if len(keys) < len(unique_codes):  # One column has both 3 and "3".
        return _factorize_keys(table[columns].map(_format_label), columns, location)
    return key_codes, keys


def _format_label(label: object) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def _sort_by_time(fixations: pd.DataFrame, trial: IntArray) -> IntArray:
    """Return the row positions sorted by `trial` and start_ms, without exact duplicates."""
    start_ms = to_float_array(fixations, "start_ms", FIXATIONS_ARGUMENT, allow_missing=False)
    order = np.argsort(trial, kind="stable")
    is_same_trial = ~mark_run_starts(trial[order])[1:]
    if "eye" in fixations:
        eye = pd.factorize(fixations["eye"])[0][order]
        _reject_adjacent_pairs(
            fixations, order, is_same_trial & (eye[1:] != eye[:-1]), "are from different eyes"
        )
    if not (is_same_trial & (np.diff(start_ms[order]) <= 0)).any():
        return order
    order = np.lexsort((start_ms, trial))
    is_simultaneous = is_same_trial & (np.diff(start_ms[order]) == 0)
    if is_simultaneous.any():
        values = fixations[fixations.columns.intersection(["duration_ms", "x", "y", "line", "unit"])]
        left, right = (
            values.iloc[rows[is_simultaneous]].reset_index(drop=True) for rows in (order[:-1], order[1:])
        )
        is_conflict = np.zeros_like(is_simultaneous)
        is_conflict[is_simultaneous] = ~(left.eq(right).fillna(False) | (left.isna() & right.isna())).all(
            axis=1
        )
        _reject_adjacent_pairs(fixations, order, is_conflict, "start at the same time but differ")
        emit_warning(
            f"{is_simultaneous.sum()} rows repeat another row exactly, and count once.", FIXATIONS_ARGUMENT
        )
    return order[np.append(True, ~is_simultaneous)]


def _reject_adjacent_pairs(
    fixations: pd.DataFrame, order: IntArray, is_invalid: BoolArray, reason: str
) -> None:
    """Raise `YomiatoError` for the first i at which the rows order[i] and order[i + 1] are an invalid pair."""
    if is_invalid.any():
        pair = fixations.iloc[order[is_invalid.argmax() :][:2]]
        participant, screen = pair[TRIAL_KEYS].iloc[0]
        raise YomiatoError(
            f"rows {pair.index[0]} and {pair.index[1]} {reason}. "
            "Keep one eye, and give each presentation of a screen a unique name.",
            "conflicting-fixations",
            FIXATIONS_ARGUMENT.narrow(participant=str(participant), trial=str(screen)),
        )
