"""The state of a review, independent of any window: the queue of screens, the edits, and their undo history."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.manual_edits import (
    EDIT_COLUMNS,
    FIXATION_ACTIONS,
    SCREEN_ACTIONS,
    find_edited_fixations,
    read_edits,
    write_edits,
)
from yomiato.analysis.fixations.stages import apply_edits
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS, mark_run_starts
from yomiato.analysis.quality.exclusion_rules import is_counted, match_keys
from yomiato.analysis.quality.metrics import compute_line_error_probability
from yomiato.core.paths import reject_overwriting
from yomiato.core.tables import write_table
from yomiato.gui.review.data_source import ReviewDataSource, ScreenKey

_EXPORTED_FIXATION_COLUMNS = ["eye", "start_ms", "duration_ms", "x", "y", "line", "line_confidence", "edited"]
_EXPORTED_AREA_COLUMNS = ["unit", "line", "text", "left", "top", "right", "bottom"]


class _HistoryEntry(NamedTuple):
    """A screen, and all the edits that it has once this entry is applied."""

    key: ScreenKey
    edits: pd.DataFrame


class EditSession:
    """Edits the table at `source.edits_path`. Every change is written before it takes effect.

    A fixation is identified by its screen's `key` and its index on that screen.
    """

    def __init__(self, source: ReviewDataSource) -> None:
        self.source = source
        self._undo_stack: list[_HistoryEntry] = []
        self._redo_stack: list[_HistoryEntry] = []
        self._file_signature: tuple[int, ...] | None = None
        self._reload_if_changed()

    def build_queue(self) -> list[ScreenKey]:
        """Order the screens as items, fillers and practice, each by descending expected number of line errors.

        Checked and excluded screens come last.
        """
        source = self.source
        fixations = (
            source.compute_fixations(self._edits) if self._updated_fixations else self._loaded_fixations
        )
        fixations = fixations[is_counted(fixations)]
        error_counts = (
            compute_line_error_probability(fixations).groupby([fixations[name] for name in TRIAL_KEYS]).sum()
        )
        error_counts = error_counts.reindex(source.keys, fill_value=0).to_numpy()
        is_done = match_keys(source.screens, self._edits[self._edits["action"].isin(SCREEN_ACTIONS)])
        is_done |= source.screens["excluded"].notna().to_numpy()
        return [source.keys[index] for index in np.lexsort((-error_counts, source.role_ranks, is_done))]

    def group_actions(self) -> dict[ScreenKey, set[str]]:
        """Return the actions of each screen that has edits."""
        actions: dict[ScreenKey, set[str]] = {}
        for participant, screen, action in self._edits[[*TRIAL_KEYS, "action"]].to_numpy():
            actions.setdefault((participant, screen), set()).add(action)
        return actions

    def get_fixations(self, key: ScreenKey) -> pd.DataFrame:
        """Return a screen's fixations as the analysis has them: edited, then cleaned."""
        if key in self._updated_fixations:
            return self._updated_fixations[key]
        return self.source.select_fixations(key, self._loaded_fixations)

    def compute_unit_measures(self, key: ScreenKey, layer: str) -> pd.DataFrame:
        """Return the measures of a screen's units in `layer`, after edits and cleaning."""
        source = self.source
        if key in self._updated_fixations:
            fixations = source.map_to_layer(self._updated_fixations[key], layer, key)
        else:
            # Mapping every screen once is much faster than mapping each one as it is opened.
            if layer not in self._mapped_fixations:
                self._mapped_fixations[layer] = source.map_to_layer(self._loaded_fixations, layer)
            fixations = source.select_fixations(key, self._mapped_fixations[layer])
        return source.compute_screen_measures(key, fixations, layer)

    def compute_line_centres(self, key: ScreenKey) -> pd.Series:
        """Return the y of each line's centre, indexed by line, from top to bottom."""
        areas = self.source.get_areas(key)
        return ((areas["top"] + areas["bottom"]) / 2).groupby(areas["line"]).median().sort_values()

    def find_run(self, key: ScreenKey, index: int) -> range:
        """Return the consecutive fixations on the line of fixation `index`.

        A leftward saccade over more than half the text's width is a return sweep, and ends the run.
        """
        fixations, areas = self.get_fixations(key), self.source.get_areas(key)
        is_start = mark_run_starts(fixations["line"].to_numpy(float, na_value=np.inf))
        is_start[1:] |= np.diff(fixations["x"]) < (areas["left"].min() - areas["right"].max()) / 2
        run_numbers = np.cumsum(is_start)
        indices = np.flatnonzero(run_numbers == run_numbers[index])
        return range(indices[0], indices[-1] + 1)

    def move_fixations(self, key: ScreenKey, indices: Sequence[int], lines: np.ndarray | float) -> None:
        """Assign fixations to `lines`. NaN assigns them to no line."""
        self._replace_fixation_edits(key, indices, FIXATION_ACTIONS, action="move", lines=lines)

    def shift_fixations(self, key: ScreenKey, indices: Sequence[int], offset: int) -> None:
        """Move fixations down (`offset` 1) or up (-1). One on no line moves to the nearest line in that direction."""
        centres, fixations = self.compute_line_centres(key), self.get_fixations(key).iloc[indices]
        line_index = centres.index.get_indexer(fixations["line"].to_numpy(float, na_value=np.nan))
        adjacent_index = np.searchsorted(centres, fixations["y"]) - (offset < 0)
        new_index = np.where(line_index < 0, adjacent_index, line_index + offset).clip(0, len(centres) - 1)
        if (is_moved := new_index != line_index).any():
            lines = centres.index.to_numpy(float)[new_index[is_moved]]
            self.move_fixations(key, np.array(indices)[is_moved].tolist(), lines)

    def set_discarded(self, key: ScreenKey, indices: Sequence[int], is_discarded: bool = True) -> None:
        """Discard fixations, or remove their discard edits."""
        self._replace_fixation_edits(key, indices, ["discard"], action="discard" if is_discarded else None)

    def restore_fixations(self, key: ScreenKey, indices: Sequence[int]) -> None:
        """Remove every edit of these fixations."""
        self._replace_fixation_edits(key, indices, FIXATION_ACTIONS, action=None)

    def set_screen_action(self, key: ScreenKey, action: str, is_set: bool = True) -> None:
        """Add or remove a screen's `action`, which is "exclude" or "checked"."""
        self._reload_if_changed()
        edits = self._select_edits(key)
        edits = edits[edits["action"] != action]
        if is_set:
            edits = pd.concat([edits, pd.DataFrame([(*key, action)], columns=[*TRIAL_KEYS, "action"])])
        self._commit_change(key, edits)

    def undo_change(self) -> ScreenKey | None:
        """Undo the last change, and return its screen, or None if there is no change."""
        return self._apply_history_entry(self._undo_stack, self._redo_stack)

    def redo_change(self) -> ScreenKey | None:
        """Redo the last undone change, and return its screen, or None if there is no such change."""
        return self._apply_history_entry(self._redo_stack, self._undo_stack)

    def export_tables(self, path: Path) -> tuple[Path, Path]:
        """Write the edited, uncleaned fixations of other programs' files to `path`, and their areas next to it.

        Return both paths. The tables are inputs for `yomiato measure`.
        """
        self._reload_if_changed()
        source, areas_path = self.source, path.with_stem(f"{path.stem}-areas")
        reject_overwriting([path, areas_path], [*source.input_paths, source.edits_path])
        fixations = apply_edits(replace(source.data, edits=self._edits)).fixations
        areas = source.data.areas[source.layers[0]][[*TRIAL_KEYS, *_EXPORTED_AREA_COLUMNS]]
        design = source.data.documents.filter(["item", "condition", "period"])
        tables = {
            path: fixations[is_counted(fixations)].filter([*TRIAL_KEYS, *_EXPORTED_FIXATION_COLUMNS]),
            areas_path: areas.join(design, on=TRIAL_KEYS),
        }
        excluded_screens = self._edits[self._edits["action"] == "exclude"]
        for table_path, table in tables.items():
            write_table(table[~match_keys(table, excluded_screens)], table_path)
        return path, areas_path

    def _select_edits(self, key: ScreenKey) -> pd.DataFrame:
        return self._edits[(self._edits["participant"] == key[0]) & (self._edits["screen"] == key[1])]

    def _reload_if_changed(self) -> None:
        """Read the table of edits if a spreadsheet or another window has changed it since the last access."""
        if (signature := _get_file_signature(self.source.edits_path)) == self._file_signature:
            return
        # Unlike `source.data.edits`, this has the rows of files that are not open, which saving must preserve.
        self._edits, self._file_signature = read_edits(self.source.edits_path, self.source.screens), signature
        self._loaded_fixations = self.source.compute_fixations(self._edits)
        self._updated_fixations: dict[ScreenKey, pd.DataFrame] = {}
        self._mapped_fixations: dict[str, pd.DataFrame] = {}
        # Undoing an earlier change could now revert an external one.
        self._undo_stack.clear()
        self._redo_stack.clear()

    def _replace_fixation_edits(
        self,
        key: ScreenKey,
        indices: Sequence[int],
        replaced_actions: list[str],
        action: str | None,
        lines: np.ndarray | float = np.nan,
    ) -> None:
        """Remove the fixations' edits that have one of `replaced_actions`, and add `action` unless it is None."""
        self._reload_if_changed()
        edits, fixations = (
            self._select_edits(key),
            self.source.select_fixations(key, self.source.data.fixations),
        )
        is_replaced = find_edited_fixations(edits, fixations).isin(indices) & edits["action"].isin(
            replaced_actions
        )
        new_edits = (
            fixations.iloc[indices if action else []].assign(action=action, line=lines).filter(EDIT_COLUMNS)
        )
        if len(new_edits) or is_replaced.any():
            self._commit_change(key, pd.concat([edits[~is_replaced], new_edits]))

    def _commit_change(self, key: ScreenKey, edits: pd.DataFrame) -> None:
        self._undo_stack.append(self._save_screen_edits(key, edits))
        self._redo_stack.clear()

    def _apply_history_entry(
        self, stack: list[_HistoryEntry], inverse_stack: list[_HistoryEntry]
    ) -> ScreenKey | None:
        self._reload_if_changed()
        if not stack:
            return None
        # The entry is popped only after saving, which may fail.
        inverse_stack.append(self._save_screen_edits(*stack[-1]))
        return stack.pop().key

    def _save_screen_edits(self, key: ScreenKey, edits: pd.DataFrame) -> _HistoryEntry:
        """Replace one screen's edits, and return the entry that restores the previous ones."""
        previous_edits = self._select_edits(key)
        table = pd.concat([self._edits.drop(previous_edits.index), edits]).astype(
            self._edits.dtypes.to_dict()
        )
        table = table.sort_values(TRIAL_KEYS, kind="stable", ignore_index=True)
        write_edits(table, self.source.edits_path)
        self._edits, self._file_signature = table, _get_file_signature(self.source.edits_path)
        self._updated_fixations[key] = self.source.compute_fixations(self._select_edits(key), key)
        return _HistoryEntry(key, previous_edits)


def _get_file_signature(path: Path) -> tuple[int, ...]:
    stat = path.stat() if path.exists() else None
    return (stat.st_ino, stat.st_size, stat.st_mtime_ns) if stat else ()
