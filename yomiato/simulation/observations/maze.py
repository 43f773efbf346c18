"""Simulate the choices of the maze task."""

from dataclasses import replace

import numpy as np
import pandas as pd

from yomiato.analysis.reading_data import ReadingData
from yomiato.simulation.observations import SimulatedSample
from yomiato.simulation.paradigms.maze import sample_choice_time, sample_is_correct
from yomiato.simulation.reader_model import merge_unit_parts
from yomiato.study.paradigms import MAZE

_COLUMNS = ["participant", "screen", "unit", "correct", "choice_ms", "after_error", "distractor"]


def add_observations(data: ReadingData, sample: SimulatedSample) -> ReadingData:
    """Add a row for each pair that is shown. With `maze.on_error = "stop"`, a wrong choice ends its trial."""
    stops_on_error = sample.study.settings.maze.on_error == "stop"
    rows, trials_with_errors = [], set()
    for participant, trial, screen in data.screens[["participant", "trial", "screen"]].to_numpy().tolist():
        reader, words, extra_ms = sample.participants[participant]
        distractors = sample.build.screens[screen].document.distractors
        for unit, word in merge_unit_parts(words[screen]).items():
            is_after_error = (participant, trial) in trials_with_errors
            if is_after_error and stops_on_error:
                break
            choice_ms = sample_choice_time(reader, word, extra_ms[screen].get(unit, 0))
            is_correct = sample_is_correct(reader)
            # A study can be planned before its distractors are written.
            distractor = (distractors[unit - 1] or None) if distractors else "?"
            rows.append((participant, screen, unit, is_correct, choice_ms, is_after_error, distractor))
            if not is_correct:
                trials_with_errors.add((participant, trial))
    choices = pd.DataFrame(rows, columns=_COLUMNS).astype({"distractor": "str"})
    choices.insert(3, "reading_ms", choices["choice_ms"].where(choices["correct"]))
    return replace(data, screens=data.screens.assign(screen_ms=np.nan), times={MAZE.name: choices})
