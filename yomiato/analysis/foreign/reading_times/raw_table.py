"""The unconverted contents of a results file."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from yomiato.core.errors import Location
from yomiato.core.tables import Table

FILE_COLUMN = "<file>"
"""A temporary column with each row's source file, which is dropped after the files have been compared."""
type RowDict = dict[int, Mapping[str, str]]
"""For each row number, the cells by column."""


class RawTables(NamedTuple):
    """Reading times and answers, with every cell as text."""

    times: Table
    answers: Table

    @classmethod
    def from_rows(cls, path: Path, times: RowDict, answers: RowDict) -> Self:
        """Build both tables. A cell that a row lacks is empty."""
        return cls.from_frames(
            path, *(pd.DataFrame(list(rows.values()), list(rows), dtype="str") for rows in (times, answers))
        )

    @classmethod
    def from_frames(cls, path: Path, times: pd.DataFrame, answers: pd.DataFrame) -> Self:
        """Build both tables from frames of text. A missing cell is empty."""
        return cls(*(Table(frame.fillna(""), Location(path)) for frame in (times, answers)))
