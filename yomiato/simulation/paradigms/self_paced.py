"""Simulate self-paced reading."""

from yomiato.hardware.steps import Step
from yomiato.simulation.participant import SimulatedParticipant
from yomiato.simulation.reader_model import merge_unit_parts


def simulate_response(
    participant: SimulatedParticipant, screen_name: str, step: Step, frame_index: int
) -> str:
    """Advance the clock by the window's reading time, and return the advance key."""
    if frame_index < step.onset_index:
        return participant.press_first_key(step.frames[frame_index])
    words = participant.words[screen_name]
    unit = words[0].unit + frame_index - step.onset_index
    # The last frame shows all remaining units, which are several only if the screen is shown whole.
    last_unit = words[-1].unit if frame_index == len(step.frames) - 1 else unit
    for word in merge_unit_parts([part for part in words if unit <= part.unit <= last_unit]).values():
        extra_ms = participant.extra_ms[screen_name].get(word.unit, 0)
        participant.clock.now_ms += round(participant.reader.sample_window_time(word, extra_ms), 1)
    return participant.keys.advance
