"""The surprisal and entropy of spans of texts."""

import math
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from yomiato.core.errors import YomiatoError
from yomiato.core.files import PathLike
from yomiato.stimuli.segmentation import segment
from yomiato.stimuli.segmentation.graphemes import WHITESPACE
from yomiato.stimuli.surprisal.cache import load_scores
from yomiato.stimuli.surprisal.prefixes import TextScores
from yomiato.stimuli.text import Text

MAX_CHARACTERS = 10_000_000
DEFAULT_CONTEXT_TOKENS = 1024

type Context = Literal["document", "sentence"]


class SurprisalOptions(NamedTuple):
    """The model and the context. `compute_surprisal` describes the fields."""

    model: str
    cache_directory: Path
    context: Context = "document"
    context_tokens: int = DEFAULT_CONTEXT_TOKENS
    correction: bool = True
    base_directory: Path = Path()
    """The directory to which a model's directory is relative."""


def compute_surprisal(
    texts: str | Text | Iterable[str | Text],
    model: PathLike = "openai-community/gpt2",
    layer: str = "bunsetsu",
    *,
    context: Context = "document",
    context_tokens: int = DEFAULT_CONTEXT_TOKENS,
    correction: bool = True,
    cache_directory: PathLike | None = None,
) -> pd.DataFrame:
    """Compute each unit's surprisal and entropy under a causal language model. This needs the `surprisal` extra.

    Parameters
    ----------
    texts
        Strings, which are segmented, or segmented texts.
    model
        A name on the Hugging Face hub, optionally followed by ``@revision``, or a directory. The default knows
        only English.
    layer
        ``"bunsetsu"`` (words, in a spaced script), ``"luw"``, ``"suw"``, ``"sentence"`` or another layer of `texts`.
    context
        ``"document"`` predicts from all of the preceding text, and ``"sentence"`` from the current sentence only.
    context_tokens
        The longest context, if the model allows it. A longer text is read through a sliding window.
    correction
        Apply the word-boundary correction, which gives the probability of a space to the word before it.
    cache_directory
        Where values are cached. The default is the user's cache directory.

    Returns
    -------
    pandas.DataFrame
        A row for each unit: `text_index` (from 0), `unit` (from 1), `text`, `start`, `end`, and `surprisal` and
        `entropy` in bits. ``attrs["revision"]`` is the model's revision.

    Raises
    ------
    YomiatoError
        If an argument is invalid, or the values are not cached and the model cannot be loaded.

    Examples
    --------
    >>> compute_surprisal(["The old man left early."], model="openai-community/gpt2")  # doctest: +SKIP
    """
    if context not in {"document", "sentence"} or context_tokens < 1:
        message = f'context={context!r}, context_tokens={context_tokens}: give "document" or "sentence", and 1 or more.'
        raise YomiatoError(message, "invalid-argument")
    if isinstance(texts, pd.DataFrame):
        raise YomiatoError('texts is a table. Pass one column, as in table["text"].', "tabular-input")
    texts = [texts] if isinstance(texts, str | Text) else list(texts)
    if (character_count := sum(len(str(text)) for text in texts)) > MAX_CHARACTERS:
        message = (
            f"texts has {character_count:,} characters, over the limit of {MAX_CHARACTERS:,}. Split them."
        )
        raise YomiatoError(message, "size-limit")
    segmented = [text if isinstance(text, Text) else segment(text) for text in texts]
    rows = [
        (index, unit, text.string[start:end], start, end)
        for index, text in enumerate(segmented)
        for unit, (start, end) in enumerate(text.spans(layer), 1)
    ]
    units = pd.DataFrame(rows, columns=["text_index", "unit", "text", "start", "end"])
    directory = Path(cache_directory) if cache_directory else get_user_cache_directory()
    options = SurprisalOptions(os.fspath(model), directory, context, context_tokens, correction)
    values, revision = score_spans(segmented, units[["text_index", "start", "end"]], options)
    units = units.join(values)
    units.attrs["revision"] = revision
    return units


def get_user_cache_directory() -> Path:
    """Return the directory of the values that belong to no study."""
    return user_cache_path("yomiato", appauthor=False)


def score_spans(
    texts: Sequence[Text], spans: pd.DataFrame, options: SurprisalOptions
) -> tuple[pd.DataFrame, str]:
    """Return the `surprisal` and `entropy` of `spans`, which has a text index, start and end, and the revision."""
    contexts = [list(_iter_contexts(text, options.context)) for text in texts]
    scores, revision = load_scores(
        (string for pairs in contexts for _, string in pairs),
        options.model,
        options.context_tokens,
        options.cache_directory,
        options.base_directory,
    )
    values = np.full((len(spans), 2), np.nan)
    for row, (index, start, end) in enumerate(spans.to_numpy().tolist()):
        parts = []
        for position in range(
            max(bisect_right(contexts[index], start, key=lambda pair: pair[0]) - 1, 0), len(contexts[index])
        ):
            offset, string = contexts[index][position]
            if offset >= end:
                break
            if start - offset < len(string):
                parts.append(
                    _score_span(string, scores[string], start - offset, end - offset, options.correction)
                )
        if parts:
            values[row] = sum(surprisal for surprisal, _ in parts), parts[0][1]
    return pd.DataFrame(values / math.log(2), spans.index, ["surprisal", "entropy"]), revision


def _iter_contexts(text: Text, context: Context) -> Iterator[tuple[int, str]]:
    """Yield the offset and string of each stretch of `text` that the model reads by itself."""
    for start, end in text.spans("sentence") if context == "sentence" else [(0, len(text.string))]:
        string = text.string[start:end]
        if stripped := string.strip(WHITESPACE):
            yield start + len(string) - len(string.lstrip(WHITESPACE)), stripped


def _score_span(
    string: str, scores: TextScores, start: int, end: int, correction: bool
) -> tuple[float, float]:
    """Return a span's surprisal and entropy in nats. White space between two spans belongs to the second."""
    start, end = max(start, 0), min(end, len(string))
    if np.isnan(scores.entropy[start:end]).any():
        return math.nan, math.nan
    log_probability = scores.corrected_log_probability if correction else scores.log_probability
    first, last = (_skip_whitespace_backward(string, offset) for offset in (start, end))
    return max(log_probability[first] - log_probability[last], 0.0), scores.entropy[start]


def _skip_whitespace_backward(string: str, offset: int) -> int:
    while offset and string[offset - 1] in WHITESPACE:
        offset -= 1
    return offset
