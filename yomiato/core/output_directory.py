"""Replace all the generated files of a directory at once, and leave the user's files alone.

A manifest in the directory has the hash of each generated file. Any other file is the user's.
"""

import ctypes
import itertools
import json
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.files import move_path
from yomiato.core.hashing import compute_file_hashes
from yomiato.core.locks import acquire_lock

MANIFEST_NAME, MANIFEST_VERSION = ".yomiato-outputs.json", 1
INCOMPLETE_NAME = "INCOMPLETE.txt"
INCOMPLETE_TEXT = "Some files are missing here, because yomiato was stopped. Run the same command again.\n"
EDITED_OUTPUT_CODE = "edited-output"
WORK_SUFFIX = ".unfinished"
MAX_SNAPSHOT_ENTRIES = 20_000
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@dataclass(frozen=True)
class StagedOutput:
    """The directory to write to, and what happened to the files in the way."""

    directory: Path
    problems: list[Problem] = field(default_factory=list)
    """After the replacement: a warning for each edited or unknown file that had an output's name."""


def read_manifest(directory: Path) -> dict[str, str] | None:
    """Return the SHA-256 of each generated file by its relative path, or None if there is no valid manifest."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((directory / MANIFEST_NAME).read_bytes())
        if manifest["version"] == MANIFEST_VERSION:
            # Directories are shared, so a manifest must not be able to name a file outside its own.
            return {
                name: digest
                for name, digest in dict(manifest["files"]).items()
                if (directory / name).resolve().is_relative_to(directory.resolve())
            }
    return None


def list_unedited_outputs(directory: Path) -> list[str]:
    """Return the relative paths of the files in `directory` that still have the hash in its manifest."""
    manifest = read_manifest(directory) or {}
    names = [name for name in manifest if (directory / name).is_file()]
    digests = compute_file_hashes(directory / name for name in names)
    return [name for name, digest in zip(names, digests, strict=True) if digest == manifest[name]]


def list_files(directory: Path) -> list[str]:
    """Return the relative path of every file under `directory`."""
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())


@contextmanager
def replace_outputs(directory: Path, unlisted_outputs: Collection[str] = ()) -> Iterator[StagedOutput]:
    """Yield an empty directory, whose files replace the generated files of `directory` if the block succeeds.

    `unlisted_outputs` are further files to replace, from before there were manifests. After a kill, `directory` has
    the old files or the new ones. On a file system that cannot exchange two directories, as on Windows, it may
    instead have part of either set, never of both, and the file `INCOMPLETE_NAME`.
    """
    target = directory.resolve()
    try:
        with open_work_directory(target) as work_directory:
            staged = StagedOutput(work_directory / "new")
            staged.directory.mkdir()
            yield staged
            names = list_files(staged.directory)
            hashes = dict(zip(names, compute_file_hashes(staged.directory / n for n in names), strict=True))
            manifest = json.dumps({"version": MANIFEST_VERSION, "files": hashes}, indent=1)
            (staged.directory / MANIFEST_NAME).write_text(manifest, encoding="utf-8")
            if not target.exists():
                move_path(staged.directory, target)
                return
            old_names = _find_replaceable_files(target, hashes, unlisted_outputs)
            renames = {
                name: _choose_edited_name(target, name)
                for name in sorted({*hashes, *(read_manifest(target) or ())} - old_names)
                if os.path.lexists(target / name)
            }
            with _hide_changes(target, work_directory / "snapshot") as actual_directory:
                _swap_files(actual_directory, staged.directory, old_names, names, renames)
            for name, new_name in renames.items():
                message = f"is not as yomiato last wrote it, so it was kept as {Path(new_name).name}."
                staged.problems.append(
                    Problem(EDITED_OUTPUT_CODE, Location(directory / name), message, "warning")
                )
    except OSError as error:
        message = (
            f"cannot be written ({error.strerror or error}). "
            "If Excel or another program has it open, close it. If not, check the directory and the disk space."
        )
        path = Path(error.filename or target)
        location = Location(
            directory / path.name if path.parent.name in {target.name, "new", "snapshot"} else directory
        )
        raise YomiatoError(message, "unwritable-directory", location) from error


@contextmanager
def open_work_directory(target: Path) -> Iterator[Path]:
    """Lock and yield a hidden directory on the file system of `target`, emptied of what a killed run left."""
    directory = target.with_name(f".{target.name}{WORK_SUFFIX}") if target.name else target / WORK_SUFFIX
    try:
        if target.is_mount():
            directory = target / WORK_SUFFIX
        directory.mkdir(parents=True, exist_ok=True)
    except PermissionError:
        directory = target / WORK_SUFFIX
        directory.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup, acquire_lock(directory / "lock", target, "directory-locked"):
        # This runs after the lock is released, since Windows cannot delete an open file.
        cleanup.callback(shutil.rmtree, directory, ignore_errors=True)
        for leftover in directory.glob("*/"):
            shutil.rmtree(leftover)
        yield directory


def _find_replaceable_files(
    directory: Path, new_hashes: dict[str, str], unlisted_outputs: Collection[str]
) -> set[str]:
    """Return the files that can go with no loss: unedited outputs, and files equal to their replacements."""
    names = {*list_unedited_outputs(directory), *unlisted_outputs}
    others = [name for name in new_hashes if name not in names and (directory / name).is_file()]
    digests = compute_file_hashes(directory / name for name in others)
    return names | {name for name, digest in zip(others, digests, strict=True) if digest == new_hashes[name]}


def _choose_edited_name(directory: Path, name: str) -> str:
    path = Path(name)
    tags = itertools.chain(["edited"], (f"edited-{number}" for number in itertools.count(2)))
    candidates = (path.with_stem(f"{path.stem}.{tag}") for tag in tags)
    return next(
        candidate for candidate in candidates if not os.path.lexists(directory / candidate)
    ).as_posix()


def _swap_files(
    directory: Path, new_directory: Path, old_names: set[str], new_names: list[str], renames: dict[str, str]
) -> None:
    """Move all the old files out, then all the new ones in. If a move fails, undo the others."""
    old_directory, marker = new_directory.with_name("old"), directory / INCOMPLETE_NAME
    moves = [(directory / name, old_directory / name) for name in sorted(old_names)]
    moves += [(directory / name, directory / new_name) for name, new_name in renames.items()]
    if (directory / MANIFEST_NAME).exists():
        moves.append((directory / MANIFEST_NAME, old_directory / MANIFEST_NAME))
    moves += [(new_directory / name, directory / name) for name in [MANIFEST_NAME, *new_names]]
    with ExitStack() as rollback:
        if not marker.exists():
            rollback.callback(marker.unlink, missing_ok=True)
            marker.write_text(INCOMPLETE_TEXT, encoding="utf-8")
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            move_path(source, destination)
            rollback.callback(move_path, destination, source)
        rollback.pop_all()
    for parent in sorted({parent for name in old_names for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):  # It is not empty.
            (directory / parent).rmdir()
    marker.unlink()


@contextmanager
def _hide_changes(directory: Path, snapshot: Path) -> Iterator[Path]:
    """Yield the path at which to change `directory`. Where possible, its own path shows a snapshot meanwhile.

    The directory itself returns afterwards, so it stays the working directory of any shell or R session.
    """
    is_hidden = False
    if sys.platform != "win32" and not any(path.is_relative_to(directory) for path in (snapshot, Path.cwd())):
        with suppress(OSError, AttributeError):  # The file system or C library lacks hard links or exchange.
            if not any(itertools.islice(directory.rglob("*"), MAX_SNAPSHOT_ENTRIES, None)):
                shutil.copytree(directory, snapshot, symlinks=True, copy_function=os.link)
                _swap_paths(directory, snapshot)
                is_hidden = True
    try:
        yield snapshot if is_hidden else directory
    finally:
        if is_hidden:
            _swap_paths(directory, snapshot)


def _swap_paths(first: Path, second: Path) -> None:
    """Swap two paths atomically, on Linux or macOS. Python has no binding for this system call."""
    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "darwin":
        status = libc.renamex_np(bytes(first), bytes(second), _RENAME_EXCHANGE)
    else:
        status = libc.renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE)
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
