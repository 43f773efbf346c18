"""Validate and select the rows of a DataFrame, with errors for users."""

import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.normalization import YES_NO, normalize_keyword


def require_columns(frame: pd.DataFrame, columns: Iterable[str], location: Location) -> None:
    """Raise `YomiatoError` if `frame` lacks any of `columns`."""
    if missing_columns := [column for column in columns if column not in frame.columns]:
        message = (
            f"no column {', '.join(map(repr, missing_columns))}. "
            f"Its columns are: {', '.join(map(str, frame.columns))}. Rename one, or add it."
        )
        raise YomiatoError(message, "missing-column", location)


def to_float_array(
    frame: pd.DataFrame, column: str, location: Location, *, allow_missing: bool = True
) -> np.ndarray:
    """Return `column` as finite floats, with NaN for missing values if `allow_missing` is true."""
    values = frame[column]
    parsed = values if values.dtype.kind in "biuf" else pd.to_numeric(values, errors="coerce")
    numbers = np.asarray(parsed.values.astype(float, copy=False))
    is_invalid = ~np.isfinite(numbers)
    if allow_missing and is_invalid.any():
        is_invalid &= values.notna().to_numpy()
    if is_invalid.any():
        index = int(is_invalid.argmax())
        message = f"{column} is {values.iloc[index]}, which is not a number. Correct it, or remove the row."
        raise YomiatoError(message, "not-a-number", location.narrow(row=frame.index[index]))
    return numbers


def match_rows(frame: pd.DataFrame, where: Mapping[str, object], location: Location) -> np.ndarray:
    """Mark the rows in which each column of `where` has its value, or one of its values. 3 equals "3"."""
    require_columns(frame, where, location)
    is_match = np.ones(len(frame), dtype=bool)
    for column, expected in where.items():
        values = _to_list(expected)
        if pd.api.types.is_string_dtype(frame[column]):
            # Labels are stored half-width, while an input method types 主要部＋１.
            values = [*map(str, values), *(unicodedata.normalize("NFKC", str(value)) for value in values)]
        elif pd.api.types.is_bool_dtype(frame[column]):
            values = [YES_NO.get(normalize_keyword(str(value)), value) for value in values]
        else:
            values = pd.to_numeric(pd.Series(values), errors="coerce").dropna().tolist()
        is_match &= frame[column].isin(values).to_numpy(dtype=bool)
    return is_match


def select_rows(
    frame: pd.DataFrame, where: Mapping[str, object], location: Location, candidates: np.ndarray | bool = True
) -> np.ndarray:
    """Apply `match_rows` to the `candidates`. A value that none of them has is an error, since it may be a typo."""
    is_selected = candidates & match_rows(frame, where, location)
    for column, expected in where.items():
        levels = frame[column][candidates & frame[column].notna()].drop_duplicates().sort_values().to_frame()
        for value in _to_list(expected):
            if not match_rows(levels, {column: value}, location).any():
                examples = ", ".join(map(str, levels[column].head(20))) or "nothing"
                message = (
                    f'no row in use has {column} "{value}". That column holds: {examples}. Correct `where`.'
                )
                raise YomiatoError(message, "no-matching-row", location)
    return is_selected


def _to_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]
