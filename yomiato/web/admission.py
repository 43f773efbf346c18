"""Decide who may begin a session, and with which list."""

import logging
import os
import re
import secrets
import shutil
import threading
import time
from dataclasses import dataclass
from datetime import datetime
from typing import override

from yomiato.core.errors import YomiatoError
from yomiato.experiments.session.planning import SessionPlanner
from yomiato.participants.roster import (
    Participant,
    normalize_participant_id,
    parse_participant_id,
    validate_enrolment,
)
from yomiato.stimuli.build import Build
from yomiato.study.data_verification import EXCLUSION_MARKER_NAME
from yomiato.study.paradigms import METHODS, MethodName
from yomiato.study.session_record import SessionPlan, SessionRecord, get_journal_path
from yomiato.study.study import Study
from yomiato.web.limits import RateLimiter
from yomiato.web.protocol import Identity, RefusalError
from yomiato.web.registrations import (
    Registration,
    get_link_journal_path,
    get_registration_path,
    hash_text,
    iter_registrations,
    read_link_keys,
    store_registration,
)

MIN_FREE_BYTES = 200_000_000
"""The disk space that is reserved for sessions in progress."""
_PROLIFIC_ID = re.compile("[0-9a-f]{24}")
_PLATFORM_ID = re.compile("[A-Za-z0-9][A-Za-z0-9_.@-]*")
_logger = logging.getLogger(__name__)


@dataclass
class Member:
    """A registered participant, and the progress of their session in the served method."""

    id: str
    registration: Registration
    active_at: float = 0
    """The Unix time of the last request. It is 0 if the session has not begun."""
    has_screens: bool = False
    is_finished: bool = False

    def update_progress(self, record: SessionRecord, active_at: float) -> None:
        """Copy the progress of `record`."""
        self.active_at, self.has_screens, self.is_finished = (
            active_at,
            bool(record.screens),
            record.is_finished,
        )


