"""The rows of a file before its header has been found."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from yomiato.core.errors import Location

MAX_HEADER_ROW = 50

type Rows = Iterator[Sequence[str]]


class Candidate(NamedTuple):
    """One way to read a file: a sheet of a workbook, or a text file with one separator."""

    location: Location
    leading_rows: Rows
    """The rows to search for the header. Reading them never raises."""
    rows: Rows
    separator: str | None = None
    """None for a sheet."""
    date_cells: Sequence[tuple[int, int]] = ()
    """The row number and column index of each cell that a workbook stores as a date or time."""
    parse_regular_rows: Callable[[int], pd.DataFrame | None] = lambda header_row: None
    """Return the rows after `header_row` quickly, or None if they are irregular and must be read from `rows`."""
