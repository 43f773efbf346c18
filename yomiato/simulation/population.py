"""The population that simulated readers are sampled from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Population:
    """Multipliers of the fitted parameters in `reader_model`, and whether sessions have artefacts."""

    time_scale: float = 1
    """Multiplies every reading time and fixation duration."""
    participant_scale: float = 1
    """Multiplies the standard deviation of log times over participants."""
    word_scale: float = 1
    """Multiplies the standard deviation of log times over words."""
    residual_scale: float = 1
    """Multiplies the standard deviation of log times within a participant and word."""
    artefacts: bool = True
    """Whether there are pauses, key runs, track loss and inattentive readers."""


FITTED_POPULATION = Population()