class Admissions(SessionPlanner):
    """The registrations of one server, and a planner that does not count drop-outs.

    One thread calls `check_identity` and `register_participant`. Any thread may call `find_member` and `create_plan`.
    """

    def __init__(self, study: Study, build: Build, method: MethodName) -> None:
        super().__init__(study, build)
        self._method, self._settings, self._lock = method, study.settings.web, threading.Lock()
        self._data_directory = os.fspath(study.data_directory)
        self._limiter = RateLimiter(self._settings.new_sessions_per_hour, 3600)
        self._by_id: dict[str, Member] = {}
        self._by_token: dict[str, Member] = {}
        self._by_platform_id: dict[str, Member] = {}
        self._link_keys: set[str] = set()
        self._link_journal_size = 0
        for participant_id, registration in iter_registrations(study):
            member = self._add_member(participant_id, registration)
            record = SessionRecord.from_path(get_journal_path(study, participant_id, method))
            if runs := record.get_entries("run"):
                last_entry = [*runs, *record.get_entries("started")][-1]
                member.update_progress(record, datetime.fromisoformat(last_entry["at"]).timestamp())

    def find_member(self, token: str) -> Member | None:
        """Return the participant whose browser has `token`, unless they have been erased."""
        return self._drop_erased(self._by_token.get(hash_text(token)))

    def check_identity(self, identity: Identity) -> Member | None:
        """Return the member that `identity` proves, or None for a newcomer who may begin. Write nothing."""
        member = self.find_member(identity.token)
        if member is None:
            self._validate_newcomer(identity)
        if member is None or not member.active_at:
            self._validate_capacity()
        return member

    def register_participant(self, identity: Identity, consent_sha256: str | None, address: str) -> Member:
        """Return the member of `identity`. A newcomer is registered, which needs `consent_sha256`."""
        if member := self.check_identity(identity):
            if not member.active_at:
                self._validate_assignment(member.id)
            return member
        if consent_sha256 is None:
            raise RefusalError("invalid_request", 400)
        if not self._limiter.try_acquire(address):
            raise RefusalError("busy")
        is_pseudonymous = self._is_platform_id(identity)
        participant_id = self._create_pseudonym() if is_pseudonymous else parse_participant_id(identity.value)
        self._validate_assignment(participant_id)
        registration = Registration(
            hash_text(identity.token),
            identity.source,
            identity.value if is_pseudonymous else "",
            identity.study_id,
            identity.session_id,
            consent_sha256,
            secrets.token_hex(16),
        )
        store_registration(self._study, participant_id, registration)
        return self._add_member(participant_id, registration)

    @override
    def create_plan(
        self, participant: Participant, method: MethodName, list_number: int | None
    ) -> SessionPlan:
        with self._lock:
            self._by_id[normalize_participant_id(participant.id)].active_at = time.time()
            return super().create_plan(participant, method, list_number)

    @override
    def _is_excluded(self, participant_id: str) -> bool:
        """Return whether the participant has dropped out, or has been excluded or erased."""
        member = self._by_id.get(normalize_participant_id(participant_id))
        dropout_at = time.time() - 60 * self._settings.dropout_minutes
        if member and not member.is_finished and 0 < member.active_at < dropout_at:
            return True
        # This runs for every session at every admission, and pathlib would triple its time.
        directory = f"{self._data_directory}/{participant_id}"
        return not os.access(directory, os.F_OK) or os.access(f"{directory}/{EXCLUSION_MARKER_NAME}", os.F_OK)

    def _add_member(self, participant_id: str, registration: Registration) -> Member:
        member = Member(participant_id, registration)
        self._by_id[normalize_participant_id(participant_id)] = member
        self._by_token[registration.token_sha256] = member
        if registration.platform_id:
            self._by_platform_id[registration.platform_id.lower()] = member
        return member

    def _drop_erased(self, member: Member | None) -> Member | None:
        is_current = member and self._by_id[normalize_participant_id(member.id)] is member
        return (
            member
            if member and is_current and get_registration_path(self._study, member.id).exists()
            else None
        )

    def _is_platform_id(self, identity: Identity) -> bool:
        is_prolific_id = bool(_PROLIFIC_ID.fullmatch(identity.value))
        return identity.source != "id" or self._settings.pseudonymize_ids or is_prolific_id

    def _create_pseudonym(self) -> str:
        """Return a random id, so that studies that were served separately can be merged."""
        return "W" + "".join(secrets.choice("BCDFGHJKLMNPQRSTVWXZ23456789") for _ in range(8))

    def _validate_newcomer(self, identity: Identity) -> None:
        link_keys, access = self._read_link_keys(), self._settings.access
        if identity.source == "link":
            if identity.value not in link_keys:
                raise RefusalError("invalid_link")
        elif access == "links" or (access == "auto" and link_keys):
            raise RefusalError("invalid_link")
        if self._is_platform_id(identity):
            if not _PLATFORM_ID.fullmatch(identity.value):
                raise RefusalError("invalid_link")
            if self._drop_erased(self._by_platform_id.get(identity.value.lower())):
                raise RefusalError("id_in_use")
            return
        try:
            participant_id = validate_enrolment(self._study, identity.value)
        except YomiatoError as error:
            # The error's own message would name another participant.
            raise RefusalError(
                "id_in_use" if error.code == "similar-participant-id" else "invalid_link"
            ) from None
        has_session = any(get_journal_path(self._study, participant_id, name).exists() for name in METHODS)
        if has_session or self._drop_erased(self._by_id.get(normalize_participant_id(participant_id))):
            raise RefusalError("id_in_use")

    def _validate_capacity(self) -> None:
        """Refuse a new session if the study is full. A session counts from its first screen, so ids alone do not."""
        if quota := self._settings.quota:
            members = self._by_id.values()
            if sum(member.has_screens and not self._is_excluded(member.id) for member in members) >= quota:
                raise RefusalError("closed")
        if shutil.disk_usage(self._study.directory).free < MIN_FREE_BYTES:
            _logger.error(
                "A new participant was refused: less than %d MB of disk is free.", MIN_FREE_BYTES // 1e6
            )
            raise RefusalError("closed")

    def _validate_assignment(self, participant_id: str) -> None:
        order = self._order
        if not order.balance_by and order.method_order == "any":
            return
        try:
            with self._lock:
                self.assign_list(participant_id, self._method, None, simulated=False)
        except YomiatoError as error:
            _logger.warning("A participant was refused: %s", error)
            raise RefusalError("unavailable") from error

    def _read_link_keys(self) -> set[str]:
        """Return the current links, which `yomiato web links` can add to while the server runs."""
        path = get_link_journal_path(self._study)
        if path.exists() and (size := path.stat().st_size) != self._link_journal_size:
            self._link_keys, self._link_journal_size = read_link_keys(self._study), size
        return self._link_keys
