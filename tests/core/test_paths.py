import pytest

from yomiato import YomiatoError
from yomiato.core.paths import expand_paths, find_sheet, reject_overwriting, require_empty_directory


def test_expand_paths_lists_directories_and_drops_repeats(tmp_path):
    for name in ["a.txt", "b.txt", "c.csv"]:
        (tmp_path / name).touch()
    paths = [tmp_path / "b.txt", tmp_path, tmp_path / ".." / tmp_path.name / "a.txt"]
    actual = expand_paths(paths, lambda directory: sorted(directory.glob("*.txt")))
    assert actual == [tmp_path / "b.txt", tmp_path / "a.txt"]


def test_find_sheet_ignores_case_and_rejects_two_matches(tmp_path):
    assert find_sheet(tmp_path, "items") is None
    (tmp_path / "Items.CSV").touch()
    assert find_sheet(tmp_path, "items") == tmp_path / "Items.CSV"
    (tmp_path / "items.xlsx").touch()
    with pytest.raises(YomiatoError, match=r"Items\.CSV and items\.xlsx are both here"):
        find_sheet(tmp_path, "items")


def test_reject_overwriting_compares_files_and_not_names(tmp_path):
    (tmp_path / "in.csv").touch()
    (tmp_path / "link.csv").hardlink_to(tmp_path / "in.csv")
    reject_overwriting([tmp_path / "out.csv", None], [tmp_path / "in.csv", None])
    with pytest.raises(YomiatoError, match="would be overwritten"):
        reject_overwriting([tmp_path / "link.csv"], [tmp_path / "in.csv"])


def test_require_empty_directory_rejects_files_and_contents(tmp_path):
    require_empty_directory(tmp_path)
    require_empty_directory(tmp_path / "new")
    (tmp_path / "file").touch()
    for path in [tmp_path, tmp_path / "file"]:
        with pytest.raises(YomiatoError, match="not an empty directory"):
            require_empty_directory(path)
