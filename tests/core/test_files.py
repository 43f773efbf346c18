import gzip
import tracemalloc
from pathlib import Path

import pytest

from yomiato.core import files
from yomiato.core.errors import YomiatoError


@pytest.fixture
def rename_errors(monkeypatch):
    """Renaming fails, as it does on Windows while another program has the file open, once for each item here."""
    errors, replace = [], Path.replace

    def replace_or_raise(source, target):
        if errors:
            raise errors.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_or_raise)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    return errors


def test_write_text_retries_while_the_file_is_locked(tmp_path, rename_errors):
    rename_errors += [PermissionError(13, "Access is denied")] * 3
    files.write_text(tmp_path / "a.txt", "new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_write_text_keeps_the_old_file_if_it_stays_locked(tmp_path, rename_errors):
    files.write_text(tmp_path / "a.txt", "old")
    rename_errors += [PermissionError(13, "Access is denied")] * 99
    with pytest.raises(YomiatoError, match=r"a\.txt: cannot be written.*Excel"):
        files.write_text(tmp_path / "a.txt", "new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_create_temporary_directory_has_default_permissions_and_is_deleted_on_error(tmp_path):
    (reference := tmp_path / "reference").mkdir()
    with pytest.raises(KeyError), files.create_temporary_directory(tmp_path) as directory:
        assert directory.stat().st_mode == reference.stat().st_mode
        (directory / "half").touch()
        raise KeyError
    assert list(tmp_path.iterdir()) == [reference]


def test_read_text_allocates_little_for_a_small_file(tmp_path):
    files.write_text(tmp_path / "a.txt", "読み跡")
    files.decode_text(b"")
    tracemalloc.start()
    text = files.read_text(tmp_path / "a.txt")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert text == "読み跡" and peak_bytes < 10_000_000


@pytest.mark.parametrize(("name", "compress"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_read_text_limits_the_decompressed_size(tmp_path, name, compress):
    (tmp_path / name).write_bytes(compress(b"a" * 1000))
    assert files.read_text(tmp_path / name, 1000) == "a" * 1000
    with pytest.raises(YomiatoError, match="larger than the limit"):
        files.read_text(tmp_path / name, 999)


def test_read_text_rejects_an_excessive_expansion_ratio(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 1000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a" * 1_000_000))
    with pytest.raises(YomiatoError, match="200 times its size"):
        files.read_text(tmp_path / "a.gz")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "She couldn’t"),
        ("cp1252", "Bäcker"),
        ("cp932", "議員"),
        ("cp932", "①髙橋"),
        ("euc-jp", "港の朝市"),
        ("gbk", "记者"),
        ("big5", "記者"),
        ("utf-8", "読み跡"),
        ("utf-8-sig", "読み跡"),
        ("utf-16", "読み跡"),
    ],
)
@pytest.mark.parametrize("ascii_row_count", [0, 50_000])
def test_read_text_decodes_short_text_after_any_amount_of_ascii(tmp_path, encoding, text, ascii_row_count):
    expected = "item,text\n" + "1,abc def\n" * ascii_row_count + f"2,{text}\n"
    (tmp_path / "a.csv").write_bytes(expected.encode(encoding))
    assert files.read_text(tmp_path / "a.csv") == expected
