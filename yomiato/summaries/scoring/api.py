"""Score one text, a list of texts, or every text against every other."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.text import Text
from yomiato.summaries.scoring.pairs import ScoreArrays, TextPairs
from yomiato.summaries.scoring.registry import resolve_score
from yomiato.summaries.tokens import TextLike, TokenCorpus, reject_tabular_input

if TYPE_CHECKING:
    import pandas as pd

MAX_MATRIX_CELLS = 100_000_000
CELLS_PER_BLOCK = 4_000_000


class Score(NamedTuple):
    """The score of one candidate. `float()` returns its `value`.

    Attributes
    ----------
    value : float
        The score, from 0 to 1. It is the F-measure if the score has a precision and a recall.
    precision : float or None
        The precision, or None if the score has none.
    recall : float or None
        The recall, or None if the score has none.
    """

    value: float
    precision: float | None = None
    recall: float | None = None

    def __float__(self) -> float:
        return self.value


def score(
    candidate: TextLike,
    references: str | Text | Iterable[TextLike],
    name: str = "rouge-l",
    unit: str = "word",
    *,
    best: bool = False,
    **settings: float,
) -> Score:
    """Score a text against one or more references.

    Parameters
    ----------
    candidate : str, Text or sequence of str
        The text to score, or its tokens.
    references : str, Text or iterable
        One reference or a list of them. If `candidate` is a list of tokens, a list of strings is the tokens of one
        reference.
    name : str
        The score, optionally with settings, such as "rouge-2" or "gap-pmer-3:decay=0.8".
    unit : {"char", "morpheme", "word", "lemma"}
        The token unit.
    best : bool
        If true, use only the highest-scoring reference. Otherwise combine references as the score defines.
    **settings : float
        Those of `alpha`, `beta`, `decay` and `weight` that the score accepts.

    Returns
    -------
    Score
        The value, precision and recall.

    Raises
    ------
    YomiatoError
        If `name`, `unit` or a setting is invalid, there is no reference, or a text is too long for the score.

    Examples
    --------
    >>> score("ab", "abcd", "rouge-1", unit="char").recall
    0.5
    """
    arrays = _compute_scores(_build_pairs([candidate], [references], unit), name, best, settings)
    return Score(*(float(array[0]) for array in arrays if array is not None))


def score_table(
    candidates: Iterable[TextLike],
    references: Iterable[str | Text | Iterable[TextLike]],
    names: str | Sequence[str] = ("rouge-1", "rouge-2", "rouge-l"),
    unit: str = "word",
    *,
    best: bool = False,
) -> "pd.DataFrame":
    """Score each candidate against its own references.

    Parameters
    ----------
    candidates : iterable
        The texts to score.
    references : iterable
        For each candidate, one reference or a list of them.
    names : str or sequence of str
        The scores, named as in `score`.
    unit : {"char", "morpheme", "word", "lemma"}
        The token unit.
    best : bool
        If true, use only each candidate's highest-scoring reference.

    Returns
    -------
    pandas.DataFrame
        One row per candidate, with the index of `candidates` if that is a Series. Each score has the column NAME,
        followed by NAME_precision and NAME_recall if it has them.

    Raises
    ------
    YomiatoError
        If `candidates` and `references` differ in length, or for any input that `score` rejects.

    Examples
    --------
    >>> score_table(["ab", "cd"], ["ab", "cx"], "rouge-1", unit="char")["rouge-1"].tolist()
    [1.0, 0.5]
    """
    import pandas as pd

    pairs = _build_pairs(_to_text_list(candidates), _to_text_list(references), unit)
    suffixes = ["", "_precision", "_recall"]
    columns = {
        name + suffix: array
        for name in ([names] if isinstance(names, str) else names)
        for suffix, array in zip(suffixes, _compute_scores(pairs, name, best, {}), strict=True)
        if array is not None
    }
    return pd.DataFrame(columns, index=candidates.index if isinstance(candidates, pd.Series) else None)


def score_matrix(
    texts: Iterable[TextLike],
    name: str = "rouge-l",
    unit: str = "word",
    *,
    references: Iterable[TextLike] | None = None,
    part: str = "value",
    **settings: float,
) -> np.ndarray:
    """Score every text against every reference.

    Parameters
    ----------
    texts : iterable
        The candidates.
    name : str
        The score, named as in `score`.
    unit : {"char", "morpheme", "word", "lemma"}
        The token unit.
    references : iterable, optional
        The references. The default is `texts`.
    part : {"value", "precision", "recall"}
        The component to return.
    **settings : float
        Those of `alpha`, `beta`, `decay` and `weight` that the score accepts.

    Returns
    -------
    numpy.ndarray
        One row per candidate and one column per reference.

    Raises
    ------
    YomiatoError
        If the score has no such `part`, the matrix exceeds 100 million cells, or for any input that `score` rejects.

    Examples
    --------
    >>> score_matrix(["ab", "abcd"], "rouge-1", unit="char", part="recall").tolist()
    [[1.0, 0.5], [1.0, 1.0]]
    """
    score_pairs = resolve_score(name, **settings)
    texts, reference_texts = _to_text_list(texts), [] if references is None else _to_text_list(references)
    rows = np.arange(len(texts))
    columns = rows if references is None else len(texts) + np.arange(len(reference_texts))
    if (cell_count := len(rows) * len(columns)) > MAX_MATRIX_CELLS:
        raise YomiatoError(
            f"The matrix has {cell_count:,} cells, and the limit is {MAX_MATRIX_CELLS:,}. "
            "Score the texts of one document at a time.",
            "too-many-pairs",
        )
    corpus, matrix = TokenCorpus(texts + reference_texts, unit), np.empty((len(rows), len(columns)))
    for block in np.array_split(rows, matrix.size // CELLS_PER_BLOCK + 1):
        arrays = score_pairs(TextPairs(corpus, block[:, None], columns[None, :]))
        parts = {key: array for key, array in arrays._asdict().items() if array is not None}
        if part not in parts:
            message = f'Score "{name}" has no part "{part}". Its parts are: {", ".join(parts)}.'
            raise YomiatoError(message, "unknown-score-part")
        matrix[block] = parts[part]
    return matrix


def _to_text_list(texts: Iterable) -> list:
    if isinstance(texts, str | Text):
        raise YomiatoError(
            "Expected a list of texts, got one text. For one pair, use score().", "expected-list"
        )
    reject_tabular_input(texts)
    return list(texts)


def _build_pairs(candidates: Sequence[TextLike], references: Sequence, unit: str) -> TextPairs:
    if len(candidates) != len(references):
        raise YomiatoError(
            f"There are {len(candidates)} candidates, but references for {len(references)}. "
            "Give each candidate a reference, or a list of references.",
            "length-mismatch",
        )
    groups = list(map(_to_reference_list, candidates, references))
    group_sizes = np.array(list(map(len, groups)), dtype=np.int64)
    if not group_sizes.all():
        message = f"Candidate {group_sizes.argmin() + 1} has no reference. Give it at least one."
        raise YomiatoError(message, "no-reference")
    # Deduplicate, so that a reference which many candidates share is segmented once.
    texts = [*candidates, *chain(*groups)]
    keys = [text if isinstance(text, str) else id(text) for text in texts]
    unique_texts = dict(zip(keys, texts, strict=True))
    index_by_key = dict(zip(unique_texts, range(len(unique_texts)), strict=True))
    indices = np.fromiter(map(index_by_key.get, keys), np.int64, len(keys))
    corpus = TokenCorpus(unique_texts.values(), unit)
    group_starts = group_sizes.cumsum() - group_sizes if (group_sizes > 1).any() else None
    return TextPairs(corpus, indices[: len(groups)].repeat(group_sizes), indices[len(groups) :], group_starts)


def _to_reference_list(candidate: TextLike, references: Any) -> list[TextLike]:
    if isinstance(references, str) or not isinstance(references, Iterable):
        return [references]
    references = _to_text_list(references)
    # If the candidate is a list of tokens, a list of strings is the tokens of one reference.
    is_tokens = not isinstance(candidate, (str, Text)) and all(isinstance(value, str) for value in references)
    if is_tokens:
        return [references]
    # A blank cell among the references is a missing reference, which must not lower the score.
    return [text for text in references if not isinstance(text, str) or text.strip()] or references


def _compute_scores(pairs: TextPairs, name: str, best: bool, settings: dict[str, float]) -> ScoreArrays:
    score_pairs = resolve_score(name, **settings)
    if not best or pairs.group_starts is None:
        return score_pairs(pairs)
    arrays = score_pairs(pairs.get_ungrouped_pairs())
    groups = np.searchsorted(pairs.group_starts, np.arange(len(pairs.candidates)), side="right")
    best_indices = np.lexsort((-arrays.value, groups))[pairs.group_starts]
    return arrays.map_arrays(lambda array: array[best_indices])
