"""Plan and make the copies that merge one participant's directory into another. No stored entry is lost."""

import filecmp
import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.files import move_path, write_atomically
from yomiato.core.journal import lock_journal, parse_entry
from yomiato.study.data_verification import EXCLUSION_MARKER_NAME, ROSTER_JOURNAL_NAME, list_user_paths
from yomiato.study.paradigms import METHODS


@dataclass(frozen=True)
class Transfer:
    """A file or directory to copy. `target` is absent, or else a journal to which `source` adds entries."""

    source: Path
    target: Path
    participant_id: str = ""
    """The id that the plans in copied journals get."""


def list_directory_transfers(
    source: Path, target: Path, participant_id: str, conflicts: list[Problem]
) -> Iterator[Transfer]:
    """Yield the transfers that merge `source` into `target`, and append to `conflicts` those that would lose data."""
    transfer = Transfer(source, target, participant_id)
    if not source.exists():
        return
    if not target.exists():
        yield transfer
    elif source.is_dir():
        # A session needs its enrolment first, and a journal needs its recordings first.
        paths = sorted(
            list_user_paths(source), key=lambda path: (path.name != ROSTER_JOURNAL_NAME, _is_journal(path))
        )
        for path in paths:
            if path.name != EXCLUSION_MARKER_NAME:
                yield from list_directory_transfers(path, target / path.name, participant_id, conflicts)
    elif _is_journal(source):
        try:
            contents = _merge_journals(transfer)
            lacks_marker = _ends_excluded(contents) and not target.with_name(EXCLUSION_MARKER_NAME).exists()
            if lacks_marker or contents != target.read_bytes():
                yield transfer
        except YomiatoError as error:
            conflicts.append(Problem.from_error(error))
    elif not filecmp.cmp(source, target, shallow=False):
        conflicts.append(Problem.from_error(_make_conflict_error(transfer)))


def apply_transfer(transfer: Transfer, work_directory: Path) -> None:
    """Make `transfer` in one atomic step. `work_directory` is on the study's file system."""
    source, target = transfer.source, transfer.target
    if source.is_dir():
        staging_directory = work_directory / "new"
        _copy_directory(source, staging_directory, transfer.participant_id)
        target.parent.mkdir(parents=True, exist_ok=True)
        move_path(staging_directory, target)
    elif _is_journal(source):
        with lock_journal(target):
            _replace_journal(target, _merge_journals(transfer))
    else:
        with write_atomically(target) as temporary_path:
            shutil.copyfile(source, temporary_path)


def _copy_directory(source: Path, target: Path, participant_id: str) -> None:
    """Copy without permissions, which `shutil.copytree` would take from a read-only drive."""
    target.mkdir()
    for path in list_user_paths(source):
        if path.is_dir():
            _copy_directory(path, target / path.name, participant_id)
        elif _is_journal(path):
            (target / path.name).write_bytes(b"".join(_read_lines(path, participant_id)))
        else:
            shutil.copyfile(path, target / path.name)


def _replace_journal(path: Path, contents: bytes) -> None:
    """Write a journal. If it is a roster's, keep the exclusion marker in step, as `set_excluded` does."""
    is_excluded = _ends_excluded(contents)
    if not is_excluded:
        path.with_name(EXCLUSION_MARKER_NAME).unlink(missing_ok=True)
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())
    if is_excluded:
        path.with_name(EXCLUSION_MARKER_NAME).touch()


def _ends_excluded(contents: bytes) -> bool:
    events = [entry["event"] for entry in filter(None, map(parse_entry, contents.splitlines()))]
    return [event for event in events if event in {"excluded", "included"}][-1:] == ["excluded"]


def _is_journal(path: Path) -> bool:
    return path.suffix == ".jsonl"


def _read_lines(path: Path, participant_id: str) -> list[bytes]:
    """Return a journal's lines as they are, except that a session's plan names `participant_id`."""
    lines = path.read_bytes().splitlines(keepends=True)
    for index, line in enumerate(lines):
        if (entry := parse_entry(line)) and entry["event"] == "plan":
            if entry.get("participant", participant_id) != participant_id:
                lines[index] = (
                    json.dumps(entry | {"participant": participant_id}, ensure_ascii=False).encode() + b"\n"
                )
            break
    return lines


def _merge_journals(transfer: Transfer) -> bytes:
    """Return the journal with the entries of both copies. Raise `YomiatoError` if each has its own run of a task."""
    own_lines = transfer.target.read_bytes().splitlines(keepends=True) if transfer.target.exists() else []
    other_lines = _read_lines(transfer.source, transfer.participant_id)
    shorter, longer = sorted([b"".join(own_lines), b"".join(other_lines)], key=len)
    if longer.startswith(shorter):
        return longer
    own_counts, other_counts = (Counter(_normalize_lines(lines)) for lines in (own_lines, other_lines))
    own_only, other_only = own_counts - other_counts, other_counts - own_counts
    if transfer.target.parent.name in METHODS or _get_presented_tasks(own_only) & _get_presented_tasks(
        other_only
    ):
        raise _make_conflict_error(transfer)
    if not other_only:
        return b"".join(own_lines)
    added_lines = [line for line in _normalize_lines(other_lines) if other_only[line] > 0]
    timed_lines = [
        *_add_times(_normalize_lines(own_lines)),
        *_add_times(_drop_surplus(added_lines, other_only)),
    ]
    return b"".join(line for _, line in sorted(timed_lines, key=lambda pair: pair[0]))


def _normalize_lines(lines: list[bytes]) -> list[bytes]:
    """Return `lines` as a writer would leave them before it appends: a truncated last line is marked as torn."""
    terminated = [line.rstrip(b"\r\n") + b"\n" for line in lines]
    return [*terminated, b'{"event": "torn"}\n'] if lines and not parse_entry(lines[-1]) else terminated


def _drop_surplus(lines: list[bytes], counts: Counter[bytes]) -> list[bytes]:
    """Keep only the last `counts[line]` copies of each line."""
    surplus, kept_lines = Counter(lines) - counts, []
    for line in lines:
        surplus[line] -= 1
        if surplus[line] < 0:
            kept_lines.append(line)
    return kept_lines


def _add_times(lines: list[bytes]) -> Iterator[tuple[datetime, bytes]]:
    """Pair each line with the latest time so far, so that sorting by it never reorders one copy's lines."""
    time = datetime.min.replace(tzinfo=UTC)
    for line in lines:
        if (entry := parse_entry(line)) and "at" in entry:
            time = max(time, datetime.fromisoformat(entry["at"]))
        yield time, line


def _get_presented_tasks(lines: Counter[bytes]) -> set[str]:
    entries = filter(None, map(parse_entry, lines))
    return {
        entry["task"]
        for entry in entries
        if entry["event"] in {"plan", "started", "answered"} and "task" in entry
    }


def _make_conflict_error(transfer: Transfer) -> YomiatoError:
    message = (
        f"differs from {transfer.target}, as when one session or test was run on both computers. Nothing was merged. "
        "Decide which counts, and move the other's directory out of its study."
    )
    return YomiatoError(message, "merge-conflict", Location(transfer.source))
