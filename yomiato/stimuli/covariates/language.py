"""Identify the language of each text, in order to choose its word frequencies."""

from functools import lru_cache

import numpy as np
import regex

from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.normalization import normalize_word
from yomiato.stimuli.segmentation.sentences import is_japanese

MIN_ENGLISH_ZIPF = 4.5
"""The words of an English text have a mean Zipf value above this in English, and those of other texts do not."""
MIN_ZIPF_ADVANTAGE = 1
"""A text gets a language other than the study's main one only if its mean Zipf value is that much higher."""
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


@lru_cache(maxsize=2)
def detect_languages(build: Build) -> list[str]:
    """Return the wordfreq language code of each document of `build`.

    A text in Chinese characters is Japanese unless no text has kana. Any other text has the language in which its
    words are most frequent.
    """
    texts = [document.text for document in build.documents]
    han_language = "ja" if any(_KANA.search(text.string) for text in texts) else "zh"
    words = {
        index: [normalize_word(word) for word in text.units("suw") if any(map(str.isalpha, word))]
        for index, text in enumerate(texts)
        if not is_japanese(text.string)
    }
    languages = dict(zip(words, _choose_languages(list(words.values())), strict=True))
    return [languages.get(index, han_language) for index in range(len(texts))]


def _choose_languages(texts: list[list[str]]) -> list[str]:
    if not texts or min(_compute_mean_zipf(texts, "en")) >= MIN_ENGLISH_ZIPF:
        return ["en"] * len(texts)
    from wordfreq import available_languages

    languages = sorted(available_languages("small"), key=lambda language: (language != "en", language))
    scores = np.array([_compute_mean_zipf(texts, language) for language in languages])
    main_index = scores.sum(axis=1).argmax()
    is_other = scores.max(axis=0) - scores[main_index] > MIN_ZIPF_ADVANTAGE
    return [languages[index] for index in np.where(is_other, scores.argmax(axis=0), main_index)]


def _compute_mean_zipf(texts: list[list[str]], language: str) -> list[float]:
    """Return each text's mean Zipf value in `language`. An unlisted word counts as 0."""
    from wordfreq import get_frequency_dict

    frequencies = get_frequency_dict(language, "small")
    return [np.log10([frequencies.get(word, 1e-9) * 1e9 for word in words] or [1]).mean() for words in texts]
