import pandas as pd

from tests.support.recording_factory import make_reading_recording
from yomiato import read_recording
from yomiato.recordings.write import write_recording


def test_convert_continues_after_unreadable_file(cli, tmp_path):
    for name in ["一/p1.edf", "一/p1.asc", "一/p2.asc"]:
        write_recording(make_reading_recording(), tmp_path / name)
    (tmp_path / "一/p0.edf").touch()
    result = cli("convert", tmp_path / "一", "--out", tmp_path / "out", "--format", "parquet", status=1)
    assert "p0.edf: the file is empty" in result.output
    assert "2 recordings" in result.output
    for name, rows in read_recording(tmp_path / "一/p1.edf", samples=True).get_tables().items():
        assert pd.read_parquet(tmp_path / f"out/p1-{name}.parquet").equals(rows)


def test_convert_rejects_duplicate_stem_and_overwritten_input(cli, tmp_path):
    paths = [tmp_path / "a/p1.asc", tmp_path / "b/P1.asc"]
    for path in paths:
        write_recording(make_reading_recording(), path)
    assert "same name" in cli("convert", *paths, "--out", tmp_path, "--no-samples", status=1).output
    assert pd.read_csv(tmp_path / "p1-messages.csv")["text"][1] == "12 人の　読者"
    assert not (tmp_path / "p1-samples.csv").exists()
    assert (
        "would be overwritten"
        in cli("convert", paths[0], tmp_path / "p1-blinks.csv", "--out", tmp_path, status=1).output
    )
