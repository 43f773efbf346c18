"""The log of erased enrolments, by which `merge` does not bring a withdrawn participant back. It holds no id."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from yomiato.core.journal import iter_entries, open_journal
from yomiato.study.data_verification import is_random_key
from yomiato.study.study import Study


def hash_enrolments(participant_id: str, enrolment_keys: Iterable[str]) -> set[str]:
    """Return the hashes under which the log has a participant's enrolments."""
    names = (key if is_random_key(key) else f"{participant_id} {key}" for key in enrolment_keys)
    return {hashlib.sha256(name.encode()).hexdigest() for name in names}


def read_erased_hashes(study: Study) -> set[str]:
    """Return the hashes of all erased enrolments."""
    return {digest for entry in iter_entries(_get_log_path(study)) for digest in entry.get("enrolments", ())}


def log_erasure(study: Study, hashes: set[str]) -> None:
    """Add `hashes` to the log."""
    if hashes - read_erased_hashes(study):
        with open_journal(_get_log_path(study)) as journal:
            journal.append("erased", enrolments=sorted(hashes))


def _get_log_path(study: Study) -> Path:
    return study.private_directory / "erased.jsonl"
