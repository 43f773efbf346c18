import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.kill_points import read_visible_files, run_until_operation
from yomiato.core import output_directory
from yomiato.core.errors import YomiatoError
from yomiato.core.files import write_text
from yomiato.core.output_directory import INCOMPLETE_NAME, MANIFEST_NAME, replace_outputs

OLD_FILES = {"a.csv": b"old a", "b.csv": b"old b", "figures/stale.svg": b"old"}
NEW_FILES = {"a.csv": b"new a", "b.csv": b"new b", "c.csv": b"new c"}


def write_outputs(directory, files):
    with replace_outputs(directory) as staged:
        for name, contents in files.items():
            write_text(staged.directory / name, contents.decode())
    return [Path(problem.location.path).name for problem in staged.problems]


@pytest.fixture(params=["exchange", "no exchange"])
def directory(request, tmp_path, monkeypatch):
    """A directory with the old outputs, on a file system that can exchange directories or cannot."""
    if request.param == "no exchange":
        monkeypatch.setattr(output_directory, "MAX_SNAPSHOT_ENTRIES", 0)
    write_outputs(tmp_path / "out", OLD_FILES)
    return tmp_path / "out"


def test_replace_outputs_keeps_every_file_of_the_user(directory):
    user_files = {"a.csv": "edited", "a.edited.csv": "earlier", "c.csv": "own", "mine/notes.txt": "own"}
    for name, text in user_files.items():
        write_text(directory / name, text)
    inode = directory.stat().st_ino
    assert write_outputs(directory, NEW_FILES) == ["a.csv", "c.csv"]
    assert read_visible_files(directory) == NEW_FILES | {
        "a.edited.csv": b"earlier",
        "a.edited-2.csv": b"edited",
        "c.edited.csv": b"own",
        "mine/notes.txt": b"own",
    }
    assert directory.stat().st_ino == inode and not (directory / "figures").exists()
    assert list(directory.parent.iterdir()) == [directory]


@pytest.mark.parametrize("locked_name", ["b.csv", "c.csv"])
def test_replace_outputs_changes_nothing_if_a_file_is_open_in_excel(directory, monkeypatch, locked_name):
    def move_unless_locked(source, target):
        if source.name == locked_name and source.parent.name != "old":
            raise PermissionError(13, "Permission denied", str(source))
        source.replace(target)

    monkeypatch.setattr(output_directory, "move_path", move_unless_locked)
    with pytest.raises(YomiatoError, match=f"{locked_name}.*Excel"):
        write_outputs(directory, NEW_FILES)
    assert read_visible_files(directory) == OLD_FILES


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_replace_outputs_never_mixes_old_and_new_files(directory, tmp_path):
    backup = shutil.copytree(directory, tmp_path / "backup")
    for index in range(0, run_until_operation(lambda: write_outputs(directory, NEW_FILES)), 2):
        for path in [directory, tmp_path / ".out.unfinished"]:
            shutil.rmtree(path, ignore_errors=True)
        shutil.copytree(backup, directory)
        run_until_operation(lambda: write_outputs(directory, NEW_FILES), index)
        files = read_visible_files(directory)
        if files.pop(INCOMPLETE_NAME, None) is None:
            assert files in (OLD_FILES, NEW_FILES)
        else:
            assert not output_directory.MAX_SNAPSHOT_ENTRIES
            assert files.items() <= OLD_FILES.items() or files.items() <= NEW_FILES.items()
        write_outputs(directory, NEW_FILES)
        assert read_visible_files(directory) == NEW_FILES


def test_replace_outputs_rejects_a_second_writer(directory):
    with replace_outputs(directory), pytest.raises(YomiatoError, match="another run"):
        write_outputs(directory, NEW_FILES)


def test_replace_outputs_ignores_manifest_entries_outside_the_directory(directory):
    manifest = json.loads((directory / MANIFEST_NAME).read_text())
    manifest["files"]["../a.csv"] = manifest["files"]["a.csv"]
    (directory / MANIFEST_NAME).write_text(json.dumps(manifest))
    shutil.copy(directory / "a.csv", directory.parent)
    write_outputs(directory, NEW_FILES)
    assert (directory.parent / "a.csv").exists()
