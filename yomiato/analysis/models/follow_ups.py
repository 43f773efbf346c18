"""Choose and run the follow-up tests that the report gives for a model."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from yomiato.analysis.models.formula.variables import Variable
from yomiato.analysis.models.inference.reference_grid import list_factors
from yomiato.analysis.models.model import MixedModel
from yomiato.core.errors import YomiatoError
from yomiato.study.settings.models import ModelSettings

# A factor with more levels, such as part of speech, is a control variable whose pairs nobody planned to compare.
MAX_DEFAULT_LEVELS = 8
MAX_DEFAULT_CELLS = 64
MAX_RELIABILITY_ROWS = 20_000


class Comparison(NamedTuple):
    """The arguments `factors` and `by` of `MixedModel.compare_means`."""

    factors: tuple[str, ...]
    by: tuple[str, ...] = ()


@dataclass(frozen=True)
class FollowUps:
    """The results of `MixedModel`'s follow-up methods. A table that does not apply is empty."""

    term_tests: pd.DataFrame
    mean_factors: tuple[str, ...]
    means: pd.DataFrame
    adjust: str
    comparisons: dict[Comparison, pd.DataFrame]
    equivalence: pd.DataFrame
    reliability: dict[str, pd.DataFrame]
    """By factor."""


def parse_comparison(text: str) -> Comparison:
    """Parse a value of the setting `comparisons`, such as "clause | noun" or "clause * noun"."""
    sides = [
        tuple(name.strip(" `") for name in re.split("[*,+、]", side))
        for side in unicodedata.normalize("NFKC", text).split("|")
    ]
    if len(sides) > 2 or not all(name for side in sides for name in side):
        raise YomiatoError(
            f'comparisons has "{text}". Write it as "clause" or "clause | noun".', "bad-comparison"
        )
    return Comparison(*sides)


def run_follow_ups(model: MixedModel, settings: ModelSettings) -> FollowUps:
    """Run the tests that `settings` names, and the default ones. Raise `YomiatoError` if a named one is invalid."""
    design = model.design
    factors = [
        factor for factor in list_factors(design) if _count_cells(model, [factor]) <= MAX_DEFAULT_LEVELS
    ]
    if settings.comparisons is None:
        comparisons = _list_default_comparisons(model, factors)
    else:
        comparisons = [parse_comparison(text) for text in settings.comparisons]
    mean_factors = tuple(
        factor.name for factor in factors if _count_cells(model, factors) <= MAX_DEFAULT_CELLS
    )
    equivalence = pd.DataFrame()
    if settings.equivalence_ms or settings.equivalence_bound:
        equivalence = model.test_equivalence(settings.equivalence_bound, bound_ms=settings.equivalence_ms)
    reliability = {}
    if "participant" in model.n_groups and model.n_rows <= MAX_RELIABILITY_ROWS:
        tables = {factor.name: model.estimate_reliability(factor.name) for factor in factors}
        reliability = {name: table for name, table in tables.items() if table["reliability"].notna().all()}
    return FollowUps(
        term_tests=model.test_terms() if list_factors(design) else pd.DataFrame(),  # Else each F repeats a t.
        mean_factors=mean_factors,
        means=model.estimate_means(mean_factors) if mean_factors else pd.DataFrame(),
        adjust=settings.adjust,
        comparisons={
            comparison: model.compare_means(*comparison, settings.adjust) for comparison in comparisons
        },
        equivalence=equivalence,
        reliability=reliability,
    )


def _list_default_comparisons(model: MixedModel, factors: list[Variable]) -> list[Comparison]:
    """Compare each factor within those that it interacts with, unless that only repeats its one coefficient."""
    comparisons = []
    for factor in factors:
        partners = {variable for term in model.design.formula.fixed if factor in term for variable in term}
        by = [other for other in factors if other in partners - {factor}]
        if 2 < _count_cells(model, [factor, *by]) <= MAX_DEFAULT_CELLS:
            comparisons.append(Comparison((factor.name,), tuple(other.name for other in by)))
    return comparisons


def _count_cells(model: MixedModel, factors: Iterable[Variable]) -> int:
    return math.prod(len(model.design.codings[factor].levels) for factor in factors)
