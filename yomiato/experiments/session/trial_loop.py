"""Generate the steps of one run: instructions, breaks, and each screen and question that is not yet finished."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from yomiato.experiments.paradigms.base import load_paradigm_class
from yomiato.experiments.questions.base import get_question_step_names, load_question_type
from yomiato.experiments.session.context import RunContext
from yomiato.hardware.protocols import SessionStoppedError
from yomiato.hardware.steps import Step, Steps
from yomiato.stimuli.build import Screen
from yomiato.stimuli.documents import Document

type TrialWrapper = Callable[[int, Document], AbstractContextManager[object]]
"""Returns the context manager around a trial, given its number and document."""


class TrialLoop:
    """Presents the plan's trials with the plan's paradigm, and journals each finished screen and question."""

    def __init__(self, context: RunContext, wrap_trial: TrialWrapper | None = None) -> None:
        self._context, self._wrap_trial = context, wrap_trial
        self._messages, self._settings = context.messages, context.study.settings.session
        self._paradigm = load_paradigm_class(context.record.paradigm)(context)
        self._finished_steps = {entry["step"] for entry in [*context.record.screens, *context.record.answers]}

    def generate_steps(self) -> Steps[None]:
        """Yield every remaining step of the session."""
        context, messages = self._context, self._messages
        if started_entries := context.record.get_entries("started"):
            date = started_entries[-1]["at"][:10]
            yield self._build_message_step("resume", participant=context.record.plan.participant, date=date)
        instructions = self._paradigm.format_instructions(self._paradigm.context.study, messages)
        for page in messages.split_pages(instructions):
            yield messages.build_step(page)
        with self._paradigm.open_run():
            yield from self._present_trials()
            context.journal.append("finished")
            with suppress(SessionStoppedError):
                yield messages.build_timed_step(messages.format_message("end"))

    def _present_trials(self) -> Steps[None]:
        is_prepared, was_practice, trials_since_break = False, False, 0
        previous_block, stopped_trials = None, self._context.record.stopped_trials
        for trial_number, key in enumerate(self._context.record.plan.trials, 1):
            screens = self._context.build.screens_by_document[key]
            document = screens[0].document
            is_practice = document.role == "practice"
            starts_block = previous_block not in {None, document.block}
            previous_block = document.block if not is_practice or previous_block is not None else None
            step_names = {*get_question_step_names(document), *(screen.name for screen in screens)}
            if step_names <= self._finished_steps or trial_number in stopped_trials:
                was_practice = is_practice
                continue
            if is_prepared and (starts_block or trials_since_break == self._settings.break_every > 0):
                yield self._build_message_step("break")
                is_prepared, trials_since_break = False, 0
            if is_practice != was_practice:
                yield self._build_message_step("practice" if is_practice else "practice_over")
            if not is_prepared:
                yield from self._paradigm.prepare_block()
            with self._wrap_trial(trial_number, document) if self._wrap_trial else nullcontext():
                if (yield from self._present_screens(trial_number, screens)):
                    yield from self._present_questions(trial_number, screens[-1])
            is_prepared, was_practice = True, is_practice
            if not is_practice:
                trials_since_break += 1

    def _present_screens(self, trial_number: int, screens: Sequence[Screen]) -> Steps[bool]:
        """Return whether the text was read to its end."""
        for screen in screens:
            if screen.name not in self._finished_steps:
                fields = yield from self._paradigm.present_screen(screen)
                entry = self._context.journal.append(
                    "screen_finished", step=screen.name, trial=trial_number, **fields._asdict()
                )
                if entry.get("ends_trial"):
                    return False
        return True

    def _present_questions(self, trial_number: int, last_screen: Screen) -> Steps[None]:
        document = last_screen.document
        named_questions = zip(get_question_step_names(document), document.questions, strict=True)
        for number, (step_name, question) in enumerate(named_questions, 1):
            if step_name in self._finished_steps:
                continue
            question_type = load_question_type(question)
            fields = yield from question_type.present_question(
                question, step_name, last_screen, self._context
            )
            entry = self._context.journal.append(
                "question_finished", step=step_name, trial=trial_number, question=number, **fields._asdict()
            )
            if entry["key_ms"] is None:
                yield self._messages.build_timed_step(self._messages.format_message("timeout"))
            elif (
                self._settings.feedback
                and (is_correct := question_type.score_response(question, fields)) is not None
            ):
                feedback = self._messages.format_message("correct" if is_correct else "incorrect")
                yield self._messages.build_timed_step(feedback)

    def _build_message_step(self, name: str, **fields: object) -> Step:
        return self._messages.build_step(self._messages.format_message(name, **fields))
