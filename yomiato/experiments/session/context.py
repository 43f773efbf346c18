"""The state of one run, as paradigms and question types see it."""

import random
from dataclasses import dataclass
from functools import cached_property

from yomiato.core.journal import Journal
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.hardware.gaze_publisher import GazePublisher
from yomiato.hardware.protocols import Apparatus
from yomiato.hardware.steps import Step, StepCancelledError, StepResult, Steps
from yomiato.stimuli.build import Build
from yomiato.study.session_record import SessionRecord
from yomiato.study.study import Study


@dataclass(frozen=True)
class RunContext:
    """One run of a session: from the instructions to the last trial, or to an interruption."""

    study: Study
    build: Build
    journal: Journal
    messages: MessageRenderer
    apparatus: Apparatus
    gaze_publisher: GazePublisher | None = None

    @cached_property
    def record(self) -> SessionRecord:
        """A view of `journal` that includes later entries."""
        return SessionRecord.from_journal(self.journal)

    def create_rng(self, purpose: str) -> random.Random:
        """Return a generator that yields the same numbers for `purpose` in every run of this session."""
        plan = self.record.plan
        seed = self.record.get_entries("run")[0].get("seed", self.study.settings.seed)
        return random.Random(f"{seed} {plan.participant} {plan.method} {purpose}")

    def present_stimulus(self, step: Step) -> Steps[StepResult]:
        """Yield the named `step` of a screen or question, and journal the attempt.

        A write immediately before the onset would delay it. So `started` is written in advance, and `unseen`
        retracts it if the step ends before its onset.
        """
        self.apparatus.preload_step(step)
        self.journal.append("started", step=step.name)
        try:
            return (yield step)
        except StepCancelledError as cancellation:
            reason = cancellation.reason
        self.journal.append("unseen", step=step.name)
        raise reason
