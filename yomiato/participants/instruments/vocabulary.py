"""Vocabulary size: the number of dictionary words above the familiarity at which half the words are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import Table
from yomiato.participants.instruments.item_bank import (
    InstrumentItem,
    ItemBank,
    parse_count_column,
    parse_word_column,
)

MIN_DICTIONARY_WORDS = 1000


class FamiliarityThreshold(NamedTuple):
    """The familiarity at which half the words are known, and how it was estimated."""

    familiarity: float | None
    fit: Literal["logistic", "separated", "ceiling", "floor", "inconsistent"]


@dataclass(frozen=True)
class FamiliarityTable:
    """A dictionary's words: each row's familiarity, and the number of words that the row represents."""

    familiarity: np.ndarray
    word_counts: np.ndarray

    @classmethod
    def read(cls, bank: ItemBank) -> Self:
        """Read the file `familiarity` of `bank`."""
        table = bank.read_file("familiarity", ["familiarity"], ["number_of_words"], max_row_count=None)
        if "number_of_words" not in table.rows:
            has_words = any(map(str.isalpha, "".join(table.rows.iloc[0])))
            if len(table.rows) < MIN_DICTIONARY_WORDS and not has_words:
                raise YomiatoError(
                    f"its {len(table.rows)} rows are too few to be a dictionary's words. "
                    "If each row represents many words, name the column that counts them number_of_words.",
                    "familiarity-table-too-small",
                    table.location,
                )
            return cls(_parse_familiarity(table), np.ones(len(table.rows)))
        word_counts = parse_count_column(table, "number_of_words")
        is_count = (word_counts >= 0) & (word_counts % 1 == 0)
        table.reject_invalid_rows("number_of_words", ~is_count, "is not a count. Correct it")
        return cls(_parse_familiarity(table), word_counts.to_numpy())

    def is_equal(self, other: "FamiliarityTable") -> bool:
        """Return whether both tables have the same rows."""
        return np.array_equal([self.familiarity, self.word_counts], [other.familiarity, other.word_counts])

    def count_words_above(self, familiarity: float, *, inclusive: bool = False) -> int:
        """Count the words above `familiarity` and, if `inclusive`, those at it."""
        # Rounding error must not move a midpoint that equals a row's value to either side of it.
        difference = np.round(self.familiarity - familiarity, 9)
        return int(self.word_counts[difference >= 0 if inclusive else difference > 0].sum())


def read_vocabulary_items(bank: ItemBank) -> list[InstrumentItem]:
    """Return an item for each word, in descending order of `familiarity`."""
    table = bank.read_file("vocabulary", ["word", "familiarity"])
    familiarity, dictionary = _parse_familiarity(table), FamiliarityTable.read(bank)
    if np.ptp(familiarity) == 0:
        message = (
            f"the words must differ in familiarity, but all have {familiarity[0]:g}. Add easy and hard words."
        )
        raise YomiatoError(message, "constant-familiarity", table.location)
    if dictionary.word_counts.sum() <= len(familiarity):
        message = (
            f"has no more words than the test, which has {len(familiarity)}. List the entire dictionary."
        )
        raise YomiatoError(message, "familiarity-table-too-small", Location(bank.find_file("familiarity")))
    minimum, maximum = dictionary.familiarity.min(), dictionary.familiarity.max()
    table.reject_invalid_rows(
        "familiarity",
        ~table.parse_numbers("familiarity").between(minimum, maximum),
        f"is outside the familiarity table's range, {minimum:g} to {maximum:g}. Use one scale for both",
    )
    items: list[InstrumentItem] = [
        {"prompt": word, "familiarity": value}
        for word, value in zip(parse_word_column(table), familiarity.tolist(), strict=True)
    ]
    return sorted(items, key=lambda item: -item["familiarity"])


def _parse_familiarity(table: Table) -> np.ndarray:
    numbers = table.parse_numbers("familiarity")
    table.reject_invalid_rows("familiarity", numbers.isna(), "is not a number. Fill it in, or remove the row")
    return numbers.to_numpy()


def estimate_threshold(familiarity: Sequence[float], is_known: Sequence[bool]) -> FamiliarityThreshold:
    """Estimate the familiarity at which half the words are known, clipped to the range of `familiarity`."""
    x, y = np.asarray(familiarity, dtype=float), np.asarray(is_known, dtype=bool)
    ceiling, floor = FamiliarityThreshold(x.min(), "ceiling"), FamiliarityThreshold(x.max(), "floor")
    if y.all():
        return ceiling
    if not y.any():
        return floor
    # The fitted slope has the sign of this difference.
    if x[y].mean() - x[~y].mean() < 1e-9:
        return FamiliarityThreshold(None, "inconsistent")
    # Under complete separation the likelihood has no maximum, and every steep enough curve crosses in the gap.
    if x[y].min() >= x[~y].max():
        return FamiliarityThreshold((x[y].min() + x[~y].max()) / 2, "separated")
    midpoint = _fit_logistic_midpoint(x, y)
    if midpoint < x.min():
        return ceiling
    return floor if midpoint > x.max() else FamiliarityThreshold(midpoint, "logistic")


def _fit_logistic_midpoint(x: np.ndarray, y: np.ndarray) -> float:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    design = np.column_stack([np.ones(len(x)), x - x.mean()])
    with np.errstate(over="ignore"):
        intercept, slope = GLM(y.astype(float), design, Binomial()).fit().params
    return x.mean() - intercept / slope


def score_vocabulary(
    items: Sequence[InstrumentItem], is_known: Sequence[bool], dictionary: FamiliarityTable
) -> dict[str, object]:
    """Return the vocabulary size, the threshold and the kind of fit."""
    threshold, fit = estimate_threshold([item["familiarity"] for item in items], is_known)
    if threshold is None:
        return {"vocabulary_size": None, "vocabulary_threshold": None, "vocabulary_fit": fit}
    return {
        "vocabulary_size": dictionary.count_words_above(threshold, inclusive=fit == "ceiling"),
        "vocabulary_threshold": round(float(threshold), 4),
        "vocabulary_fit": fit,
    }
