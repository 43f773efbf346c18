"""Synthetic Japanese screens, and simulated scanpaths on them whose true lines are known."""

import random

import pandas as pd

from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.simulation.reader_model import DriftModel, SimulatedReader, group_words_by_screen

PITCH_PX, CHARACTER_PX, LEFT_PX, TOP_PX = 96, 32, 112, 300

DRIFTS = {
    "none": DriftModel(),
    "mild": DriftModel(offset=0.2, slope=0.2),
    "offset down": DriftModel(offset=0.6),
    "offset up": DriftModel(offset=-0.6),
    "slope": DriftModel(slope=0.9),
    "shift": DriftModel(shift=0.2),
    "noise": DriftModel(noise=0.2),
    "all four": DriftModel(offset=-0.3, slope=0.6, shift=0.12, noise=0.1),
}


def make_screen_areas(screen, line_lengths=(53, 53, 53, 53, 30)):
    """Return bunsetsu areas on lines of `line_lengths` characters. A length of 0 is a blank line."""
    rng, rows = random.Random(screen), []
    for line, line_length in enumerate(line_lengths):
        start, top = 0, TOP_PX + PITCH_PX * line
        while start < line_length:
            length = min(rng.randint(2, 7), line_length - start)
            left, right = LEFT_PX + CHARACTER_PX * start, LEFT_PX + CHARACTER_PX * (start + length)
            rows.append((screen, len(rows), line, "あ" * length, left, top, right, top + PITCH_PX))
            start += length
    return pd.DataFrame(rows, columns=["screen", "unit", "line", "text", "left", "top", "right", "bottom"])


def make_study_areas(screen_count):
    """Return the areas of screens of five lines. The last line, and some others, end early."""
    rng = random.Random(0)

    def sample_line_lengths():
        return [rng.randint(8, 53) if line == 4 or rng.random() < 0.15 else 53 for line in range(5)]

    screens = [make_screen_areas(f"s{index}", sample_line_lengths()) for index in range(screen_count)]
    return pd.concat(screens, ignore_index=True)


def simulate_fixations(areas, participant_count, drift=DRIFTS["none"], line_order=None):
    """Return fixations with their true line in `gold_line`. Lines are read in `line_order`, or top to bottom."""
    rows, words_by_screen = [], group_words_by_screen(areas)
    for participant in range(participant_count):
        reader = SimulatedReader(participant)
        for screen, words in words_by_screen.items():
            sequence = (
                [word for line in line_order for word in words if word.line == line] if line_order else words
            )
            scanpath = drift.apply_drift(reader.generate_scanpath(sequence), words, reader.rng)
            rows += [
                (participant, screen, 300 * index, *fixation[:4]) for index, fixation in enumerate(scanpath)
            ]
    columns = [*TRIAL_KEYS, "start_ms", "duration_ms", "x", "y", "gold_line"]
    return pd.DataFrame(rows, columns=columns).astype({"gold_line": "Int64"})


def is_line_correct(fixations):
    """Return True where `line` equals `gold_line`, or both are missing."""
    return (fixations["line"].fillna(-1) == fixations["gold_line"].fillna(-1)).astype(bool)


def compute_trial_accuracy(fixations):
    """Return the proportion of correct lines in each trial."""
    return is_line_correct(fixations).groupby([fixations[key] for key in TRIAL_KEYS]).mean()
