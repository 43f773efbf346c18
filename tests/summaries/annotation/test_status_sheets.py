import pandas as pd
import pytest

from yomiato.core.errors import YomiatoError
from yomiato.summaries import read_status


@pytest.mark.parametrize(
    ("rows", "message"),
    [("1,0,4,new\n1,2,6,new", "overlaps"), ("1,4,4,new", "after start"), ("1,0,4,", "no row has a tag")],
)
def test_read_status_rejects_invalid_rows(tmp_path, rows, message):
    (path := tmp_path / "a.csv").write_text(f"item,start,end,tag\n{rows}")
    with pytest.raises(YomiatoError, match=message):
        read_status([path])


def test_status_sheet_offsets_are_equal_for_study_and_table(cli, tmp_path):
    (tmp_path / "items.csv").write_text(
        "item,title,text\n1,図書館, {np:市の職員が}増える。\n", encoding="utf-8"
    )
    sheet_paths = [tmp_path / "outside.csv", tmp_path / "inside.csv"]
    cli("summaries", "status", "sheet", tmp_path / "items.csv", "--unit=region", "--out", sheet_paths[0])
    (tmp_path / "study.toml").write_text("")
    cli("summaries", "status", "sheet", tmp_path, "--unit=region", "--out", sheet_paths[1])
    for path in sheet_paths:
        assert pd.read_csv(path)[["start", "end", "phrase"]].to_numpy().tolist() == [[0, 5, "市の職員が"]]
