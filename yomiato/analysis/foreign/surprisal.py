"""Surprisal for an imported table of reading times, whose texts must be rebuilt from its units."""

from itertools import accumulate

import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import require_columns
from yomiato.stimuli.segmentation import segment_short_units
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.stimuli.surprisal.units import SurprisalOptions, score_spans
from yomiato.stimuli.text import Text

_LOCATION = Location(setting="analysis.surprisal")


def add_surprisal(times: pd.DataFrame, options: SurprisalOptions) -> pd.DataFrame:
    """Return `times` with `surprisal` and `entropy`. A text is the units that any participant has for an item."""
    require_columns(times, ["item", "unit", "text"], _LOCATION)
    if taken_columns := times.columns.intersection(["surprisal", "entropy"]).tolist():
        message = f'the input has a column "{taken_columns[0]}" already. Rename it, or remove this setting.'
        raise YomiatoError(message, "duplicate-column", _LOCATION)
    keys = [name for name in ["experiment", "item", "condition", "screen"] if name in times]
    units = (
        times[[*keys, "unit", "text"]]
        .dropna(subset=["unit", "text"])
        .drop_duplicates()
        .sort_values([*keys, "unit"])
    )
    if (is_repeated := units.duplicated([*keys, "unit"])).any():
        item, unit = units.loc[is_repeated, ["item", "unit"]].iloc[0]
        message = f"unit {unit} of item {item} has several texts. Give each version a condition, and number its units."
        raise YomiatoError(message, "ambiguous-text", _LOCATION)
    texts: list[Text] = []
    spans = []
    for _, words in units.groupby(keys, dropna=False, sort=False, observed=True)["text"]:
        separator = "" if is_japanese("".join(words)) else " "
        starts = accumulate((len(word) + len(separator) for word in words), initial=0)
        spans += [
            (row, len(texts), start, start + len(word))
            for (row, word), start in zip(words.items(), starts, strict=False)
        ]
        texts.append(segment_short_units(separator.join(words)))
    values = score_spans(texts, pd.DataFrame(spans).set_index(0), options)[0]
    return times.merge(units.join(values), "left", [*keys, "unit", "text"]).set_axis(times.index)
