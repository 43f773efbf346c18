"""Serve the player's requests on worker threads, so that no disk write blocks the event loop."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from typing import Any

from yomiato.core.errors import Location, YomiatoError, emit_warning
from yomiato.core.files import read_text, write_text
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.questions.base import load_question_type
from yomiato.experiments.session.validation import validate_session
from yomiato.participants.roster import is_simulated_study
from yomiato.stimuli.build import Build, load_build
from yomiato.study.paradigms import MethodName, get_paradigm
from yomiato.study.study import Study
from yomiato.web.admission import Admissions, Member
from yomiato.web.drawing import GlyphTiles
from yomiato.web.limits import RateLimiter
from yomiato.web.messages import WebMessageRenderer
from yomiato.web.protocol import Identity, RefusalError, ResultRequest, StartRequest, get_key_code
from yomiato.web.registrations import get_web_directory, hash_text
from yomiato.web.session import ServedStudy, WebSession

WORKER_COUNT = 16
MAX_OPEN_SESSIONS_PER_WORKER = 64
IDLE_TIMEOUT_S = 600
MAX_SESSION_REQUESTS_PER_MINUTE = 1200
MAX_CONSENT_BYTES = 200_000
DEFAULT_CONSENT_FILE = "consent.txt"

type Reply = dict[str, Any]


class SessionWorker:
    """A thread and the sessions that are open in it. It serializes the requests of each session."""

    def __init__(self, served: ServedStudy) -> None:
        self.executor, self._served = ThreadPoolExecutor(1), served
        self._sessions: dict[str, WebSession] = {}

    def apply_request(self, member: Member, apply: Callable[[WebSession], None]) -> Reply:
        """Call `apply` with the session of `member`, and return its next step or its completion."""
        if member.is_finished:
            return describe_completion(self._served, member)
        try:
            session = self._open_session(member)
            apply(session)
            if not member.is_finished:
                return session.describe_step()
        except RefusalError:
            raise
        except Exception as error:
            # The generator has ended. The retry restores the session from its journal.
            self._close_session(member.id)
            if not (isinstance(error, YomiatoError) and error.code == "session-finished"):
                raise
            member.is_finished = True
        self._close_session(member.id)
        return describe_completion(self._served, member)

    def close_sessions(self, min_idle_s: float = -float("inf")) -> None:
        """Close each session that has been idle for more than `min_idle_s`, by default all."""
        for participant_id, session in list(self._sessions.items()):
            if time.time() - session.member.active_at > min_idle_s:
                self._close_session(participant_id)

    def _open_session(self, member: Member) -> WebSession:
        session = self._sessions.pop(member.id, None)
        if session is None:
            if len(self._sessions) >= MAX_OPEN_SESSIONS_PER_WORKER:
                self._close_session(next(iter(self._sessions)))
            stack = ExitStack()
            try:
                session = WebSession(self._served, member, stack)
            except BaseException:
                stack.close()
                raise
        self._sessions[member.id] = session
        return session

    def _close_session(self, participant_id: str) -> None:
        if session := self._sessions.pop(participant_id, None):
            session.close()


def describe_completion(served: ServedStudy, member: Member) -> Reply:
    """Return the reply to any request of a finished session."""
    code, url = member.registration.get_completion_code(served.method), served.study.settings.web.return_url
    return {"completion": {"code": code, "return_url": url and url.replace("{code}", code)}}


class StudyService:
    """The operations of the HTTP interface, for one study and method. Raise `YomiatoError` if it cannot be served."""

    def __init__(self, study: Study, method: MethodName) -> None:
        spec = get_paradigm(method)
        if spec.records_gaze:
            message = f"{method} needs an eye tracker, so it cannot run in a browser."
            raise YomiatoError(message, "not-a-web-method", Location(name="--method"))
        if is_simulated_study(study):
            message = (
                "this study holds simulated participants. Serve a copy of it without its data directory."
            )
            raise YomiatoError(message, "mixed-real-and-simulated", Location(study.data_directory))
        build = prepare_build(study)
        validate_session(study, build, spec)
        messages, admissions = WebMessageRenderer(study), Admissions(study, build, method)
        admissions.factors.get_session_index(method)
        consent_text = _read_consent(study) or messages.page_texts["default_consent"]
        self._consent_sha256 = hash_text(consent_text)
        write_text(get_web_directory(study) / f"consent-{self._consent_sha256[:12]}.txt", consent_text)
        self.configuration = _describe_pages(study, build, messages) | {
            "consent": {"text": consent_text, "hash": self._consent_sha256}
        }
        get_build = cache(lambda name: build if name == build.fingerprint else load_build(study, name))
        tiles = GlyphTiles(messages.text_renderer)
        self._served = ServedStudy(study, build, method, messages, tiles, admissions, get_build)
        self._admissions, self._admission_executor = admissions, ThreadPoolExecutor(1)
        self._workers = [SessionWorker(self._served) for _ in range(WORKER_COUNT)]
        self._limiter = RateLimiter(MAX_SESSION_REQUESTS_PER_MINUTE, 60)
        # Each start reads the roster, and a burst of them would take the interpreter from the saves.
        self._start_semaphore = asyncio.Semaphore(1)

    async def check_identity(self, identity: Identity) -> Reply:
        """Return whether `identity` has a session, and its completion if it is finished."""
        member = await _run_in(self._admission_executor, self._admissions.check_identity, identity)
        if member and member.is_finished:
            return describe_completion(self._served, member)
        return {"is_registered": member is not None}

    async def start_page(self, request: StartRequest, address: str) -> Reply:
        """Register a newcomer, and return the first step of a new run."""
        consent = self._consent_sha256 if request.consent == self._consent_sha256 else None
        async with self._start_semaphore:
            arguments = request.identity, consent, address
            member = await _run_in(
                self._admission_executor, self._admissions.register_participant, *arguments
            )
            return await self._apply_request(member, lambda session: session.start_page(request))

    async def submit_result(self, request: ResultRequest) -> Reply:
        """Store a step's result, and return the next step."""
        if (member := self._admissions.find_member(request.token)) is None:
            raise RefusalError("invalid_link")
        return await self._apply_request(member, lambda session: session.submit_result(request))

    def preload_tiles(self) -> None:
        """Render the glyphs of the texts and questions. This can take seconds, and may run beside requests."""
        build, messages, tiles = self._served.build, self._served.messages, self._served.tiles
        for document, characters in zip(build.documents, build.document_characters, strict=True):
            tiles.preload_tiles(characters)
            for question in document.questions:
                tiles.preload_tiles(
                    load_question_type(question).compute_prompt_layout(question, messages).characters
                )

    def close_idle_sessions(self) -> None:
        """Release the journals of idle sessions, so that `erase` can lock them."""
        for worker in self._workers:
            worker.executor.submit(worker.close_sessions, IDLE_TIMEOUT_S)

    def close(self) -> None:
        """Finish the queued requests, and close every session."""
        self._admission_executor.shutdown()
        for worker in self._workers:
            worker.executor.submit(worker.close_sessions)
            worker.executor.shutdown()

    async def _apply_request(self, member: Member, apply: Callable[[WebSession], None]) -> Reply:
        if not self._limiter.try_acquire(member.id):
            raise RefusalError("busy", 429)
        worker = self._workers[hash(member.id) % WORKER_COUNT]
        return await _run_in(worker.executor, worker.apply_request, member, apply)


