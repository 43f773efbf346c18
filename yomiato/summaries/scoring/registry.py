"""Map score names and their settings to score functions."""

import inspect
import math
import re
import unicodedata
from collections.abc import Callable
from functools import partial

from yomiato.core.errors import YomiatoError
from yomiato.summaries.scoring import rouge_esk, subsequences, substrings, translation_scores, word_order
from yomiato.summaries.scoring.pairs import ScoreArrays, TextPairs

# N in a name is an integer, which is passed to the function as the first argument after the pairs.
SCORE_FUNCTIONS: dict[str, Callable[..., ScoreArrays]] = {
    "lcstr": substrings.score_longest_substring,
    "spectrum-N": substrings.score_spectrum,
    "spectrum-upto-N": partial(substrings.score_spectrum, upto=True),
    "weighted-spectrum-upto-N": partial(substrings.score_spectrum, upto=True, weighted=True),
    "substrings": partial(substrings.score_all_substrings, weighted=False),
    "weighted-substrings": partial(substrings.score_all_substrings, weighted=True),
    "lcs": subsequences.score_lcs,
    "gap-lcs": subsequences.score_gap_lcs,
    "pmer-N": subsequences.score_pmer,
    "pmer-upto-N": partial(subsequences.score_pmer, upto=True),
    "gap-pmer-N": subsequences.score_gap_pmer,
    "gap-pmer-upto-N": partial(subsequences.score_gap_pmer, upto=True),
    "subsequences": subsequences.score_all_subsequences,
    **{name: partial(word_order.score_order, distance=name) for name in word_order.DISTANCE_NORMALIZERS},
    **{
        f"spectrum-{name}": partial(word_order.score_spectrum_order, distance=name)
        for name in word_order.DISTANCE_NORMALIZERS
    },
    "rouge-N": rouge_esk.score_rouge_n,
    "rouge-l": subsequences.score_lcs,
    "rouge-lsum": rouge_esk.score_rouge_lsum,
    "rouge-w": rouge_esk.score_rouge_w,
    "rouge-w-perl": partial(rouge_esk.score_rouge_w, perl=True),
    **dict.fromkeys(["rouge-s", "rouge-sN"], rouge_esk.score_rouge_s),
    **dict.fromkeys(["rouge-su", "rouge-suN"], partial(rouge_esk.score_rouge_s, unigrams=True)),
    **dict.fromkeys(
        ["rouge-su-perl", "rouge-suN-perl"], partial(rouge_esk.score_rouge_s, unigrams=True, perl=True)
    ),
    **dict.fromkeys(["esk", "esk-N"], rouge_esk.score_esk),
    **dict.fromkeys(["bleu", "bleu-N"], translation_scores.score_bleu),
    **dict.fromkeys(["bleu-smooth", "bleu-N-smooth"], partial(translation_scores.score_bleu, smooth=True)),
    "impact": translation_scores.score_impact,
    "ribes": translation_scores.score_ribes,
    **dict.fromkeys(["lrscore", "lrscore-kendall"], translation_scores.score_lrscore),
    "lrscore-hamming": partial(translation_scores.score_lrscore, distance="hamming"),
}
MAX_N = 20
SETTING_RANGES = {"alpha": (0, 1), "beta": (0, 1000), "decay": (0.001, 1), "weight": (1, 3)}

# Separators are ignored, because the spellings rougeL, ROUGE_1 and rouge-1 are all common.
_FUNCTIONS_BY_KEY = {name.replace("-", ""): function for name, function in SCORE_FUNCTIONS.items()}


def resolve_score(name: str, **settings: float) -> Callable[[TextPairs], ScoreArrays]:
    """Return the score function for `name`. Settings may also follow the name, as in `gap-pmer-3:decay=0.8`."""
    key, *assignments = unicodedata.normalize("NFKC", str(name)).lower().split(":")
    key = re.sub(r"[-_\s]", "", key)
    n_values = [int(digits) for digits in re.findall(r"\d+", key)]
    function = _FUNCTIONS_BY_KEY.get(re.sub(r"\d+", "N", key))
    if function is None:
        message = (
            f'Unknown score "{name}". Use one of these, with an integer for N: {", ".join(SCORE_FUNCTIONS)}.'
        )
        raise YomiatoError(message, "unknown-score")
    min_n = 0 if key.startswith("rouges") else 1
    if not all(min_n <= n <= MAX_N for n in n_values):
        raise YomiatoError(f'In score "{name}", N must be from {min_n} to {MAX_N}.', "invalid-score-setting")
    inline_settings = {
        setting.strip(): value for setting, _, value in (text.partition("=") for text in assignments)
    }
    arguments = {
        setting: _parse_score_setting(name, function, setting, value)
        for setting, value in (inline_settings | settings).items()
    }
    return lambda pairs: function(pairs, *n_values, **arguments).map_arrays(lambda array: array.clip(0, 1))


def _parse_score_setting(
    name: str, function: Callable[..., ScoreArrays], setting: str, value: str | float
) -> float:
    valid_settings = [key for key in SETTING_RANGES if key in inspect.signature(function).parameters]
    if setting not in valid_settings:
        message = (
            f'Score "{name}" has no setting "{setting}". Its settings: {", ".join(valid_settings) or "none"}.'
        )
        raise YomiatoError(message, "unknown-score-setting")
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    minimum, maximum = SETTING_RANGES[setting]
    if not minimum <= number <= maximum:
        message = f'In score "{name}", {setting} must be a number from {minimum} to {maximum}, got "{value}".'
        raise YomiatoError(message, "invalid-score-setting")
    return number
