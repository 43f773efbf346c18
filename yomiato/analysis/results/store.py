"""Read the tables of a results directory a few columns at a time, and select the rows that analyses use."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet

from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.core.errors import Problem
from yomiato.core.progress import show_progress
from yomiato.core.tables import write_parts
from yomiato.study.paradigms import PARADIGMS

CACHE_DIRECTORY = ".cache"
FIXATION_TABLE = "eye-fixations"
STUDY_TABLES = [
    *["participants", "writings", "screens", "quality", "questions", "hook-events", FIXATION_TABLE],
    *[name for paradigm in PARADIGMS.values() for name in paradigm.result_tables if name != FIXATION_TABLE],
    "cleaning",
]
"""The tables that a study can have, in the codebook's order."""
SELECTION_COLUMNS = ["practice", "excluded", "role", "condition"]
"""The columns that determine whether a row is analyzed."""
TOTAL_TIME_COLUMNS = {method: paradigm.total_time_measure for method, paradigm in PARADIGMS.items()}
"""The column with all the time spent on a unit, by method."""


@dataclass(frozen=True)
class Results:
    """The outcome of an analysis.

    Attributes
    ----------
    files
        The files that were written.
    problems
        The warnings and errors. An error is an input file that could not be read; the others were analyzed.
    """

    files: list[Path]
    problems: list[Problem]


def get_table_paths(directory: Path, table: str) -> list[Path]:
    """Return the CSV and Parquet paths of `table`."""
    return [directory / f"{table}{suffix}" for suffix in (".csv", ".parquet")]


def release_memory() -> None:
    """Release Arrow's freed memory, which NumPy cannot reuse: several hundred MB in a large study."""
    pyarrow.default_memory_pool().release_unused()


def write_result_tables(
    directory: Path, tables: Iterable[tuple[str, Iterable[pd.DataFrame]]], managed_names: Collection[str]
) -> list[str]:
    """Write each table from its parts, and return the names written, in the order of `managed_names`.

    The other tables in `managed_names` are deleted, because a stale table would appear to be current.
    """
    names = []
    for name, parts in show_progress(tables, "Writing tables"):
        release_memory()
        write_parts(parts, get_table_paths(directory, name))
        names.append(name)
    for name in set(managed_names).difference(names):
        for path in get_table_paths(directory, name):
            path.unlink(missing_ok=True)
    return sorted(names, key=list(managed_names).index)


class ResultStore:
    """The tables called `names` in `directory`, each of which exists as CSV and as Parquet."""

    def __init__(self, directory: Path, names: Iterable[str]) -> None:
        self.directory = directory
        self.schemas = {name: pyarrow.parquet.read_schema(self.get_path(name)) for name in names}

    def __contains__(self, name: str) -> bool:
        return name in self.schemas

    def get_path(self, name: str) -> Path:
        """Return the Parquet path of table `name`."""
        return get_table_paths(self.directory, name)[1]

    def get_columns(self, name: str) -> list[str]:
        """Return the columns of table `name`, or an empty list if there is no such table."""
        return self.schemas[name].names if name in self else []

    def read(self, name: str, columns: Iterable[str] | None = None, **values: object) -> pd.DataFrame:
        """Read those of `columns` that table `name` has, from the rows whose columns equal `values`."""
        if name not in self:
            return pd.DataFrame()
        selected_columns = self.get_columns(name)
        if columns is not None:
            selected_columns = [column for column in dict.fromkeys(columns) if column in selected_columns]
        filters = [(column, "==", value) for column, value in values.items()]
        release_memory()
        # Each thread would retain its own heap.
        table = pyarrow.parquet.read_table(
            self.get_path(name), columns=selected_columns, filters=filters or None, use_threads=False
        )
        return table.to_pandas(use_threads=False)

    def read_analyzed(
        self, name: str, columns: Iterable[str], *, include_fillers: bool = False
    ) -> pd.DataFrame:
        """Read `columns` from the rows of table `name` that `is_analyzed` selects."""
        rows = self.read(name, [*columns, *SELECTION_COLUMNS])
        return rows[is_analyzed(rows, include_fillers=include_fillers)]

    @property
    def time_tables(self) -> dict[str, str]:
        """The name of the main table of reading times, by method."""
        return {
            method: name
            for method, measure in TOTAL_TIME_COLUMNS.items()
            for name in [f"{method}-bunsetsu", method]
            if {"participant", "unit", "length", measure} <= set(self.get_columns(name))
        }


def is_analyzed(rows: pd.DataFrame, *, include_fillers: bool = False) -> np.ndarray:
    """Return True for rows that are not practice, not excluded and, if the items have conditions, not fillers."""
    is_usable = mark_usable_rows(rows)
    if not include_fillers and {"role", "condition"} <= set(rows):
        is_item = is_usable & ~rows["role"].isin(["filler"]).to_numpy()
        if rows["condition"].notna().to_numpy()[is_item].any():
            return is_item
    return is_usable


def split_by_experiment(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Group `rows` by experiment, within which conditions and regions are defined. A single one is named ""."""
    if "experiment" not in rows or rows["experiment"].nunique(dropna=False) < 2:
        return [("", rows)]
    return list(rows.groupby(rows["experiment"].astype("str").fillna("")))