async def _run_in[T](executor: ThreadPoolExecutor, function: Callable[..., T], *arguments: object) -> T:
    return await asyncio.get_running_loop().run_in_executor(executor, function, *arguments)


def _read_consent(study: Study) -> str | None:
    name = study.settings.web.consent_file
    if name is None and not (study.directory / DEFAULT_CONSENT_FILE).exists():
        message = (
            "not found, so participants agree to a built-in notice. Save your approved consent text there."
        )
        emit_warning(message, Location(study.directory / DEFAULT_CONSENT_FILE))
        return None
    location = Location(study.directory / "study.toml", setting="web.consent_file")
    path = study.resolve_file(name or DEFAULT_CONSENT_FILE, location)
    if any(
        path.resolve().is_relative_to(root.resolve())
        for root in [study.private_directory, study.data_directory]
    ):
        message = f"{name} is in a directory that is never served. Move it beside study.toml."
        raise YomiatoError(message, "private-consent-file", location)
    if not (text := read_text(path, MAX_CONSENT_BYTES).strip()):
        raise YomiatoError(
            "the file is empty. Write the consent text in it.", "empty-consent", Location(path)
        )
    return text


def _describe_pages(study: Study, build: Build, messages: WebMessageRenderer) -> Reply:
    """Return the player's `Configuration`. It is public, so it omits the study's title, which may name the design."""
    grid, font = build.grid, study.lab.font
    min_scale = min(study.settings.web.min_font_px / (2 * grid.cell_px), 1)
    height_px = max(grid.lines * grid.line_px, grid.height_px * 3 // 4)
    return {
        "language": study.settings.language,
        "texts": messages.page_texts,
        "colour": font.colour,
        "background": font.background,
        "min_size": [grid.cells * grid.cell_px * min_scale, height_px * min_scale],
        "advance_code": get_key_code(messages.keys.advance),
        "key_checks": [
            [get_key_code(key), messages.format_message("try_key", key=messages.get_key_label(key))]
            for _, key in messages.keys
        ],
    }
