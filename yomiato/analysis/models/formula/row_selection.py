"""Select the rows that a model is fitted to, and count the dropped rows by reason."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from yomiato.analysis.models.formula.contrasts import Factor
from yomiato.analysis.models.formula.terms import Formula
from yomiato.analysis.models.formula.variables import Variable
from yomiato.analysis.quality.exclusion_rules import mark_usable_rows

SEPARATE_COLUMNS = ("method", "experiment")
"""The columns whose values are separate studies: item 1 of one experiment is unrelated to item 1 of another."""


@dataclass(frozen=True)
class DropReason:
    """Why rows were not fitted. `name` is the column or the variable at fault."""

    kind: Literal["flagged", "missing", "not-finite", "trimmed"]
    name: str

    def __str__(self) -> str:
        example = ", such as the log of 0" if "log" in self.name else ""
        return {
            "flagged": f"the column {self.name} flags the row",
            "missing": f"{self.name} is missing",
            "not-finite": f"{self.name} is not a finite number{example}",
            "trimmed": "the residual of a first fit is beyond the limit",
        }[self.kind]


def find_pooled_columns(formula: Formula, data: pd.DataFrame, is_used: np.ndarray) -> list[str]:
    """Return those of `SEPARATE_COLUMNS` that vary among the used items although `formula` does not read them."""
    if not (names := [name for name in SEPARATE_COLUMNS if name in data and name not in formula.columns]):
        return []
    is_item = is_used & ~data["role"].isin(["filler"]).to_numpy() if "role" in data else is_used
    return [name for name in names if data[name][is_item].nunique() > 1]


def find_flagged_rows(formula: Formula, data: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return a mask of the rows that each of the columns `excluded` and `practice` flags.

    A column is ignored if it flags every row, or if `formula` reads it (or reads `role`, for `practice`).
    """
    masks = {}
    for name, overriding_columns in [("excluded", {"excluded"}), ("practice", {"practice", "role"})]:
        is_flag_column = name in data and (
            name == "excluded" or pd.api.types.infer_dtype(data[name]) == "boolean"
        )
        if is_flag_column and overriding_columns.isdisjoint(formula.columns):
            is_flagged = ~mark_usable_rows(data[[name]].astype(object if name == "excluded" else "boolean"))
            if is_flagged.any() and not is_flagged.all():
                masks[name] = is_flagged
    return masks


def select_complete_rows(
    values: list[tuple[Variable, np.ndarray | Factor]],
    data: pd.DataFrame,
    flag_masks: Mapping[str, np.ndarray],
) -> tuple[np.ndarray, dict[DropReason, int]]:
    """Return a mask of the complete, unflagged rows, and the other rows' counts by their first reason."""
    is_used = np.ones(len(data), dtype=bool)
    drop_counts: dict[DropReason, int] = {}
    for name, is_flagged in flag_masks.items():
        if count := int((is_used & is_flagged).sum()):
            drop_counts[DropReason("flagged", name)] = count
        is_used &= ~is_flagged
    for variable, value in values:
        is_invalid = value.codes < 0 if isinstance(value, Factor) else np.isnan(np.atleast_2d(value)[0])
        if is_invalid.any():
            cells = data.loc[is_invalid, list(variable.columns)].astype(object)
            is_missing = np.zeros(len(data), dtype=bool)
            is_missing[is_invalid] = (cells.isna() | cells.isin([""])).any(axis=1)
            for reason, has_reason in [
                (DropReason("missing", " or ".join(variable.columns)), is_missing),
                (DropReason("not-finite", variable.name), ~is_missing),
            ]:
                if count := int((is_used & is_invalid & has_reason).sum()):
                    drop_counts[reason] = drop_counts.get(reason, 0) + count
            is_used &= ~is_invalid
    return is_used, drop_counts
