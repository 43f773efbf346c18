"""Simulate ratings: the scale's midpoint, plus the reader's bias, the item's, any effects and noise, rounded."""

import random

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import select_rows
from yomiato.experiments.questions.base import get_question_step_names
from yomiato.hardware.steps import Step
from yomiato.simulation.participant import SimulatedParticipant
from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.columns import build_document_table
from yomiato.stimuli.documents import Question
from yomiato.study.study import Study

# Standard deviations, as proportions of the scale's range.
PARTICIPANT_SD = 0.08
ITEM_SD = 0.06
RESIDUAL_SD = 0.14


def sample_rating_shifts(study: Study, build: Build, reader_seed: int | str) -> dict[str, float]:
    """Return a reader's expected distance in points from the midpoint, by the step name of each rating."""
    effects = study.settings.simulation.rating_effects
    ratings = [
        (index, step_name, question.scale - 1)
        for index, document in enumerate(build.documents)
        for step_name, question in zip(get_question_step_names(document), document.questions, strict=True)
        if question.scale
    ]
    rng = random.Random(f"ratings {reader_seed}")
    bias, shifts = rng.gauss(0, PARTICIPANT_SD), {}
    for index, step_name, scale_range in ratings:
        item_bias = random.Random(f"ratings {build.documents[index].item}").gauss(0, ITEM_SD)
        shifts[step_name] = (bias + item_bias) * scale_range
    for number, effect in enumerate(effects, 1):
        location = Location("study.toml", setting=f"simulation.rating_effects.{number}")
        is_selected = list(select_rows(build_document_table(build.documents), effect.where, location))
        step_names = [step_name for index, step_name, _ in ratings if is_selected[index]]
        if not step_names:
            message = "no text with a rating scale has all these values at once. Correct `where`."
            raise YomiatoError(message, "empty-effect", location)
        points = rng.gauss(effect.points, effect.sd_points)
        shifts |= {step_name: shifts[step_name] + points for step_name in step_names}
    return shifts


def simulate_response(
    participant: SimulatedParticipant, question: Question, step: Step, frame_index: int
) -> str:
    """Advance the clock by a response time, and return the digit of a rating."""
    participant.clock.now_ms += participant.reader.sample_response_time()
    mean = (question.scale + 1) / 2 + participant.rating_shifts.get(str(step.name), 0)
    rating = round(participant.reader.rng.gauss(mean, RESIDUAL_SD * (question.scale - 1)))
    return str(min(max(rating, 1), question.scale))
