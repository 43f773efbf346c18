import pandas as pd
import pytest

from tests.support.gaze_files import TRIAL, write_report_file
from tests.support.reading_time_files import get_rows
from yomiato import YomiatoWarning, read_results


def test_analyze_files_takes_the_measures_of_an_interest_area_report(tmp_path, cli):
    header = f"{TRIAL} IA_ID IA_LABEL IA_DWELL_TIME IA_FIRST_RUN_DWELL_TIME IA_SKIP IA_LEFT Item"
    rows = [
        "p 1 1 Ann 400 250 0 5 7",
        "p 1 2 ran 180 180 1 9 7",
        "p 1 3 on 0 . 1 9 7",
        "p 2 1 Lost 0 . 1 5 8",
    ]
    cli("analyze-files", write_report_file(tmp_path / "a.txt", header, *rows), "--out", tmp_path / "out")
    assert get_rows(pd.read_parquet(tmp_path / "out" / "eye.parquet"), "item total_ms gaze_ms skipped") == [
        ["7", 400, 250, False],
        ["7", 180, None, True],
        ["7", 0, None, True],
        ["8", None, None, None],
    ]


def test_read_results_keeps_the_periods_of_a_report_apart(tmp_path):
    rows = [f"{TRIAL} IP_LABEL IA_ID IA_LABEL IA_DWELL_TIME", "p 1 text 1 Ann 400", "p 1 probe 1 Who 200"]
    with pytest.warns(YomiatoWarning, match="kept apart"):
        times = read_results(write_report_file(tmp_path / "a.txt", *rows))
    assert get_rows(times, "screen item") == [["1:text", "Ann"], ["1:probe", "Who"]]
