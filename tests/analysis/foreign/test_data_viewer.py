import pytest

from tests.support.gaze_files import FIXATION, TRIAL, format_problems, measure_files, write_report_file
from tests.support.reading_time_files import get_rows
from tests.support.recording_factory import write_lines

AREAS = ["screen,unit,text,left,top,right,bottom", "s,1,a,0,0,100,50", "s,2,b,100,0,200,50"]


def test_measure_takes_trial_variables_from_both_reports(tmp_path):
    header = f"{TRIAL} {FIXATION} trial_index Item_ID pupil"
    fixations = write_report_file(
        tmp_path / "f.txt", header, "p 1 200 1 0 7 90", "p 1 210 1 0 7 95", "p 2 220 1 1 4 90"
    )
    areas = write_report_file(
        tmp_path / "a.txt",
        f"{TRIAL} IA_ID IA_LABEL trial_index cond",
        "p 1 1 x 0 b",
        "p 2 1 y 1 .",
        "p 3 1 z 2 a",
    )
    times = measure_files(fixations, areas=areas)
    assert get_rows(times, "screen trial_index item condition total_ms") == [
        ["1", "0", "7", "b", 410],
        ["2", "1", "4", None, 220],
        ["3", "2", "z", "a", None],
    ]
    assert "pupil" not in times


@pytest.mark.parametrize(
    ("times", "expected"), [(["10 209", "240 452"], [200, 213]), (["10 208", "240 450"], [200, 212])]
)
def test_measure_computes_durations_with_the_sample_interval(tmp_path, times, expected):
    header = f"{TRIAL} CURRENT_FIX_INTEREST_AREA_ID CURRENT_FIX_START CURRENT_FIX_END"
    path = write_report_file(tmp_path / "f.txt", header, f"p 1 1 {times[0]}", f"p 1 2 {times[1]}")
    assert measure_files(path)["total_ms"].tolist() == expected


def test_measure_converts_area_indexes_to_ids(tmp_path):
    header = "DATA_FILE\tTRIAL_LABEL\tCURRENT_FIX_DURATION\tCURRENT_FIX_INTEREST_AREA_INDEX"
    path = write_lines(tmp_path / "f.txt", header, "p.edf\tTrial: 1\t200\t2", "p.edf\tTrial: 1\t90\t.")
    areas = write_report_file(tmp_path / "a.txt", "TRIAL_INDEX IA_ID", "1 2", "1 5")
    assert get_rows(measure_files(path, areas=areas), "unit total_ms") == [[2, 0], [5, 200]]


@pytest.mark.parametrize("name", ["name", "eventType", "Eye movement type"])
def test_measure_passes_over_saccades_and_blinks(tmp_path, name):
    rows = ["Fixation,0,200,50,9", "Ｓａｃｃａｄｅ,200,20,,", "Blink,220,90,,", "Fixation,310,150,70,9"]
    path = write_lines(
        tmp_path / "e.csv", f"who,screen,{name},onset,length,x,y", *(f"p,s,{row}" for row in rows)
    )
    options = {"areas": write_lines(tmp_path / "a.csv", *AREAS)}
    options["columns"] = {"participant": "who", "start_ms": "onset", "duration_ms": "length"}
    assert measure_files(path, **options)["gaze_ms"][0] == 350
    assert "2 rows are not fixations (saccade, blink)" in format_problems(path, **options)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["participant screen start_ms duration_ms unit", "p 1 1.0 0.21 1"], '"0.21" is not milliseconds'),
        (
            ["participant screen start_ms duration_ms unit", "p 1 700 90 1", "p 1 1.050 90 1"],
            "may hold thousands",
        ),
        (
            [f"{TRIAL} {FIXATION}", "s01 1 200 1", "S1 2 200 1"],
            'row 3, column participant: "s01" and "S1" look like',
        ),
        ([f"{TRIAL} {FIXATION} DATA_FILE", "p 1 200 1 a.edf", "p 1 200 1 b.edf"], "participant=DATA_FILE"),
        ([f"{TRIAL} {FIXATION} item", "p 1 200 1 3", "p 1 200 1 4"], "row 3, column item"),
        ([f"{TRIAL} CURRENT_FIX_X CURRENT_FIX_Y", "p 1 5 5"], 'no column "CURRENT_FIX_DURATION"'),
        (
            [f"{TRIAL} CURRENT_FIX_START CURRENT_FIX_END", "p 1 5 90"],
            "no column CURRENT_FIX_INTEREST_AREA_ID",
        ),
    ],
)
def test_read_gaze_names_the_cause_of_an_invalid_table(tmp_path, rows, message):
    assert message in format_problems(write_report_file(tmp_path / "f.txt", *rows))
