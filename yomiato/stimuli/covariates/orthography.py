"""The mora count and the script make-up of Japanese units."""

import math
import unicodedata

import pandas as pd
import regex

from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.short_units import list_short_unit_texts, map_short_units
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.stimuli.units import get_span_table

# A long-vowel mark has the script of the kana that it follows.
_SCRIPT_RUNS = {
    "kanji_count": regex.compile(r"[\p{Han}〆]+"),
    "hiragana_count": regex.compile(r"\p{Hiragana}[\p{Hiragana}ー]*"),
    "katakana_count": regex.compile(r"\p{Katakana}[\p{Katakana}ー]*"),
}
_KANA_WORD = regex.compile(r"[\p{Hiragana}\p{Katakana}ー]+")
_MORA = regex.compile(r"[\p{Hiragana}\p{Katakana}ー][ゃゅょぁぃぅぇぉゎャュョァィゥェォヮ]?")


def count_morae(text: str, reading: str) -> float:
    """Return the morae in `reading` or, without one, in `text` if it is kana. Punctuation has none.

    The result is NaN for a word whose reading is unknown.
    """
    kana = unicodedata.normalize("NFKC", reading or text)
    if _KANA_WORD.fullmatch(kana):
        return len(_MORA.findall(kana))
    return math.nan if any(map(str.isalnum, text)) else 0


def compute_orthography(build: Build, units: pd.DataFrame) -> pd.DataFrame:
    """Return `mora_count` and the count of each script for `units`, or no column if no text is Japanese."""
    if not any(is_japanese(document.text.string) for document in build.documents):
        return units[[]]
    morae = pd.Series(map(count_morae, list_short_unit_texts(build), get_span_table(build, "suw")["reading"]))
    mora_count = morae.groupby(map_short_units(build, units)).sum(skipna=False).reindex(units.index)
    texts = [unicodedata.normalize("NFKC", text) for text in units["text"].tolist()]
    script_counts = {
        name: [sum(map(len, pattern.findall(text))) for text in texts]
        for name, pattern in _SCRIPT_RUNS.items()
    }
    return units[[]].assign(mora_count=mora_count.astype("Int64"), **script_counts)
