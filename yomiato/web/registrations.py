"""The private records of browser sessions: tokens, platform ids, completion codes and one-time links."""

import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import write_text
from yomiato.core.journal import iter_entries, open_journal
from yomiato.participants.assessment_record import get_private_directory
from yomiato.participants.roster import read_participant
from yomiato.study.paradigms import METHODS, MethodName
from yomiato.study.session_record import SessionRecord, get_journal_path
from yomiato.study.settings.web import validate_web_url
from yomiato.study.study import Study

RECORD_NAME = "web.jsonl"
CODE_COLUMNS = [
    *["participant", "method", "completion_code", "finished", "excluded", "screens"],
    *["source", "platform_id", "study_id", "session_id"],
]


@dataclass(frozen=True)
class Registration:
    """A participant's `registered` entry. It is in their private directory, so `erase` and `merge` cover it."""

    token_sha256: str
    source: str
    platform_id: str
    study_id: str
    session_id: str
    consent_sha256: str
    code_key: str

    def get_completion_code(self, method: MethodName) -> str:
        """Return the code of a finished session. It starts with a letter, so that no spreadsheet converts it."""
        return "Y" + hash_text(f"{self.code_key} {method}")[:9].upper()


def hash_text(text: str) -> str:
    """Return the SHA-256 of `text` in hexadecimal."""
    return hashlib.sha256(text.encode()).hexdigest()


def get_web_directory(study: Study) -> Path:
    """Return the directory of the server's files that belong to no participant."""
    return study.private_directory / "web"


def get_registration_path(study: Study, participant_id: str) -> Path:
    """Return the path of a participant's record, which need not exist."""
    return get_private_directory(study) / participant_id / RECORD_NAME


def store_registration(study: Study, participant_id: str, registration: Registration) -> None:
    """Write `registration` to the disk."""
    with open_journal(get_registration_path(study, participant_id)) as journal:
        journal.append("registered", **asdict(registration))


def iter_registrations(study: Study) -> Iterator[tuple[str, Registration]]:
    """Yield the id and the registration of each participant who has used a browser."""
    for path in sorted(get_private_directory(study).glob(f"*/{RECORD_NAME}")):
        for entry in iter_entries(path):
            if entry["event"] == "registered":
                yield path.parent.name, Registration(*(entry[field.name] for field in fields(Registration)))


def build_code_table(study: Study) -> pd.DataFrame:
    """Return a row for each browser session. Only a finished session has a completion code."""
    rows = []
    for participant_id, registration in iter_registrations(study):
        participant = read_participant(study, participant_id)
        for method in METHODS:
            record = SessionRecord.from_path(get_journal_path(study, participant_id, method))
            if any(run["display"].get("player") == "browser" for run in record.get_entries("run")):
                session = {
                    "participant": participant_id,
                    "method": method,
                    "completion_code": registration.get_completion_code(method)
                    if record.is_finished
                    else None,
                    "finished": record.is_finished,
                    "excluded": bool(participant and participant.excluded),
                    "screens": len(record.screens),
                }
                rows.append(session | asdict(registration))
    return pd.DataFrame(rows, columns=CODE_COLUMNS)


def create_links(study: Study, base_url: str, link_count: int) -> Path:
    """Add `link_count` one-time links to the study, and return a new file that has one on each line."""
    try:
        base_url = validate_web_url(base_url)
        if "?" in base_url or "#" in base_url:
            raise ValueError("must not contain ? or #")
    except ValueError as error:
        raise YomiatoError(f'"{base_url}" {error}.', "invalid-url", Location(name="--url")) from error
    keys = [secrets.token_hex(12) for _ in range(link_count)]
    with open_journal(get_link_journal_path(study)) as journal:
        journal.append("links", keys=keys)
        path = get_web_directory(study) / f"links-{len(journal.entries)}.tsv"
    write_text(path, "".join(f"{base_url.rstrip('/')}/?link={key}\n" for key in keys))
    return path


def get_link_journal_path(study: Study) -> Path:
    """Return the journal of one-time links, which need not exist."""
    return get_web_directory(study) / "links.jsonl"


def read_link_keys(study: Study) -> set[str]:
    """Return the key of every one-time link, used or not."""
    return {key for entry in iter_entries(get_link_journal_path(study)) for key in entry.get("keys", ())}
