"""Verify that a study's data directory is complete, unmodified, and has no file that would be overlooked."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from yomiato.core.errors import Location, Problem, YomiatoError, get_problems
from yomiato.core.hashing import compute_file_hash
from yomiato.core.journal import Entry, is_truncated, iter_entries
from yomiato.study.paradigms import METHODS
from yomiato.study.session_record import SessionRecord
from yomiato.study.study import Study

ROSTER_JOURNAL_NAME, JOURNAL_NAME = "participant.jsonl", "journal.jsonl"
EXCLUSION_MARKER_NAME = "excluded"
"""An empty file that repeats an exclusion, so that the loss of its journal entry can be detected."""
ASSESSMENT_DIRECTORY_NAME = "assess"
_EXPECTED_FILES = {JOURNAL_NAME, "truth.parquet"}
_SYSTEM_FILE = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|icon\r", re.IGNORECASE)
_DATA_FILE = re.compile(r"\.(jsonl|edf|asc)\b", re.IGNORECASE)
_RESTORE_HINT = "Restore it from a backup"


def verify_data(study: Study, *, hash_recordings: bool = False) -> list[Problem]:
    """Return the problems of every file under data/. `hash_recordings` also reads every recording."""
    return [
        problem
        for path in list_user_paths(study.data_directory)
        for problem in verify_participant_data(path, hash_recordings=hash_recordings)
    ]


def verify_participant_data(directory: Path, *, hash_recordings: bool = False) -> list[Problem]:
    """Return the problems of one entry of data/, which should be a participant's directory."""
    paths = list_user_paths(directory)
    if not any(path.name in {ROSTER_JOURNAL_NAME, ASSESSMENT_DIRECTORY_NAME, *METHODS} for path in paths):
        return list(_report_stray_files(directory))
    problems: list[Problem] = []
    enrolments: list[Entry] = []
    try:
        enrolments = _verify_roster_journal(directory)
    except YomiatoError as error:
        problems += get_problems(error)
    for path in paths:
        try:
            if path.name in METHODS:
                problems += _verify_session(path, enrolments, hash_recordings)
            elif path.name == ASSESSMENT_DIRECTORY_NAME:
                problems += _verify_assessment(path)
            elif path.name not in {ROSTER_JOURNAL_NAME, EXCLUSION_MARKER_NAME}:
                problems += _report_stray_files(path)
        except YomiatoError as error:
            problems += get_problems(error)
    return problems


def list_user_paths(directory: Path) -> list[Path]:
    """Return the entries of `directory`, except hidden files and those that the operating system adds."""
    return sorted(path for path in directory.glob("*") if not _SYSTEM_FILE.fullmatch(path.name))


def get_enrolment_key(enrolled_entry: Entry) -> str:
    """Return what distinguishes two enrolments under one id. Release 0.1.0 stored only the time."""
    return str(enrolled_entry.get("enrolment", enrolled_entry["at"]))


def is_random_key(enrolment_key: str) -> bool:
    """Return whether `enrolment_key` is unique to one person, as a time is not."""
    return enrolment_key.isalnum()


def verify_recording(path: Path, expected_hash: str) -> None:
    """Raise `YomiatoError` unless the file at `path` has the SHA-256 that its journal recorded."""
    if not path.is_file():
        message = f"the recording is missing. {_RESTORE_HINT}, or from the tracker."
        raise YomiatoError(message, "missing-recording", Location(path))
    if (actual_hash := compute_file_hash(path)) != expected_hash:
        raise YomiatoError(
            f"this is not the recording that the session stored: its SHA-256 starts with {actual_hash[:12]}, and "
            f"the journal's with {expected_hash[:12]}. {_RESTORE_HINT}, or from the tracker.",
            "modified-recording",
            Location(path),
        )


def get_recording_hashes(session: SessionRecord) -> dict[Path, str]:
    """Return the journalled SHA-256 of each of the session's recordings."""
    paths = session.recordings
    return {paths[entry["name"]]: entry["sha256"] for entry in session.get_entries("recording_fetched")}


def _verify_roster_journal(directory: Path) -> list[Entry]:
    """Return the `enrolled` entries. Raise `YomiatoError` if an exclusion may have been lost."""
    path, option = directory / ROSTER_JOURNAL_NAME, f"STUDY --participant {directory.name}"
    entries = list(iter_entries(path))
    if not (enrolments := [entry for entry in entries if entry["event"] == "enrolled"]):
        raise YomiatoError(
            f"missing or empty, so consent and exclusion are unknown. {_RESTORE_HINT}, or record them again, "
            f"starting with `yomiato participants consent {option}`.",
            "missing-journal",
            Location(path),
        )
    events = ["included", *(entry["event"] for entry in entries)]
    state = next(event for event in reversed(events) if event in {"excluded", "included", "torn"})
    has_marker = (directory / EXCLUSION_MARKER_NAME).exists()
    if state == "torn" or is_truncated(path) or (has_marker and state == "included"):
        raise YomiatoError(
            f"the journal has lost an entry, which may be an exclusion. {_RESTORE_HINT}, or run "
            f"`yomiato participants exclude {option}`, with --undo if the participant is to be included.",
            "lost-exclusion",
            Location(path),
        )
    return enrolments


