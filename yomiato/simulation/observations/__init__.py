"""Simulate a paradigm's observations directly as `ReadingData`, with no session or file.

A paradigm that `power` supports has a module here, named by its `module_name`, which defines `add_observations`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from yomiato.analysis.reading_data import ReadingData
from yomiato.core.errors import YomiatoError
from yomiato.simulation.effects import ExtraTimes
from yomiato.simulation.population import Population
from yomiato.simulation.reader_model import SimulatedReader, SimulatedWord
from yomiato.stimuli.build import Build
from yomiato.study.paradigms import MethodName, get_paradigm
from yomiato.study.study import Study


class SampledParticipant(NamedTuple):
    """A reader, with the word difficulties and the effects of the reader's run."""

    reader: SimulatedReader
    words: Mapping[str, Sequence[SimulatedWord]]
    """By screen name."""
    extra_ms: ExtraTimes


@dataclass(frozen=True)
class SimulatedSample:
    """The participants of one or more simulated runs of a study."""

    study: Study
    build: Build
    seed: str
    population: Population
    participants: Mapping[str, SampledParticipant]


type ObservationSimulator = Callable[[ReadingData, SimulatedSample], ReadingData]
"""Adds to data that has only the design what the paradigm's `load_sessions` would, and each `screen_ms`."""


def load_observation_simulator(method: MethodName) -> ObservationSimulator:
    """Return `add_observations` of the paradigm named `method`."""
    module_name = f"{__name__}.{get_paradigm(method).module_name}"
    if not find_spec(module_name):
        message = (
            f"Studies by the method {method} cannot be simulated for power. Use a model of another table."
        )
        raise YomiatoError(message, "unsupported-method")
    return import_module(module_name).add_observations
