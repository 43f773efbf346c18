"""Simulate the reading times of self-paced windows."""

from dataclasses import replace

import pandas as pd

from yomiato.analysis.reading_data import ReadingData
from yomiato.experiments.paradigms.self_paced import get_window_layer
from yomiato.simulation.observations import SimulatedSample
from yomiato.simulation.reader_model import merge_unit_parts
from yomiato.study.paradigms import SELF_PACED


def add_observations(data: ReadingData, sample: SimulatedSample) -> ReadingData:
    """Add a reading time for each window of each screen."""
    preferred_layer = sample.study.settings.self_paced.layer
    layers = {
        name: get_window_layer(sample.build.screens[name], preferred_layer) for name in sample.build.screens
    }
    rows, screen_ms = [], []
    for participant, screen in data.screens[["participant", "screen"]].to_numpy().tolist():
        reader, words, extra_ms = sample.participants[participant]
        times = {
            unit: reader.sample_window_time(word, extra_ms[screen].get(unit, 0))
            for unit, word in merge_unit_parts(words[screen]).items()
        }
        rows += [(participant, screen, layers[screen], unit, time_ms) for unit, time_ms in times.items()]
        screen_ms.append(sum(times.values()))
    windows = pd.DataFrame(rows, columns=["participant", "screen", "layer", "unit", "reading_ms"])
    return replace(data, screens=data.screens.assign(screen_ms=screen_ms), times={SELF_PACED.name: windows})
