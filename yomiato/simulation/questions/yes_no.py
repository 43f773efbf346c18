"""Simulate answers to yes/no questions."""

from yomiato.hardware.steps import Step
from yomiato.simulation.participant import SimulatedParticipant
from yomiato.stimuli.documents import Question


def simulate_response(
    participant: SimulatedParticipant, question: Question, step: Step, frame_index: int
) -> str:
    """Advance the clock by a response time, and return the correct key with the reader's accuracy."""
    participant.clock.now_ms += participant.reader.sample_response_time()
    return (
        participant.keys.yes
        if participant.reader.sample_answer(bool(question.answer))
        else participant.keys.no
    )
