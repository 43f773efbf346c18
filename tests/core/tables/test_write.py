import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from yomiato import YomiatoError
from yomiato.core.tables import write_parts, write_table


def test_write_table_escapes_formulas(tmp_path):
    frame = pd.DataFrame({"=h": ["=1+1", "+a", "-a", "@a", "＝a"], "n": -1.5, "f": True, "m": np.nan})
    write_table(frame, tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8").splitlines()))
    assert rows[0][0].startswith("\ufeff")
    assert rows[1:] == [[f"'{text}", "-1.5", "TRUE", ""] for text in frame["=h"]]
    write_table(frame, tmp_path / "t.xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]} == {"s"}


def test_write_parts_skips_empty_parts_and_chunks(tmp_path):
    rows = pd.DataFrame({"a": ["x"]})
    write_parts([rows[:0], pd.concat([rows[:0], rows]), rows[:0]], [tmp_path / "t.csv"])
    assert (tmp_path / "t.csv").read_text(encoding="utf-8-sig") == '"a"\n"x"\n'


def test_write_parts_keeps_the_old_file_on_error(tmp_path):
    def iter_parts():
        yield pd.DataFrame({"a": [2]})
        raise YomiatoError("stop")

    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(YomiatoError, match="stop"):
        write_parts(iter_parts(), [tmp_path / "t.csv"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
