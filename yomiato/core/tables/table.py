"""A table of text cells, and the parsers of its columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, YomiatoError, emit_warning
from yomiato.core.normalization import YES_NO

# A lookup or a calculation that has no result is a missing number. In any other column it is an error.
MISSING_NUMBER_ERRORS = ["#n/a", "#div/0!", "#value!", "#num!"]
MISSING_VALUES = ["", ".", "na", "n/a", "nan", "null", "none", "-", *MISSING_NUMBER_ERRORS]
ID_COLUMNS = {"participant", "experiment", "item", "condition", "screen"}
MAX_LEVEL_COUNT = 10
"""A column with more distinct numbers than this is a measurement, and not a factor."""
_GROUPED_NUMBER = r"[-+]?[1-9]\d{{0,2}}({separator}\d{{3}})+({point}\d+)?"
_COMMA_GROUPED = _GROUPED_NUMBER.format(separator=",", point=r"\.")
_POINT_GROUPED = _GROUPED_NUMBER.format(separator=r"\.", point=",")
NUMBER_PATTERN = r"[-+−]?(\d+([ ',.]\d{3})*([.,]\d*)?|\.\d+)([eE][-+]?\d+)?"


@dataclass(frozen=True)
class Table:
    """Cells as text, with "" for an empty one, indexed by the row numbers that a spreadsheet shows."""

    rows: pd.DataFrame
    location: Location
    separator: str | None = None
    """None if the file stores numbers as numbers, as a workbook does."""
    other_sheets: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)
    """The leading rows of the workbook's other sheets that are not empty, by name."""

    def get_location(self, row: int, column: str | None = None) -> Location:
        """Return the location of a row or a cell."""
        return self.location.narrow(row=row, column=column)

    def parse_labels(self, column: str) -> pd.Series:
        """Return `column` as identifiers or labels, in which １ equals 1."""
        codes, labels = pd.factorize(self.rows[column])
        return pd.Series(labels.str.normalize("NFKC").str.strip()[codes], self.rows.index, name=column)

    def parse_numbers(self, column: str) -> pd.Series:
        """Return `column` as floats, NaN if missing. A decimal comma is accepted unless it may separate thousands."""
        codes, distinct_cells = pd.factorize(self.rows[column])
        # Each distinct value is parsed once, and an error names its first row.
        cells = pd.Series(distinct_cells, self.rows.index[np.unique(codes, return_index=True)[1]])
        cells = (
            cells.str.normalize("NFKC")
            .str.strip()
            .str.replace("−", "-")
            .str.replace(r"[ '](\d{3})", r"\1", regex=True)
        )
        cells = cells.mask(cells.str.lower().isin(MISSING_VALUES))
        if (has_comma := cells.str.contains(",", regex=False)).any():
            if not cells[has_comma].str.fullmatch(_COMMA_GROUPED).all():
                is_grouped = cells.str.fullmatch(_POINT_GROUPED)
                cells = cells.mask(is_grouped, cells.str.replace(".", "")).str.replace(",", ".")
            elif cells.str.contains(r"\.|,.*,").any() or (
                self.separator == "," and not self._has_decimal_commas
            ):
                cells = cells.str.replace(",", "")
            else:
                reason = "may hold a decimal comma or thousands. Write it without a comma"
                self.reject_invalid_rows(column, has_comma, reason)
        elif self.separator and (has_point := cells.str.contains(".", regex=False)).any():
            is_ambiguous = cells[has_point].str.fullmatch(_POINT_GROUPED).all()
            if is_ambiguous and (self._has_decimal_commas or _has_thousands_points(cells, has_point)):
                reason = "may hold thousands after its point. Write the column's numbers with no thousands separator"
                self.reject_invalid_rows(column, has_point, reason)
        numbers = pd.to_numeric(cells, errors="coerce").astype(float)
        is_invalid = cells.notna() & ~(numbers.abs() < float("inf"))
        self.reject_invalid_rows(column, is_invalid, "is not a number. Correct it")
        return pd.Series(numbers.to_numpy()[codes], self.rows.index, name=column)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = (cell for cell in self.rows.head(200).to_numpy().ravel() if "," in cell)
        return any(re.fullmatch(r"-?\d+,(\d\d?|\d{4,})", cell) for cell in cells)

    def parse_flags(self, column: str) -> pd.Series:
        """Return `column` as booleans, from any usual spelling of yes and no. An empty cell is NA."""
        cells = self.parse_labels(column).str.lower()
        self.reject_invalid_rows(column, ~cells.isin([*YES_NO, ""]), "is neither yes nor no. Write yes or no")
        return cells.map(YES_NO).astype("boolean")

    def infer_column(self, column: str) -> pd.Series:
        """Return `column` as booleans if it holds only TRUE and FALSE, as floats if only numbers, or else as text."""
        cells = self.parse_labels(column)
        values = cells[~cells.str.lower().isin(MISSING_VALUES)]
        if len(values) and values.str.lower().isin(["true", "false"]).all():
            return cells.str.lower().map(YES_NO).astype("boolean")
        is_none = cells.str.lower() == "none"
        if is_none.any() and values.nunique() <= MAX_LEVEL_COUNT:
            return self._parse_text(column, cells)
        is_number = values.str.fullmatch(NUMBER_PATTERN)
        if is_number.all():
            return self.parse_numbers(column)
        if is_number.mean() >= 0.75:
            row = is_number.idxmin()
            message = f'"{values[row]}" is not a number, so the whole column counts as text.'
            emit_warning(message, self.get_location(row, column))
        return self._parse_text(column, cells)

    def _parse_text(self, column: str, labels: pd.Series) -> pd.Series:
        """Return `column` with empty cells missing. NA is missing too, unless it is an id or one of several codes."""
        is_na = labels == "NA"
        if is_na.any() and (column in ID_COLUMNS or labels.str.fullmatch(r"([A-Z]{2,})?").all()):
            is_na[:] = False
        return self.rows[column].str.strip().mask((labels == "") | is_na)

    def reject_invalid_rows(self, column: str, is_invalid: pd.Series, reason: str) -> None:
        """Raise `YomiatoError` for the first row that `is_invalid` marks, quoting its cell before `reason`."""
        if is_invalid.any():
            row = is_invalid.idxmax()
            message = f'"{self.rows.at[row, column]}" {reason}.'
            raise YomiatoError(message, "invalid-cell", self.get_location(row, column))


def _has_thousands_points(cells: pd.Series, has_point: pd.Series) -> bool:
    """Return whether cells such as 1.250, among integers, look like thousands and not like three decimals."""
    numbers = pd.to_numeric(cells, errors="coerce").abs()
    integers = numbers[~has_point & (numbers >= 10)]
    if integers.empty or integers.max() >= 1000:
        return False
    # A program that writes 412 with no decimals would write 1.250 as 1.25.
    return cells[has_point].str.endswith("0").any() or numbers[has_point].min() < integers.median() / 20
