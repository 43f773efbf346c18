import pandas as pd
import pytest

from tests.support.gaze_files import FIXATION, TRIAL, format_problems, measure_files, write_report_file
from tests.support.reading_time_files import get_rows

ROWS = ["p 1 200 1 {0}", "p 1 210 2 {0}", "p 1 150 1 {1}"]


@pytest.mark.parametrize(
    ("column", "values", "periods"),
    [("IP_LABEL", ["text", "probe"], ["text", "probe"]), ("IP_START_TIME", ["900", "5000"], ["1", "2"])],
)
def test_measure_keeps_interest_periods_apart(tmp_path, column, values, periods):
    path = write_report_file(
        tmp_path / "f.txt", f"{TRIAL} {FIXATION} {column}", *(row.format(*values) for row in ROWS)
    )
    first, second = ([f"1:{period}", period] for period in periods)
    assert get_rows(measure_files(path), "screen period total_ms") == [
        [*first, 200],
        [*first, 210],
        [*second, 150],
    ]
    assert "kept apart" in format_problems(path)


def test_measure_keeps_periods_in_separate_reports_apart(tmp_path, cli):
    header = f"{TRIAL} {FIXATION} IP_LABEL item"
    paths = [
        write_report_file(tmp_path / f"{name}.txt", header, f"p 1 200 1 {name} 1")
        for name in ["text", "probe"]
    ]
    assert get_rows(measure_files(*paths), "screen period") == [["1", "text"], ["1:probe", "probe"]]
    arguments = "analyze-files", *paths, "--out", tmp_path / "out", "--model", "gaze_ms ~ 1 + (1 | item)"
    assert "--where period=text" in cli(*arguments, status=1).output


def test_measure_finds_the_column_that_separates_repeated_areas(tmp_path):
    rows = [row.format("text", "probe") for row in ROWS]
    path = write_report_file(tmp_path / "f.txt", f"{TRIAL} {FIXATION} part", *rows)
    areas = ["p 1 1 Ann text", "p 1 2 left text", "p 1 1 Who probe"]
    area_path = write_report_file(tmp_path / "a.txt", f"{TRIAL} IA_ID IA_LABEL part", *areas)
    assert get_rows(measure_files(path, areas=area_path), "text total_ms") == [
        ["Ann", 200],
        ["left", 210],
        ["Who", 150],
    ]
    assert set(measure_files(path, columns={"period": "part"})["screen"]) == {"1:text", "1:probe"}
    write_report_file(area_path, f"{TRIAL} IA_ID IA_LABEL other", *areas)
    assert "row 4: trial 1 has two different areas with IA_ID 1" in format_problems(path, areas=area_path)


def test_measure_matches_data_viewer_on_unedited_onestop_reports(data):
    fixation_path, area_path = (
        data / "onestop" / f"{name}.csv.gz" for name in ["fixations", "interest-areas"]
    )
    times = measure_files(fixation_path, areas=area_path).query("period == 'Paragraph'")
    expected = pd.read_csv(area_path, na_values=".").query("part == 'Paragraph'")
    expected = expected.assign(screen=expected["TRIAL_INDEX"].astype("str") + ":Paragraph")
    joined = times.merge(
        expected, left_on=["participant", "screen", "unit"], right_on=["participant_id", "screen", "IA_ID"]
    )
    assert len(joined) == len(expected) > 1000
    assert joined["total_ms"].notna().mean() > 0.95
    assert joined.dropna(subset="total_ms").eval("total_ms == IA_DWELL_TIME").all()


def test_measure_keeps_periods_that_only_the_areas_name(tmp_path):
    rows = ["participant screen start_ms duration_ms unit", "p 1 0 200 1", "p 1:2 900 150 1"]
    areas = write_report_file(tmp_path / "a.txt", "screen unit text period", "1 1 Ann 1", "1:2 1 Who 2")
    assert measure_files(write_report_file(tmp_path / "f.txt", *rows), areas=areas)["period"].tolist() == [
        "1",
        "2",
    ]
