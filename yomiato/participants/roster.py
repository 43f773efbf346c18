"""The roster. Each participant has a directory under data/, with a journal of enrolment, consent and exclusion."""

import platform
import re
import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.journal import iter_entries, open_journal
from yomiato.study.data_verification import EXCLUSION_MARKER_NAME, ROSTER_JOURNAL_NAME, get_enrolment_key
from yomiato.study.study import Study

_ID_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


@dataclass(frozen=True)
class Participant:
    """One entry of the roster."""

    id: str
    simulated: bool
    excluded: bool = False
    consented: bool = False
    """Whether consent is recorded in the study. Only `export` requires it."""
    enrolment: str = field(default="", compare=False)
    """A random key that tells this participant from another who got the same id on another computer."""


def parse_participant_id(raw_id: str) -> str:
    """Return `raw_id` in its stored form, which is valid as a directory name and in a tracker message."""
    participant_id = unicodedata.normalize("NFKC", str(raw_id)).strip()
    if not _ID_PATTERN.fullmatch(participant_id) or _RESERVED_ON_WINDOWS.fullmatch(participant_id):
        raise YomiatoError(
            f'"{raw_id}" cannot be a participant\'s id. Use up to 32 letters, digits, - and _, such as P007. '
            "Never use a name.",
            "invalid-participant-id",
        )
    return participant_id


def normalize_participant_id(participant_id: str) -> str:
    """Return `participant_id` in lower case without leading zeros, for collision checks: `P001` becomes `p1`."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", participant_id.lower())


def read_participant(study: Study, participant_id: str) -> Participant | None:
    """Return the participant with exactly this id, or None if they are not enrolled."""
    entries = list(iter_entries(_get_roster_journal_path(study, participant_id)))
    fields = {name: value for entry in entries for name, value in entry.items()}
    if not (enrolled := next((entry for entry in entries if entry["event"] == "enrolled"), None)):
        return None
    return Participant(
        participant_id,
        fields["simulated"],
        fields.get("excluded", False),
        fields.get("consented", False),
        get_enrolment_key(enrolled),
    )


def read_enrolment_keys(study: Study, participant_id: str) -> set[str]:
    """Return the keys of a participant's enrolments. There are several after `merge --same`."""
    entries = iter_entries(_get_roster_journal_path(study, participant_id))
    return {get_enrolment_key(entry) for entry in entries if entry["event"] == "enrolled"}


def describe_origin(participant: Participant) -> dict[str, str]:
    """Return the fields of a `run` entry that tie it to this computer and to the participant's enrolment."""
    return {"computer": platform.node(), "enrolment": participant.enrolment}


def list_participant_ids(study: Study) -> list[str]:
    """Return the sorted names of the directories under data/."""
    return sorted(path.name for path in study.data_directory.glob("[!.]*") if path.is_dir())


def read_roster(study: Study) -> list[Participant]:
    """Return every enrolled participant, sorted by id."""
    participants = (read_participant(study, participant_id) for participant_id in list_participant_ids(study))
    return list(filter(None, participants))


def is_simulated_study(study: Study) -> bool:
    """Return whether the roster holds simulated participants."""
    return any(participant.simulated for participant in read_roster(study))


def validate_enrolment(study: Study, raw_id: str, *, simulated: bool = False) -> str:
    """Return the stored form of `raw_id`, or raise `YomiatoError` if it cannot be enrolled. Write nothing."""
    participant_id = parse_participant_id(raw_id)
    existing_ids = list_participant_ids(study)
    # Windows would give P01 and p01 one directory, and Excel would make 007 and 7 one number.
    for similar_id in _find_similar_ids(participant_id, existing_ids):
        if similar_id != participant_id:
            raise YomiatoError(
                f"{participant_id} is too similar to the existing participant {similar_id}. "
                f"For the same participant, type {similar_id}. Otherwise choose another id.",
                "similar-participant-id",
                Location(study.data_directory),
            )
    first_enrolled = next(filter(None, (read_participant(study, name) for name in existing_ids)), None)
    if first_enrolled and first_enrolled.simulated != simulated:
        existing_kind, new_kind = ("real", "simulated") if simulated else ("simulated", "real")
        raise YomiatoError(
            f"this study holds {existing_kind} participants, so a {new_kind} one cannot be added. "
            "Use a copy of the study without its data directory.",
            "mixed-real-and-simulated",
            Location(study.data_directory),
        )
    return participant_id


def enrol_participant(study: Study, raw_id: str, *, simulated: bool = False) -> Participant:
    """Return the participant with id `raw_id`, adding them to the roster if they are new."""
    participant_id = validate_enrolment(study, raw_id, simulated=simulated)
    if participant := read_participant(study, participant_id):
        return participant
    participant = Participant(participant_id, simulated, enrolment=secrets.token_hex(8))
    _append_roster_event(study, participant, "enrolled", simulated=simulated, enrolment=participant.enrolment)
    return participant


def record_consent(study: Study, raw_id: str, *, simulated: bool = False) -> Participant:
    """Record a participant's consent, enrolling them if they are new."""
    participant = enrol_participant(study, raw_id, simulated=simulated)
    if not participant.consented:
        _append_roster_event(study, participant, "consent", consented=True)
    return replace(participant, consented=True)


def set_excluded(study: Study, raw_id: str, excluded: bool = True) -> Participant:
    """Exclude or include a participant. Exclusion flags their rows in the results and frees their list."""
    participant = find_participant(study, raw_id)
    marker_path = study.data_directory / participant.id / EXCLUSION_MARKER_NAME
    # The marker never exists without the entry, even after a crash.
    if not excluded:
        marker_path.unlink(missing_ok=True)
    _append_roster_event(study, participant, "excluded" if excluded else "included", excluded=excluded)
    if excluded:
        marker_path.touch()
    return replace(participant, excluded=excluded)


def find_participant(study: Study, raw_id: str) -> Participant:
    """Return the enrolled participant with exactly this id, or raise `YomiatoError`."""
    participant_id, existing_ids = parse_participant_id(raw_id), list_participant_ids(study)
    if participant_id in existing_ids and (participant := read_participant(study, participant_id)):
        return participant
    raise build_unknown_participant_error(study, participant_id, existing_ids)


def build_unknown_participant_error(
    study: Study, participant_id: str, existing_ids: Iterable[str]
) -> YomiatoError:
    """Return the error for an id that is not on the roster, suggesting a similar one of `existing_ids`."""
    similar_ids = _find_similar_ids(participant_id, existing_ids)
    hint = f"Did you mean {similar_ids[0]}?" if similar_ids else "`yomiato participants list` shows the ids."
    message = f"{participant_id} is not on the roster. {hint}"
    return YomiatoError(message, "unknown-participant", Location(study.data_directory))


def _find_similar_ids(participant_id: str, existing_ids: Iterable[str]) -> list[str]:
    normalized_id = normalize_participant_id(participant_id)
    return [candidate for candidate in existing_ids if normalize_participant_id(candidate) == normalized_id]


def _get_roster_journal_path(study: Study, participant_id: str) -> Path:
    return study.data_directory / participant_id / ROSTER_JOURNAL_NAME


def _append_roster_event(study: Study, participant: Participant, event: str, **fields: object) -> None:
    path = _get_roster_journal_path(study, participant.id)
    with open_journal(path, sync=not participant.simulated) as journal:
        journal.append(event, **fields)
