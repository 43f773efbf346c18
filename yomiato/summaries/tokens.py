"""Tokenize texts, and encode many token sequences as one array of IDs."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise

import numpy as np

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.text import Span, Text, group_spans_by_sentence

TOKEN_UNITS = ("char", "morpheme", "word", "lemma")
# Below this many characters, a table indexed by code point is slower than a dictionary.
CODE_POINT_TABLE_THRESHOLD = 2000
MAX_MEAN_WORD_LENGTH = 7
# Thai, Lao, Tibetan, Myanmar and Khmer.
_UNSEGMENTED_RUN = re.compile("[\u0e00-\u109f\u1780-\u17ff]+")
_SENTENCE_PATTERN = re.compile(r"\w。|\w \S+ \S+ \w|\w \w{3,}[.!?]$")

type TextLike = str | Text | Sequence[str]
"""A string, a segmented text, or a sequence of tokens."""


def tokenize(text: TextLike, unit: str = "word") -> list[str]:
    """Split a text into the tokens that scores compare. White space is never a token.

    Parameters
    ----------
    text : str, Text or sequence of str
        The text. A sequence of tokens is returned unchanged.
    unit : {"char", "morpheme", "word", "lemma"}
        "char" and "morpheme" (short units; words in a space-delimited script) are as written. "word" and "lemma"
        drop punctuation and normalize case and width.

    Returns
    -------
    list of str
        The tokens.

    Raises
    ------
    YomiatoError
        If `unit` is unknown, or `text` is a table, a list of sentences or not a text.

    Examples
    --------
    >>> tokenize("本を読んだ。", "lemma")
    ['本', 'を', '読む', 'た']
    """
    return list(_tokenize_text(text, unit))


def tokenize_sentences(text: TextLike, unit: str) -> list[Sequence[str]]:
    """Return the tokens of each sentence. A sequence of tokens counts as one sentence."""
    if not isinstance(text, (str, Text)):
        return [_tokenize_text(text, unit)]
    text = ensure_segmented(text)
    if unit == "char":
        return [_tokenize_text(sentence, unit) for sentence in text.units("sentence")]
    return [_extract_tokens(text, spans, unit) for spans in group_spans_by_sentence(text, "suw")]


def ensure_segmented(text: str | Text) -> Text:
    """Return `text` with the layers "sentence" and "suw", segmenting it if either is missing."""
    if isinstance(text, Text) and {"suw", "sentence"} <= text.layers.keys():
        return text
    from yomiato.stimuli.segmentation import segment_short_units

    return segment_short_units(str(text))


@lru_cache(maxsize=1 << 16)
def normalize_token(token: str) -> str:
    """Return `token` with case and width normalized, or "" if it is punctuation."""
    return unicodedata.normalize("NFKC", token).casefold() if any(map(str.isalnum, token)) else ""


def reject_tabular_input(texts: object) -> None:
    """Raise for a DataFrame or dict, since iteration would yield its keys as if they were texts."""
    if hasattr(texts, "keys") and getattr(texts, "ndim", 2) == 2:
        raise YomiatoError(
            f"Expected a list of texts, got a {type(texts).__name__}. "
            'Pass one column, as in table["text"], or the values.',
            "tabular-input",
        )


def _tokenize_text(text: TextLike, unit: str) -> Sequence[str]:
    if unit not in TOKEN_UNITS:
        raise YomiatoError(f'Unknown unit "{unit}". Use one of: {", ".join(TOKEN_UNITS)}.', "unknown-unit")
    if isinstance(text, str):
        text = unicodedata.normalize("NFC", text)
        return "".join(text.split()) if unit == "char" else _tokenize_string(text, unit)
    if not isinstance(text, Text):
        return _validate_tokens(text)
    if unit == "char":
        return _tokenize_text(text.string, unit)
    text = ensure_segmented(text)
    return _extract_tokens(text, text.layer("suw"), unit)


# Cached because segmentation is slower than most scores, and a loop over `score` repeats the same texts.
@lru_cache(maxsize=256)
def _tokenize_string(string: str, unit: str) -> Sequence[str]:
    return _tokenize_text(Text(string), unit)


def _validate_tokens(tokens: object) -> list[str]:
    reject_tabular_input(tokens)
    if not isinstance(tokens, Iterable) or isinstance(tokens, bytes):
        raise YomiatoError(
            f"{tokens!r:.40} is not a text. Pass a string, and drop the rows that have no text.",
            "invalid-text",
        )
    token_list = list(tokens)
    if sentence := next(filter(_SENTENCE_PATTERN.search, map(str, token_list)), None):
        raise YomiatoError(
            f'A list that replaces a text must contain tokens, but "{sentence[:40]}" is a sentence. '
            "Join the sentences of one text into a string. For several candidates, use score_table().",
            "sentence-as-token",
        )
    return token_list


def _extract_tokens(text: Text, spans: Sequence[Span], unit: str) -> list[str]:
    _reject_unsegmented_script(text.string)
    tokens = [(unit == "lemma" and span.lemma) or text.string[span.start : span.end] for span in spans]
    return list(filter(None, map(str.strip if unit == "morpheme" else normalize_token, tokens)))


@lru_cache(maxsize=1)
def _reject_unsegmented_script(string: str) -> None:
    """Raise if most of `string` is in a script whose words cannot be found here, unless spaces separate them."""
    runs = _UNSEGMENTED_RUN.findall(string)
    character_count = sum(map(len, runs))
    if 2 * character_count > len(string) and character_count > MAX_MEAN_WORD_LENGTH * len(runs):
        raise YomiatoError(
            f'"{string[:20]}" is in a script that cannot be cut into words here, such as Thai. '
            'Put spaces between its words, or use the unit "char".',
            "unsegmented-script",
        )


class TokenCorpus:
    """Concatenated texts as token IDs, numbered by descending frequency.

    Text i is `ids[offsets[i] : offsets[i + 1]]`, and has `lengths[i]` tokens.
    """

    def __init__(self, texts: Iterable[TextLike], unit: str) -> None:
        self.texts, self.unit = list(texts), unit
        tokens = [_tokenize_text(text, unit) for text in self.texts]
        lengths = np.array([0, *map(len, tokens)], dtype=np.int64)
        self.lengths, self.offsets = lengths[1:], lengths.cumsum()
        if self.offsets[-1] > CODE_POINT_TABLE_THRESHOLD and set(map(type, tokens)) == {str}:
            codes = np.frombuffer("".join(map(str, tokens)).encode("utf-32-le", "surrogatepass"), np.int32)
        else:
            vocabulary: dict[str, int] = {}
            codes = np.array(
                [vocabulary.setdefault(token, len(vocabulary)) for token in chain(*tokens)], dtype=np.int32
            )
        counts = np.bincount(codes)
        [used_codes] = counts.nonzero()
        ranks = np.zeros(len(counts), dtype=np.int32)
        ranks[used_codes[(-counts[used_codes]).argsort()]] = np.arange(len(used_codes))
        self.ids, self.vocabulary_size = ranks.take(codes), len(used_codes) or 1

    @cached_property
    def sequences(self) -> list[np.ndarray]:
        """The token IDs of each text."""
        return [self.ids[start:end] for start, end in pairwise(self.offsets.tolist())]

    @cached_property
    def strings(self) -> list[str]:
        """Each text as a string with one code point per token."""
        string = self.ids.tobytes().decode("utf-32-le", "surrogatepass")
        return [string[start:end] for start, end in pairwise(self.offsets.tolist())]

    @cached_property
    def sentences(self) -> list[list[np.ndarray]]:
        """The non-empty sentences of each text, as token IDs that are numbered independently of `ids`."""
        vocabulary: dict[str, int] = {}
        return [
            [
                np.array([vocabulary.setdefault(token, len(vocabulary)) for token in tokens], dtype=np.int32)
                for tokens in tokenize_sentences(text, self.unit)
                if tokens
            ]
            for text in self.texts
        ]
