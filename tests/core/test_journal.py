import errno
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato.core.errors import YomiatoError
from yomiato.core.journal import Journal, iter_entries, open_journal


def append_steps(path, *numbers):
    with open_journal(path, sync=False) as journal:
        for number in numbers:
            journal.append("step", number=number, text="読み跡\u2028")


def read_step_numbers(path):
    return [entry["number"] for entry in iter_entries(path) if entry["event"] == "step"]


def test_journal_truncated_at_any_byte_keeps_complete_entries_and_bytes(tmp_path):
    append_steps(tmp_path / "complete", 1, 2, 3)
    contents, path = (tmp_path / "complete").read_bytes(), tmp_path / "cut"
    for size in range(len(contents) + 1):
        path.write_bytes(contents[:size])
        expected = [1, 2, 3][: contents[:size].count(b"}")]
        assert read_step_numbers(path) == expected
        append_steps(path, 4)
        assert read_step_numbers(path) == [*expected, 4]
        assert path.read_bytes().startswith(contents[:size])
        assert any(entry.get("version") == 1 for entry in iter_entries(path))


@given(st.lists(st.tuples(st.integers(0, 130), st.sampled_from([b"", b"\0" * 9])), max_size=6))
def test_repeated_crashes_lose_no_complete_entry(tmp_path_factory, crashes):
    path, expected = tmp_path_factory.mktemp("crashes") / "journal", []
    path.touch()
    for number, (size, zeros) in enumerate(crashes):
        before = path.read_bytes()
        append_steps(path, number)
        added = path.read_bytes()[len(before) :]
        is_complete = size >= len(added) - (not zeros)
        if not before.endswith(b"\n") and not size:
            zeros = b""  # A disk fills only the part that was being byte_count.
        path.write_bytes(before + added[:size] + zeros)
        if is_complete:
            expected.append(number)
    append_steps(path, 99)
    assert read_step_numbers(path) == [*expected, 99]
    assert any(entry.get("version") == 1 for entry in iter_entries(path))


def test_iter_entries_rejects_damage_before_the_last_line(tmp_path):
    append_steps(tmp_path / "j", 1, 2, 3)
    (tmp_path / "j").write_bytes((tmp_path / "j").read_bytes().replace(b'"number": 2', b"###"))
    with pytest.raises(YomiatoError, match="line 2: the journal is damaged"):
        read_step_numbers(tmp_path / "j")


def test_iter_entries_rejects_a_newer_version(tmp_path):
    (tmp_path / "j").write_text('{"event": "plan", "version": 2}\n')
    with pytest.raises(YomiatoError, match="newer yomiato"):
        read_step_numbers(tmp_path / "j")


def test_append_writes_the_complete_entry_before_fsync(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(read_step_numbers(tmp_path / "j")))
    with open_journal(tmp_path / "j") as journal:
        journal.append("step", number=1)
        journal.append("step", number=2)
    assert synced == [[1], [1, 2]]


def test_append_recovers_after_a_full_disk(tmp_path):
    class LimitedDisk:
        free_bytes = 100

        def write(self, data):
            if not self.free_bytes:
                raise OSError(errno.ENOSPC, "No space left on device")
            byte_count = file.write(data[: self.free_bytes])
            self.free_bytes -= byte_count
            return byte_count

    with (tmp_path / "j").open("ab", buffering=0) as file:
        journal = Journal(tmp_path / "j", disk := LimitedDisk(), sync=False)
        journal.append("step", number=1)
        with pytest.raises(YomiatoError, match=r"No space left.*Free some disk space"):
            journal.append("step", number=2)
        disk.free_bytes = 1000
        journal.append("step", number=3)
    assert read_step_numbers(tmp_path / "j") == [1, 3]


def test_open_journal_locks_until_the_writer_is_killed(tmp_path):
    code = "import sys, pathlib, yomiato.core.journal as j\nwith j.open_journal(pathlib.Path(sys.argv[1])): print(flush=True); input()"  # noqa: E501
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "j"], **pipes) as writer:
        writer.stdout.readline()
        with pytest.raises(YomiatoError, match="another run"):
            append_steps(tmp_path / "j", 1)
        writer.kill()
        writer.stdout.read()  # On Windows, the Python that a .venv starts outlives it for a moment.
    append_steps(tmp_path / "j", 2)
    assert read_step_numbers(tmp_path / "j") == [2]
