"""Simulate reading a full screen under an eye tracker."""

from yomiato.hardware.steps import Step
from yomiato.simulation.participant import SimulatedParticipant


def simulate_response(
    participant: SimulatedParticipant, screen_name: str, step: Step, frame_index: int
) -> str:
    """Record a scanpath over the screen, which advances the clock, and return the advance key."""
    assert participant.tracker
    words = participant.words[screen_name]
    scanpath = participant.reader.generate_scanpath(words, participant.extra_ms[screen_name])
    participant.tracker.record_scanpath(screen_name, scanpath, words)
    return participant.keys.advance
