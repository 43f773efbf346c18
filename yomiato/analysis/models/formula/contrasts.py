"""Factors, their levels, and the contrasts that code the levels as numbers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from yomiato.core.errors import YomiatoError

SCHEMES = ("centred", "treatment", "sum", "successive")
MAX_LEVELS = 500

type Contrast = str | Sequence[Any] | Mapping[str, Mapping[Any, float]]
"""A scheme, the levels in order with the reference first, or named columns of codes by level."""
type Contrasts = str | Mapping[str, Contrast]
"""One scheme for every factor, or a `Contrast` for each named factor."""


@dataclass(frozen=True)
class Factor:
    """A categorical variable. `codes` holds each row's index in `levels`, or -1 for a missing value."""

    codes: np.ndarray
    levels: pd.Index

    @classmethod
    def from_values(cls, values: pd.Series | np.ndarray) -> "Factor":
        """Factorize `values`. Levels keep a categorical's order, or are sorted. An empty string is missing."""
        series = pd.Series(values, copy=False)
        if isinstance(series.dtype, pd.CategoricalDtype):
            codes, levels = series.cat.codes.to_numpy(dtype=np.intp), series.cat.categories
        else:
            codes, uniques = pd.factorize(
                series.astype("str").array if series.dtype == object else series.array
            )
            order = uniques.argsort()
            codes, levels = np.append(order.argsort(), -1)[codes], pd.Index(uniques[order])
        factor = cls(codes, levels)
        is_text = levels.dtype.kind in "OU"
        return factor._select_levels(levels.to_numpy(dtype=object) != "") if is_text else factor

    @cached_property
    def labels(self) -> list[str]:
        """The levels as strings."""
        return [_format_level(level) for level in self.levels.tolist()]

    def select_rows(self, rows: np.ndarray | slice) -> "Factor":
        """Return the factor for `rows`, which must have no missing value, without the unused levels."""
        codes = self.codes[rows]
        return Factor(codes, self.levels)._select_levels(np.bincount(codes, minlength=len(self.levels)) > 0)

    def get_label_indices(self, labels: Sequence[str]) -> np.ndarray:
        """Return the index in `labels` of each row's level, or -1 if it is missing or not among them."""
        index_by_label = {label: index for index, label in enumerate(labels)}
        return np.array([index_by_label.get(label, -1) for label in self.labels] + [-1])[self.codes]

    def _select_levels(self, is_selected: np.ndarray) -> "Factor":
        if is_selected.all():
            return self
        new_codes = np.append(np.where(is_selected, is_selected.cumsum() - 1, -1), -1)
        return Factor(new_codes[self.codes], self.levels[is_selected])


@dataclass(frozen=True)
class ContrastCoding:
    """`matrix` has a row for each of `levels` and a column for each of `names`. `level_kind` is a dtype kind."""

    levels: tuple[str, ...]
    names: tuple[str, ...]
    matrix: np.ndarray
    level_kind: str


def cross_factors(factors: Sequence[Factor]) -> Factor:
    """Return a factor with a level for each combination that occurs. `factors` must have no missing value."""
    if len(factors) == 1:
        return factors[0]
    codes = factors[0].codes
    for factor in factors[1:]:
        pair_codes = codes * len(factor.levels) + factor.codes
        _, first_rows, codes = np.unique(pair_codes, return_index=True, return_inverse=True)
    labels = [np.array(factor.labels, dtype=object)[factor.codes[first_rows]] for factor in factors]
    return Factor(codes, pd.Index([":".join(parts) for parts in zip(*labels, strict=True)]))


def build_contrast_coding(name: str, factor: Factor, contrast: Contrast) -> ContrastCoding:
    """Code the levels of `factor` as `contrast` specifies. `name` is used in error messages."""
    if len(factor.levels) > MAX_LEVELS:
        raise YomiatoError(
            f"{name} is a factor of {len(factor.levels):,} levels, and the limit is {MAX_LEVELS}. "
            f"If it holds numbers, convert the column; if it names groups, write (1 | {name}).",
            "model-too-large",
        )
    levels, level_kind = factor.labels, factor.levels.dtype.kind
    if len(levels) < 2:
        raise YomiatoError(
            f"{name} has only the level {levels[0]!r} in the usable rows. Remove it from the formula.",
            "single-level",
        )
    if isinstance(contrast, str):
        return _build_scheme_coding(levels, contrast, level_kind)
    if isinstance(contrast, Mapping):
        return _build_custom_coding(name, levels, contrast, level_kind)
    order = list(dict.fromkeys(map(_format_level, contrast)))
    _require_levels(name, levels, order)
    return _build_scheme_coding([level for level in order if level in levels], "centred", level_kind)


def format_difference(level: str, other_level: str) -> str:
    """Name the contrast `level` minus `other_level`. Brackets keep a minus sign within a level apart."""
    return " - ".join(f"({name})" if re.search(r"^-| - ", name) else name for name in (level, other_level))


def _format_level(level: Any) -> str:
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def _require_levels(name: str, levels: list[str], specified_levels: list[str]) -> None:
    if missing := [level for level in levels if level not in specified_levels]:
        raise YomiatoError(
            f"The contrasts for {name} omit {', '.join(map(repr, missing))}. List every level.",
            "bad-contrasts",
        )


def _build_custom_coding(
    name: str, levels: list[str], contrast: Mapping[str, Mapping[Any, float]], level_kind: str
) -> ContrastCoding:
    if not contrast or not all(isinstance(codes, Mapping) for codes in contrast.values()):
        raise YomiatoError(
            f"The contrasts for {name} must map each contrast's name to a code for each level.",
            "bad-contrasts",
        )
    columns = [{_format_level(level): code for level, code in codes.items()} for codes in contrast.values()]
    for column in columns:
        _require_levels(name, levels, list(column))
    matrix = pd.DataFrame(columns)[levels].apply(pd.to_numeric, errors="coerce").to_numpy(float).T
    if not np.isfinite(matrix).all() or len(columns) >= len(levels):
        raise YomiatoError(
            f"The contrasts for {name} must have numeric codes, in at most {len(levels) - 1} contrasts.",
            "bad-contrasts",
        )
    return ContrastCoding(tuple(levels), tuple(map(str, contrast)), matrix, level_kind)


def _build_scheme_coding(levels: list[str], scheme: str, level_kind: str) -> ContrastCoding:
    level_count = len(levels)
    indicators = np.eye(level_count)
    match scheme:
        case "centred" | "centered" | "treatment":
            names = [format_difference(level, levels[0]) for level in levels[1:]]
            matrix = indicators[:, 1:] - (0 if scheme == "treatment" else 1 / level_count)
        case "sum":
            names = [format_difference(level, "mean") for level in levels[:-1]]
            matrix = indicators[:, :-1] - indicators[:, -1:]
        case "successive":
            names = [format_difference(level, previous) for previous, level in pairwise(levels)]
            steps = np.tri(level_count)[:, 1:]
            matrix = steps - steps.mean(axis=0)
        case _:
            raise YomiatoError(
                f"Unknown contrast scheme {scheme!r}. Use one of: {', '.join(SCHEMES)}.", "bad-contrasts"
            )
    return ContrastCoding(tuple(levels), tuple(names), matrix, level_kind)
