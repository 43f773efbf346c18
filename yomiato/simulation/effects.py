"""Sample the extra reading time that simulated effects add to units."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

type ExtraTimes = dict[str, dict[int, float]]
"""One participant's extra time in ms, by screen and unit. A screen with no effect maps to an empty dict."""

type UnitKey = tuple[str, str, int]
"""Item, screen and unit."""


class UnitEffect(NamedTuple):
    """An effect with a mean of `ms` on each of `units`."""

    units: Sequence[UnitKey]
    ms: float
    participant_sd_ms: float
    item_sd_ms: float | None = None
    """None samples no item effects. Unlike 0, it consumes no random numbers."""


def list_effect_units(units: pd.DataFrame, is_selected: np.ndarray | pd.Series) -> list[UnitKey]:
    """Return the keys of the rows of `units` where `is_selected` is True."""
    return list(map(tuple, units.loc[is_selected, ["item", "screen", "unit"]].to_numpy().tolist()))


def sample_extra_times(
    effects: Sequence[UnitEffect], participant_count: int, rng: random.Random
) -> list[ExtraTimes]:
    """Return each participant's summed effects. All participants share one sample of item effects."""
    participant_times: list[ExtraTimes] = [defaultdict(dict) for _ in range(participant_count)]
    for effect in effects:
        item_effects_ms = {}
        if effect.item_sd_ms is not None:
            item_effects_ms = {item: rng.gauss(0, effect.item_sd_ms) for item, _, _ in effect.units}
        for extra_ms in participant_times:
            effect_ms = rng.gauss(effect.ms, effect.participant_sd_ms)
            for item, screen, unit in effect.units:
                extra_ms[screen][unit] = (
                    extra_ms[screen].get(unit, 0) + effect_ms + item_effects_ms.get(item, 0)
                )
    return participant_times
