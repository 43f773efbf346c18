"""Mask a study's texts, and detect the labels that quote them."""

import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd
import regex

from yomiato.stimuli.documents import Document
from yomiato.stimuli.layout.grid import count_cells
from yomiato.stimuli.text import split_graphemes

QUOTATION_LENGTH = 4
"""The number of consecutive characters that count as a quotation in a script with no spaces."""
MAX_FACTOR_LEVELS = 12
MAX_LEVEL_LENGTH = 24

_UNSPACED_CLASS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_CONTENT_BIGRAM = regex.compile(r"[\p{Han}\p{Katakana}]{2}")
_TOKEN = regex.compile(
    rf"(?P<unspaced>[{_UNSPACED_CLASS}]+)|[[\p{{L}}\p{{M}}]--[{_UNSPACED_CLASS}]]{{3,}}", regex.V1
)


def mask_characters(text: str) -> str:
    """Replace each character of `text`, except spaces, by an x of the same width."""
    return "".join(
        character if character == " " else "xＸ"[count_cells(character, True) - 1]
        for character in split_graphemes(text)
    )


def collect_restricted_text(document: Document) -> str:
    """Return the normalized text, questions, distractors and word forms of `document`, for `is_quoting_texts`."""
    spans = [span for layer in document.text.layers.values() for span in layer]
    word_forms = {form for span in spans for form in (span.lemma, span.reading)}
    questions = [text for question in document.questions for text in (question.text, *question.choices)]
    return _normalize_text("\n".join([document.text.string, *questions, *document.distractors, *word_forms]))


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def is_quoting_texts(label: str, texts: Sequence[str]) -> bool:
    """Return whether at least half of the normalized `texts` contain a word of `label`.

    The item "giraffe" quotes its text. The condition "subject" does not, though one of its texts has that word.
    """
    label = _normalize_text(label)
    patterns = _CONTENT_BIGRAM.findall(label, overlapped=True)
    for match in _TOKEN.finditer(label):
        token = match[0]
        if match["unspaced"]:
            starts = range(max(len(token) - QUOTATION_LENGTH, 0) + 1)
            patterns += [token[start : start + QUOTATION_LENGTH] for start in starts]
        else:
            patterns.append(rf"(?<!\p{{Cased}}){token}(?!\p{{Cased}})")
    if not patterns or not texts:
        return False
    pattern = regex.compile("|".join(patterns))
    return 2 * sum(bool(pattern.search(text)) for text in texts) >= len(texts)


def has_quoting_label(labels: Iterable[str], texts: Iterable[str]) -> bool:
    """Return whether any of `labels` quotes the `texts` that it is paired with."""
    pairs = pd.DataFrame({"label": list(labels), "text": list(texts)}).dropna().drop_duplicates()
    return any(is_quoting_texts(label, group.tolist()) for label, group in pairs.groupby("label")["text"])


def is_factor(values: pd.Series) -> bool:
    """Return whether `values` has a few short, repeated levels, and so is not a title, gloss or translation."""
    counts = values.value_counts()
    has_short_levels = all(len(level) <= MAX_LEVEL_LENGTH for level in counts.index)
    return has_short_levels and len(counts) <= MAX_FACTOR_LEVELS and bool((counts > 1).all())


def assign_label_codes(prefix: str, labels: Iterable[str]) -> dict[str, str]:
    """Map each distinct label to `prefix` and a serial number, such as "item1"."""
    return {label: f"{prefix}{number}" for number, label in enumerate(dict.fromkeys(labels), 1)}
