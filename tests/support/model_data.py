"""Synthetic reading times for fitting mixed models."""

import numpy as np
import pandas as pd


def make_reading_times(seed=0, participant_count=16, item_count=12, slope_sd=0.1):
    """Return an unbalanced table with the column dtypes of yomiato's result tables."""
    rng = np.random.default_rng(seed)
    participant, item, unit = np.indices((participant_count, item_count, 3)).reshape(3, -1)
    row_count = len(unit)
    is_object = (participant + item) % 2
    part_of_speech = rng.integers(3, size=row_count)
    length = rng.integers(1, 9, item_count * 3)[item * 3 + unit]
    signal = (
        rng.normal(0, 0.25, participant_count)[participant]
        + rng.normal(0, 0.15, item_count)[item]
        + rng.normal(0, 0.1, item_count * 3)[item * 3 + unit]
        + (0.1 + rng.normal(0, slope_sd, participant_count)[participant]) * (is_object - 0.5)
        + (0.04 + rng.normal(0, slope_sd / 4, participant_count)[participant]) * (length - 4)
        + 0.05 * part_of_speech
    )
    table = pd.DataFrame(
        {
            "participant": [f"{number:03}" for number in participant],
            "item": item,
            "unit": unit,
            "condition": np.array(["subject", "object"])[is_object],
            "品詞": pd.Categorical.from_codes(part_of_speech, ["名詞", "動詞", "形容詞", "副詞"]),
            "length": pd.array(length, "Int64"),
            "frequency": rng.lognormal(8, 2, row_count),
            "is_first": pd.array(rng.random(row_count) < 0.3, "boolean"),
            "gaze_ms": np.exp(5.6 + signal + rng.normal(0, 0.3, row_count)).round(),
            "skipped": pd.array(rng.logistic(size=row_count) > 0.7 + 3 * signal, "boolean"),
        }
    )
    return table[rng.random(row_count) < 0.9]


def add_missing_values(table, seed=0):
    """Return `table` with about 2% of the values of most columns missing."""
    rng = np.random.default_rng(seed)
    columns = ["participant", "condition", "品詞", "length", "is_first", "gaze_ms", "skipped"]
    return table.assign(**{name: table[name].mask(rng.random(len(table)) < 0.02) for name in columns})
