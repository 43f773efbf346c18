"""Convert a model's next-token distributions to the probability of each prefix of a text.

A unit's surprisal is the difference of the log-probabilities of two prefixes, so the units of any layer sum to the
same total. A prefix's probability sums over the token sequences that follow the text's own tokens and end in any
token that reaches or crosses the prefix's end.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.stimuli.surprisal.vocabulary import UNKNOWN_BYTES, Vocabulary

_WHITESPACE_BYTES = b" \t\r\n"


class TextScores(NamedTuple):
    """Arrays with a value in nats for each offset of a text, its end included."""

    log_probability: np.ndarray
    """Of the text before the offset."""
    corrected_log_probability: np.ndarray
    """The same, times the probability that a word ends there, where the text has a space or ends."""
    entropy: np.ndarray
    """Of the distribution of the token that contains the offset. NaN if the model does not know its character."""


class PrefixScorer:
    """Accumulates the prefix probabilities of one text, from the distribution before each token and after the last."""

    def __init__(self, text: str, tokens: Sequence[int], vocabulary: Vocabulary, end_token: int) -> None:
        self.text, self.tokens, self._vocabulary, self._end_token = text, tokens, vocabulary, end_token
        pieces = [vocabulary.token_bytes[token] for token in tokens]
        self._data, self._starts = b"".join(pieces), [0, *accumulate(map(len, pieces))]
        self._is_spaced = not is_japanese(text)
        # By byte offset: the text's own tokens alone, any covering token, and a covering token that ends a word.
        self._path, self._prefix, self._word_end = (np.full(len(self._data) + 1, -np.inf) for _ in range(3))
        self._path[0] = self._prefix[0] = self._word_start = 0.0
        self._entropy = np.zeros(len(self._data) + 1)

    def add_distribution(self, index: int, probabilities: np.ndarray, entropy: float) -> None:
        """Add the distribution of token `index`. Call this in order, for each index up to the number of tokens."""
        data, start, find_tokens = self._data, self._starts[index], self._vocabulary.find_tokens
        path = self._path[start]

        def add_mass(array: np.ndarray, offset: int, mass: float) -> None:
            if mass > 0:
                array[offset] = np.logaddexp(array[offset], path + np.log(mass))

        for end in range(start, len(data) + 1):
            prefix = data[start:end]
            if prefix:
                if not len(covering_tokens := find_tokens(prefix)):
                    break
                add_mass(self._prefix, end, probabilities[covering_tokens].sum())
            if end == len(data) or data[end] in _WHITESPACE_BYTES:
                spaces = {b" ", data[end : end + 1] or b" "}
                mass = sum(probabilities[find_tokens(prefix + space)].sum() for space in spaces)
                add_mass(self._word_end, end, mass if prefix else mass + probabilities[self._end_token])
        if index == 0 and data[:1] != b" ":
            self._word_start = np.log1p(-probabilities[find_tokens(b" ")].sum(dtype=float))
        if index < len(self.tokens):
            end = self._starts[index + 1]
            self._path[end] = path + np.log(max(float(probabilities[self.tokens[index]]), 1e-45))
            self._entropy[start:end] = np.nan if data[start:end] == UNKNOWN_BYTES else entropy

    def compute_scores(self) -> TextScores:
        """Return the scores by character offset, once every distribution has been added."""
        is_word_end = self._word_end > -np.inf
        is_word_end[0] = False
        is_word_end[-1] &= self._is_spaced
        # Without the correction, a word of a spaced script has the probability of its own tokens.
        uncorrected = np.where(is_word_end & np.isfinite(self._path), self._path, self._prefix)
        corrected = np.where(is_word_end, self._word_end, self._prefix)
        offsets = self._align_offsets()
        if offsets[0] == 0 and self._is_spaced:
            corrected[0] = self._word_start
        return TextScores(uncorrected[offsets], corrected[offsets], self._entropy[offsets])

    def _align_offsets(self) -> np.ndarray:
        """Return the byte offset of each character, allowing for a tokenizer that normalizes or prepends a space."""
        decoded = self._data.decode(errors="surrogateescape")
        byte_offsets = np.cumsum(
            [0, *(len(character.encode(errors="surrogateescape")) for character in decoded)]
        )
        if decoded == self.text:
            return byte_offsets
        indices = np.full(len(self.text) + 1, len(decoded))
        for tag, start, end, decoded_start, decoded_end in Levenshtein.opcodes(self.text, decoded).as_list():
            # One unknown token can stand for several characters.
            if tag == "delete" and decoded[decoded_start - 1 : decoded_start] == UNKNOWN_BYTES.decode():
                decoded_start = decoded_end = decoded_start - 1
            indices[start:end] = np.linspace(decoded_start, decoded_end, end - start, endpoint=False)
        indices[0] = decoded.startswith(" ") and not self.text.startswith(" ")
        return byte_offsets[indices]
