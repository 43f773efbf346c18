"""One browser session: the lab's session controller, suspended at each step until its result arrives.

The journal alone determines which page owns the session and which step is pending. So a session can be closed at
any time, or its process killed, and the pending step's result is still accepted afterwards.
"""

import json
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, override

from yomiato.core.journal import Entry
from yomiato.experiments.session.controller import SessionController
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.hardware.steps import Step, StepResult, Steps
from yomiato.participants.roster import Participant, record_consent
from yomiato.stimuli.build import Build
from yomiato.study.paradigms import MethodName
from yomiato.study.session_record import SessionPlan
from yomiato.study.study import Study
from yomiato.web.admission import Admissions, Member
from yomiato.web.drawing import GlyphTiles, list_glyphs, serialize_step
from yomiato.web.protocol import PageExit, RefusalError, ResultRequest, StartRequest
from yomiato.web.registrations import hash_text

MAX_RUN_COUNT = 200
_SKIPPED_MESSAGE = StepResult([0], [None], [None])


@dataclass(frozen=True)
class ServedStudy:
    """The state that all sessions of a server share."""

    study: Study
    build: Build
    method: MethodName
    messages: MessageRenderer
    tiles: GlyphTiles
    admissions: Admissions
    load_build: Callable[[str], Build]
    """Returns the build with a fingerprint, from a cache."""


class BrowserApparatus:
    """The `Apparatus` of a page. The page itself preloads steps and clears its display."""

    tracker = None

    def __init__(self, display: Mapping[str, object]) -> None:
        self._display = display

    def describe_devices(self) -> Mapping[str, Mapping[str, object]]:
        """Return the `display` and `keyboard` fields of the journal's `run` entry."""
        return {"display": self._display, "keyboard": {"backend": "KeyboardEvent.timeStamp"}}

    def preload_step(self, step: Step) -> None:
        """Do nothing."""

    def clear_display(self) -> None:
        """Do nothing."""


class WebSession(SessionController):
    """An open session. One thread must create, use and close it, since a journal's lock belongs to a thread."""

    def __init__(self, served: ServedStudy, member: Member, stack: ExitStack) -> None:
        super().__init__(served.study, member.id, served.method, False, served.build, None, stack)
        self.member, self._served = member, served
        self._steps: Steps[None] | None = None
        self._step, self._serialized_step = Step([]), dict[str, Any]()
        self._received_glyphs: set[str] = set()
        if self.record.has_plan:
            self._current_build = served.load_build(self.record.plan.build)

    def close(self) -> None:
        """Release the journal."""
        self._close_steps()
        self._stack.close()

    def start_page(self, request: StartRequest) -> None:
        """Begin a run in the page of `request`, which supersedes any other page. A repeated request does nothing."""
        if request.page == self._get_owner():
            self._restore_steps()
            return
        if len(self.record.get_entries("run")) >= MAX_RUN_COUNT:
            raise RefusalError("unavailable")
        self._close_steps()
        if request.previous_exit:
            self._mark_unseen_step(request.previous_exit)
        if not self.record.has_plan:
            record_consent(self._study, self.member.id)
        apparatus = BrowserApparatus(
            {"player": "browser", "page": request.page, **request.display.model_dump()}
        )
        # The page has run the key check, before anything was written.
        key_check = self.start_run(apparatus)
        with suppress(StopIteration):
            next(key_check)
            while True:
                key_check.send(_SKIPPED_MESSAGE)
        self._steps, self._received_glyphs = self.generate_steps(apparatus), set()
        self._set_step(next(self._steps))

    def submit_result(self, request: ResultRequest) -> None:
        """Journal the result of the pending step, and advance. The result of any other step is a repetition."""
        if request.page != self._get_owner():
            raise RefusalError("superseded", 409)
        steps, pending_id = self._restore_steps(), self._serialized_step["id"]
        if request.step == pending_id:
            result = request.to_result(self._step)
            if self._step.name:
                self.journal.append("browser", step=self._step.name, **request.conditions.model_dump())
            self._received_glyphs |= list_glyphs(self._serialized_step)
            self._set_step(steps.send(result))
        elif (
            self._step.name
            and _get_entry_index(request.step) == _get_entry_index(pending_id)
            and self.record.attempt_counts[self._step.name] == 1
        ):
            # The settings changed in a restart, so the page has shown another version of the step.
            self.journal.append("started", step=self._step.name)

    def describe_step(self) -> dict[str, Any]:
        """Return the pending step, with the tiles that the page does not have yet."""
        glyphs = list_glyphs(self._serialized_step) - self._received_glyphs
        tiles = {glyph: self._served.tiles.get_tile(glyph) for glyph in sorted(glyphs)}
        return {"step": self._serialized_step, "tiles": tiles}

    @cached_property
    @override
    def _messages(self) -> MessageRenderer:
        return self._served.messages

    @override
    def _create_plan(self, participant: Participant) -> SessionPlan:
        return self._served.admissions.create_plan(participant, self.spec.name, None)

    def _get_owner(self) -> str | None:
        runs = self.record.get_entries("run")
        return runs[-1]["display"].get("page") if runs else None

    def _find_pending_entry(self) -> tuple[int, Entry] | None:
        """Return the `started` entry, with its index, of the step that the last run has sent and not finished."""
        pending: list[tuple[int, Entry]] = []
        for index, entry in enumerate(self.record.entries):
            if entry["event"] == "started":
                pending.append((index, entry))
            elif entry["event"] == "unseen":
                del pending[-1:]
            elif entry["event"] in {"run", "screen_finished", "question_finished"}:
                pending.clear()
        return pending[0] if pending else None

    def _mark_unseen_step(self, page_exit: PageExit) -> None:
        if page_exit.page == self._get_owner() and (pending := self._find_pending_entry()):
            index, entry = pending
            if _get_entry_index(page_exit.seen_step) != str(index):
                self.journal.append("unseen", step=entry["step"])

    def _restore_steps(self) -> Steps[None]:
        """Return the run's generator. If the session was closed, recreate it at the step that was pending."""
        if self._steps is None:
            pending = self._find_pending_entry()
            self._steps = self.generate_steps(BrowserApparatus({}))
            step = next(self._steps)
            if pending:
                while not step.name:
                    step = self._steps.send(_SKIPPED_MESSAGE)
                # The generator has journalled a second attempt, but this is still the first.
                self.journal.append("unseen", step=step.name)
            self._set_step(step)
        return self._steps

    def _set_step(self, step: Step) -> None:
        serialized_step = serialize_step(step, self.build)
        if step.name and (pending := self._find_pending_entry()):
            step_id = f"{pending[0]}-{hash_text(json.dumps(serialized_step))[:16]}"
        else:
            step_id = f"message-{secrets.token_hex(8)}"
        self._step, self._serialized_step = step, serialized_step | {"id": step_id}
        self.member.update_progress(self.record, time.time())

    def _close_steps(self) -> None:
        if self._steps:
            self._steps.close()
        self._steps = None


def _get_entry_index(step_id: str) -> str:
    return step_id.partition("-")[0]
