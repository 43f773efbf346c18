"""Simulate answers to questions with choices."""

from typing import cast

from yomiato.experiments.session.images import TextImage
from yomiato.hardware.steps import Step
from yomiato.simulation.participant import SimulatedParticipant
from yomiato.stimuli.documents import Question


def simulate_response(
    participant: SimulatedParticipant, question: Question, step: Step, frame_index: int
) -> str:
    """Advance the clock, and return the digit of the key with the reader's accuracy, or else of another choice."""
    reader = participant.reader
    participant.clock.now_ms += reader.sample_response_time()
    prompt = cast(TextImage, step.frames[frame_index].sprites[0].source).text
    choices = sorted(question.choices, key=lambda choice: prompt.rindex(f"\n{choice}\n"))
    is_correct = question.answer is not None and reader.sample_answer(True)
    response = reader.rng.choice([choice for choice in choices if (choice == question.answer) == is_correct])
    return str(choices.index(response) + 1)
