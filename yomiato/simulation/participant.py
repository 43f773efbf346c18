"""The state of a simulated participant during one session."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from yomiato.hardware.steps import Frame
from yomiato.simulation.devices.tracker import SimulatedClock, SimulatedTracker
from yomiato.simulation.effects import ExtraTimes
from yomiato.simulation.reader_model import SimulatedReader, SimulatedWord
from yomiato.study.settings.lab import KeySettings


@dataclass(frozen=True)
class SimulatedParticipant:
    """A reader, with the information about the stimuli that steps do not carry."""

    reader: SimulatedReader
    clock: SimulatedClock
    keys: KeySettings
    words: Mapping[str, Sequence[SimulatedWord]]
    """By screen name."""
    extra_ms: ExtraTimes
    tracker: SimulatedTracker | None = None
    rating_shifts: Mapping[str, float] = field(default_factory=dict)
    """The expected distance of a rating from the scale's midpoint, by step name."""

    def press_first_key(self, frame: Frame) -> str:
        """Advance the clock by a sampled response time, and return the first key that `frame` accepts."""
        self.clock.now_ms += self.reader.sample_response_time()
        return frame.keys[0]