def _verify_session(directory: Path, enrolments: list[Entry], hash_recordings: bool) -> Iterator[Problem]:
    path = directory / JOURNAL_NAME
    session = SessionRecord.from_path(path)
    if not session.has_plan:
        message = (
            f"missing or empty. {_RESTORE_HINT}. If there is none, or the session never began, "
            f"move the directory {directory.parent.name}/{directory.name} out of the study."
        )
        raise YomiatoError(message, "missing-journal", Location(path))
    plan = session.plan
    if (plan.participant, plan.method) != (directory.parent.name, directory.name):
        message = (
            f"this is the {plan.method} session of participant {plan.participant}. Move it back to "
            f"{plan.participant}/{plan.method} or, if it is a copy, out of the study."
        )
        raise YomiatoError(message, "renamed-session", Location(directory))
    if enrolments and not _has_own_enrolment(session, enrolments):
        message = (
            f"this session belongs to another enrolment of {plan.participant}, probably another person on another "
            "computer. Restore both studies from before their files were copied together, and use `yomiato merge`."
        )
        yield Problem("foreign-session", Location(directory), message)
    if is_truncated(path):
        message = f"the last entry is cut short. Unless the computer crashed in this session, {_RESTORE_HINT.lower()}."
        yield Problem("truncated-journal", Location(path), message, "warning")
    yield from _check_session_files(session)
    for recording_path, expected_hash in get_recording_hashes(session).items() if hash_recordings else ():
        try:
            verify_recording(recording_path, expected_hash)
        except YomiatoError as error:
            yield Problem.from_error(error)


def _has_own_enrolment(session: SessionRecord, enrolments: list[Entry]) -> bool:
    """Return whether the session was run under one of `enrolments`. Those of release 0.1.0 have only their time."""
    if keys := {entry["enrolment"] for entry in session.get_entries("run") if "enrolment" in entry}:
        return bool(keys & set(map(get_enrolment_key, enrolments)))
    start_time = datetime.fromisoformat(session.get_entries("plan")[0]["at"])
    return any(datetime.fromisoformat(entry["at"]) <= start_time for entry in enrolments)


def _check_session_files(session: SessionRecord) -> Iterator[Problem]:
    recordings = session.recordings.values()
    # edf2asc writes its output beside the EDF.
    expected_names = _EXPECTED_FILES | {
        f"{path.stem}{end}" for path in recordings for end in (path.suffix, ".asc")
    }
    stems = [session.plan.participant, *(entry["name"] for entry in session.get_entries("recording_opened"))]
    transfer_name = re.compile(rf"({'|'.join(map(re.escape, stems))})(-\d+)?\.(edf|asc)", re.IGNORECASE)
    for path in list_user_paths(session.directory):
        if path.name in expected_names:
            continue
        if not transfer_name.fullmatch(path.name):
            yield from _report_stray_files(path)
            continue
        message = (
            "the journal does not list this recording, so it is not analyzed. If a transfer failed, `yomiato run` "
            f"fetches the recording again, and this file can be moved away. "
            f"If the journal is cut, {_RESTORE_HINT.lower()}."
        )
        yield Problem("unlisted-recording", Location(path), message, "warning")


def _verify_assessment(directory: Path) -> Iterator[Problem]:
    path = directory / JOURNAL_NAME
    if not path.is_file():
        message = f"missing. {_RESTORE_HINT}, or recreate the scores with `yomiato participants rescore`."
        yield Problem("missing-journal", Location(path), message)
    elif not list(iter_entries(path)) or is_truncated(path):
        message = f"empty or cut short. {_RESTORE_HINT}, or run `yomiato participants rescore`."
        yield Problem("truncated-journal", Location(path), message, "warning")
    for other_path in list_user_paths(directory):
        if other_path.name not in _EXPECTED_FILES:
            yield from _report_stray_files(other_path)


def _report_stray_files(path: Path) -> Iterator[Problem]:
    """Report `path`, which yomiato did not write. It is an error if it is or holds a journal or a recording."""
    files = [
        file for file in [path, *path.rglob("*")] if file.is_file() and not _SYSTEM_FILE.fullmatch(file.name)
    ]
    if any(_DATA_FILE.search(file.name) for file in files):
        message = (
            "this is not part of any session, and would be ignored. If it is the better copy, give it the original's "
            "name and place. Otherwise move it out of data/. To add another computer's sessions, use `yomiato merge`."
        )
        yield Problem("stray-data", Location(path), message)
    elif files:
        yield Problem("stray-file", Location(path), "not analyzed. Move it out of data/.", "warning")
