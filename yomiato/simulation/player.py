"""The player that presents steps to a simulated participant, without rendering or waiting."""

from collections.abc import Mapping
from importlib import import_module
from typing import override

from yomiato.experiments.questions.base import get_question_module_name, get_question_step_names
from yomiato.hardware.player import FramePlayer
from yomiato.hardware.protocols import KeyPress
from yomiato.hardware.steps import Step
from yomiato.simulation.participant import SimulatedParticipant
from yomiato.stimuli.build import Build
from yomiato.study.paradigms import ParadigmSpec

CLEAR_MS = 16


class SimulatedPlayer(FramePlayer):
    """Looks up each step's screen or question by name, and delegates the response to its simulation module."""

    def __init__(self, participant: SimulatedParticipant, spec: ParadigmSpec, build: Build) -> None:
        self.tracker = participant.tracker
        self._participant, self._clock = participant, participant.clock
        self._paradigm_module = import_module(f"{__package__}.paradigms.{spec.module_name}")
        self._questions = {
            step_name: question
            for document in build.documents
            for step_name, question in zip(get_question_step_names(document), document.questions, strict=True)
        }

    def describe_devices(self) -> Mapping[str, Mapping[str, object]]:
        """Mark the display and keyboard as simulated, with the reader's seed."""
        description = {"simulated": True, "reader": self._participant.reader.seed}
        return {"display": description, "keyboard": description}

    def preload_step(self, step: Step) -> None:
        """Do nothing: no image is rendered."""

    @override
    def clear_display(self) -> None:
        self._clock.now_ms += CLEAR_MS

    @override
    def _show_frame(self, frame_index: int) -> float:
        return self._clock.now_ms

    @override
    def _wait_for_response(
        self, step: Step, frame_index: int, flip_ms: float, timeout_ms: float | None
    ) -> KeyPress | None:
        frame = step.frames[frame_index]
        key = self._simulate_response(step, frame_index) if frame.keys else None
        if timeout_ms is not None and (key is None or self._clock.now_ms > flip_ms + timeout_ms):
            self._clock.now_ms = flip_ms + timeout_ms
            return None
        assert key, "a frame needs keys or a timeout"
        return KeyPress(key, self._clock.now_ms)

    def _simulate_response(self, step: Step, frame_index: int) -> str:
        if step.name is None:
            return self._participant.press_first_key(step.frames[frame_index])
        if question := self._questions.get(step.name):
            question_module = import_module(f"{__package__}.questions.{get_question_module_name(question)}")
            return question_module.simulate_response(self._participant, question, step, frame_index)
        return self._paradigm_module.simulate_response(self._participant, step.name, step, frame_index)
