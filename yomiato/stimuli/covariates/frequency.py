"""Word frequency, from wordfreq or from a table in the study."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec

import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import read_table
from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.language import detect_languages
from yomiato.stimuli.covariates.normalization import normalize_word
from yomiato.stimuli.covariates.short_units import list_short_unit_texts, map_short_units
from yomiato.stimuli.units import get_span_table
from yomiato.study.study import Study

_ALIASES = {"lemma": "word", "text": "word", "count": "frequency", "語彙素": "word", "頻度": "frequency"}


@dataclass(frozen=True)
class FrequencySource:
    """Word frequencies. Without `counts`, they are wordfreq's in the language of each text."""

    location: Location
    counts: Mapping[str, float] | None = None

    def select_counts(self, build: Build) -> list[Mapping[str, float]]:
        """Return the frequency of each word, for each document of `build`."""
        if self.counts is not None:
            return [self.counts] * len(build.documents)
        return [_load_wordfreq(language, self.location) for language in detect_languages(build)]


def load_frequencies(study: Study) -> FrequencySource | None:
    """Return the source that `analysis.frequency` names, or None if it is unset."""
    source = study.settings.analysis.frequency
    if source is None:
        return None
    location = Location(study.directory / "study.toml", setting="analysis.frequency")
    source_name, _, language = source.partition(":")
    if source_name == "wordfreq":
        if find_spec("wordfreq") is None:
            message = "wordfreq is not installed. Run `python start.py install frequency`."
            raise YomiatoError(message, "missing-extra", location)
        return FrequencySource(location, _load_wordfreq(language, location) if language else None)
    table = read_table(study.resolve_file(source, location), ["word", "frequency"], aliases=_ALIASES)
    counts = table.parse_numbers("frequency")
    table.reject_invalid_rows(
        "frequency", counts < 0, "is negative. Give counts or rates, not their logarithms"
    )
    return FrequencySource(location, counts.groupby(table.rows["word"].map(normalize_word)).sum().to_dict())


@lru_cache(maxsize=4)
def _load_wordfreq(language: str, location: Location) -> Mapping[str, float]:
    """Return frequencies per billion words, whose base-10 logarithm is the Zipf value."""
    from wordfreq import get_frequency_dict

    try:
        return {word: proportion * 1e9 for word, proportion in get_frequency_dict(language).items()}
    except (LookupError, ValueError) as error:
        message = f'wordfreq has no language "{language}". Use a language code, as in wordfreq:ja.'
        raise YomiatoError(message, "unknown-language", location) from error


def compute_log_frequency(build: Build, units: pd.DataFrame, source: FrequencySource) -> pd.Series:
    """Return log10 of the frequency of the rarest short unit in each of `units`.

    Short units without letters are ignored. The value is NaN if there is no other, or if one is not in
    `source`.
    """
    short_units, counts = get_span_table(build, "suw"), source.select_counts(build)
    log_frequencies = []
    for word, document, lemma in zip(
        list_short_unit_texts(build), short_units["document"], short_units["lemma"], strict=True
    ):
        if any(map(str.isalpha, word)):
            frequency = counts[document].get(normalize_word(word)) or counts[document].get(
                normalize_word(lemma)
            )
            log_frequencies.append(math.log10(frequency) if frequency else -math.inf)
        else:
            log_frequencies.append(math.nan)
    minima = pd.Series(log_frequencies).groupby(map_short_units(build, units)).min()
    return minima.reindex(units.index).replace(-math.inf, math.nan)
