"""Simulate the maze task."""

from yomiato.experiments.paradigms.maze import get_correct_key
from yomiato.hardware.steps import Step
from yomiato.simulation.participant import SimulatedParticipant
from yomiato.simulation.reader_model import SimulatedReader, SimulatedWord, merge_unit_parts

DECISION_MS = 350
"""The median time that reading the distractor and choosing add to a self-paced reading time."""
ERROR_RATIO = 0.3
"""A reader's rate of wrong choices, relative to their rate of wrong answers to questions."""


def sample_choice_time(reader: SimulatedReader, word: SimulatedWord, extra_ms: float) -> float:
    """Return the time in ms from a pair's onset to the first key press."""
    decision_ms = DECISION_MS * reader.rng.lognormvariate(0, 0.25)
    return round(reader.sample_reading_time(word, extra_ms) + decision_ms, 1)


def sample_is_correct(reader: SimulatedReader) -> bool:
    """Return whether the reader's first key press selects the correct word."""
    return reader.rng.random() >= ERROR_RATIO * (1 - reader.accuracy)


def simulate_response(
    participant: SimulatedParticipant, screen_name: str, step: Step, frame_index: int
) -> str:
    """Advance the clock by the time of a choice, and return the key of either word."""
    frame, reader = step.frames[frame_index], participant.reader
    if len(frame.keys) == 1:
        return participant.press_first_key(frame)
    words = participant.words[screen_name]
    unit = words[0].unit + frame_index - step.onset_index
    extra_ms = participant.extra_ms[screen_name].get(unit, 0)
    participant.clock.now_ms += sample_choice_time(reader, merge_unit_parts(words)[unit], extra_ms)
    correct_key = get_correct_key(step, frame_index)
    [wrong_key] = set(frame.keys) - {correct_key}
    return correct_key if sample_is_correct(reader) else wrong_key
