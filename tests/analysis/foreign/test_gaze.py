"""Tests of `read_gaze` and `measure_gaze`, mostly through `yomiato measure`."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.support.recording_factory import write_lines
from tests.support.reference_measures import assert_same_measures, compute_reference_measures
from tests.support.trial_factory import WORDS, format_trial
from yomiato.analysis.fixations.track_loss import mark_track_loss
from yomiato.analysis.foreign import measure_gaze, read_gaze


@pytest.fixture
def run_measure(cli, tmp_path):
    def run_command(*arguments, status=0):
        output_path = tmp_path / "times.csv"
        output_path.unlink(missing_ok=True)
        output = cli("measure", *arguments, "--out", output_path, status=status).output
        return pd.read_csv(
            output_path, dtype={"participant": str, "screen": str}
        ) if output_path.exists() else None, output

    return run_command


def test_measure_uses_whole_trials_and_adds_their_variables(run_measure, tmp_path):
    variables = [(920, "!V TRIAL_VAR condition 主語"), (921, "!V TRIAL_VAR text all")]
    path = write_lines(
        tmp_path / "007.asc",
        format_trial(1000, "s1", 50, 250, 150, messages=variables),
        format_trial(2000, "s2"),
    )
    times, _ = run_measure(path)
    assert times["participant"].unique().tolist() == ["007"]
    assert times["skipped"][:3].tolist() == [False, True, False]
    assert times.loc[0, ["text", "eye", "condition", "text_variable"]].tolist() == [
        "猫が",
        "right",
        "主語",
        "all",
    ]
    assert times["total_ms"][3:].isna().tolist() == [True] * 3


def test_measure_gives_missing_values_for_a_recording_without_gaze(run_measure, tmp_path):
    times, _ = run_measure(write_lines(tmp_path / "a.asc", format_trial(1000, 1)), "--assign-lines")
    assert times["total_ms"].isna().tolist() == [True] * 3


def test_measure_uses_the_period_between_two_messages(run_measure, tmp_path):
    messages = [(10, "NOT ON"), (20, "OFF"), (120, "-10 ON"), (250, "OFF 7")]
    path = write_lines(
        tmp_path / "a.asc",
        format_trial(1000, 1, 50, 150, 250, 50, messages=messages),
        format_trial(2000, 2, 50),
    )
    times, output = run_measure(path, "--start", "ON", "--end", "OFF")
    assert times["total_ms"].tolist() == [0, 70, 100]
    assert "lack the messages ON and OFF, and are left out: 2." in output
    assert "Check their spelling" in run_measure(path, "--start", "on", status=1)[1]


def test_measure_keeps_repeated_trials_apart(run_measure, tmp_path):
    times, output = run_measure(
        write_lines(tmp_path / "a.asc", format_trial(1000, 3, 50), format_trial(2000, 3, 150))
    )
    assert times.query("total_ms > 0")[["screen", "unit"]].to_numpy().tolist() == [["3", 1], ["3#2", 2]]
    assert "3#2" in output


def test_measure_keeps_a_later_set_of_areas_apart(run_measure, tmp_path):
    question = [(300, "!V IAREA RECTANGLE 1 0 0 300 50 質問")]
    times, output = run_measure(
        write_lines(tmp_path / "a.asc", format_trial(1000, 1, 50, 150, 250, 50, messages=question))
    )
    assert times[["screen", "period", "total_ms"]].to_numpy().tolist() == [
        *[["1", 1, 100]] * 3,
        ["1:set2", 2, 100],
    ]
    assert "change their areas" in output


def test_measure_handles_ellipses_with_rectangles(run_measure, tmp_path):
    ellipse = format_trial(2000, 2, 2, 50, areas=["ELLIPSE 1 0 0 100 50 顔"])
    times, _ = run_measure(
        write_lines(tmp_path / "a.asc", format_trial(1000, 1, 50), ellipse), "--assign-lines"
    )
    assert times.query("unit == 1")["total_ms"].tolist() == [100, 100]


def test_measure_reports_invalid_files_and_uses_the_others(run_measure, tmp_path):
    good = write_lines(tmp_path / "good.asc", format_trial(1000, 1, 50), format_trial(2000, 2, 50, areas=[]))
    missing = write_lines(
        tmp_path / "b.asc", format_trial(1000, 1, 50, areas=["FILE aoi/1.ias"]), format_trial(2000, 2, 50)
    )
    bare = write_lines(tmp_path / "bare.asc", format_trial(1000, 1, 50, areas=[]))
    times, output = run_measure(
        write_lines(tmp_path / "empty.asc"), missing, bare, tmp_path / "none.edf", good, status=1
    )
    assert times[["participant", "screen"]].drop_duplicates().to_numpy().tolist() == [
        ["b", "2"],
        ["good", "1"],
    ]
    for expected in [
        "empty.asc: the file is empty",
        r"b.asc, trial 1: .*1\.ias, which is missing",
        "bare.asc: all its trials have no areas",
        "none.edf: cannot be read",
        "good.asc: these trials have no areas, and are left out: 2",
    ]:
        assert re.search(expected, output)


def test_measure_marks_simulated_readers_and_never_pools_them(run_measure, tmp_path):
    simulated = write_lines(tmp_path / "s.asc", "** SIMULATED BY yomiato", format_trial(1000, 1, 50))
    assert run_measure(simulated)[0]["simulated"].all()
    times, output = run_measure(
        simulated, write_lines(tmp_path / "r.asc", format_trial(1000, 1, 50)), status=1
    )
    assert times is None
    assert "s is a simulated reader" in output


def test_measure_rejects_a_trial_that_is_in_two_tables(run_measure, tmp_path):
    header = "participant,screen,start_ms,duration_ms,unit"
    paths = [
        write_lines(tmp_path / directory / "f.csv", header, f"{directory[0]},1,0,9,1")
        for directory in ["a", "b", "b2"]
    ]
    times, output = run_measure(*paths, status=1)
    assert times["participant"].tolist() == ["a", "b"]
    assert "participant b, screen 1 is also in" in output


def test_measure_rereads_area_files_despite_the_cache(run_measure, tmp_path):
    path = write_lines(tmp_path / "a.asc", format_trial(1000, 1, 50, areas=["FILE 1.ias"]))
    for label in ["前", "後"]:
        write_lines(tmp_path / "1.ias", f"RECTANGLE 1 0 0 100 50 {label}")
        assert run_measure(path)[0]["text"].tolist() == [label]
    assert list(tmp_path.glob(".yomiato-cache/**/*.arrow"))


AREAS = ["screen,unit,text,left,top,right,bottom", "1,1,a,0,0,100,50", "1,2,b,100,0,200,50"]


def test_measure_replaces_named_areas_with_the_areas_option(run_measure, tmp_path):
    path = write_lines(tmp_path / "a.asc", format_trial(1000, 1, 150, areas=["FILE none.ias"]))
    assert run_measure(path, "--areas", write_lines(tmp_path / "areas.csv", *AREAS))[0][
        "total_ms"
    ].tolist() == [
        0,
        100,
    ]
    assert run_measure(path, "--areas", write_lines(tmp_path / "all.ias", *WORDS))[0][
        "total_ms"
    ].tolist() == [
        0,
        100,
        0,
    ]


def test_measure_sorts_a_table_and_drops_duplicates(run_measure, tmp_path):
    rows = ["Participant;Screen;start_ms;duration_ms;X;Y", "01;1;500;80;50;9", *["01;1;0;200;150,5;9"] * 2]
    times, output = run_measure(
        write_lines(tmp_path / "f.csv", *rows), "--areas", write_lines(tmp_path / "areas.csv", *AREAS)
    )
    assert times[["participant", "total_ms", "skipped"]].to_numpy().tolist() == [
        ["01", 80, True],
        ["01", 200, False],
    ]
    assert output.count("repeat another row") == 1


def test_measure_treats_fixations_without_y_as_lost_data(run_measure, tmp_path):
    path = write_lines(tmp_path / "f.csv", "participant,screen,start_ms,duration_ms,x,y", "1,1,0,200,50,")
    times, _ = run_measure(path, "--areas", write_lines(tmp_path / "areas.csv", *AREAS))
    assert times["skipped"].isna().tolist() == [True, True]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (["participant,screen,start_ms,duration_ms,x", "1,1,0,9,5"], "f.csv: no column y"),
        (["participant,screen,start_ms,duration_ms,unit", "1,1,0,x,1"], "f.csv, row 2, column duration_ms"),
        (["participant,screen,start_ms,duration_ms,unit", "1,1,0,9,7"], "f.csv, row 2: unit 7"),
        (
            ["participant,screen,start_ms,duration_ms,unit", "1,1,0,9,1", "1,1,0,9,2"],
            "f.csv, participant 1, trial 1: rows 2 and 3",
        ),
        (
            ["participant,screen,start_ms,duration_ms,unit", "1,5,0,9,1"],
            "f.csv: all its trials have no areas",
        ),
        (["participant,screen,start_ms,duration_ms,unit"], "f.csv: .* no rows"),
        (
            ["TRIAL_INDEX\tCURRENT_FIX_DURATION\tCURRENT_FIX_X", "1\t9\t5"],
            "RECORDING_SESSION_LABEL, CURRENT_FIX_Y",
        ),
    ],
)
def test_measure_locates_errors_in_a_table(run_measure, tmp_path, rows, reason):
    _, output = run_measure(
        write_lines(tmp_path / "f.csv", *rows),
        "--areas",
        write_lines(tmp_path / "areas.csv", *AREAS),
        status=1,
    )
    assert re.search(reason, output)


def test_measure_never_overwrites_an_input(cli, tmp_path):
    path = write_lines(tmp_path / "f.csv", "participant,screen,start_ms,duration_ms,unit", "1,1,0,9,1")
    assert "would be overwritten" in cli("measure", path, "--out", path, status=1).output


def test_measure_reads_a_utf16_report_with_colliding_variable_names(run_measure, tmp_path):
    header = "RECORDING_SESSION_LABEL TRIAL_INDEX CURRENT_FIX_DURATION CURRENT_FIX_INTEREST_AREA_ID unit line"
    rows = [header, "p 1 100 2 x x", "p 1 50 . x x", "p 1 70 2 x x", "p 2 . . x x"]
    (tmp_path / "report.xls").write_text("\n".join(rows).replace(" ", "\t"), "utf-16")
    times, output = run_measure(tmp_path / "report.xls")
    assert times[["unit", "first_pass_ms", "total_ms"]].to_numpy().tolist() == [[2, 100, 170]]
    assert "skipping is understated" in output


def test_measure_matches_the_reference_on_real_recordings(run_measure, data):
    paths = sorted(data.glob("reading/results/*/*.asc"))
    fixations, areas = [], []
    for path in paths:
        for text in path.read_text().split("TRIALID ")[1:]:
            key = {"participant": path.stem, "screen": text.split()[0]}
            for line in (path.parent / re.search(r"IAREA FILE (\S+)", text)[1]).read_text().splitlines():
                box = zip(
                    ["unit", "left", "top", "right", "bottom"], map(int, line.split("\t")[1:6]), strict=True
                )
                areas.append(key | dict(box))
            for values in re.findall(r"EFIX R +(\S+)\s+\S+\s+(\S+)\s+(\S+)\s+(\S+)", text):
                fixations.append(
                    key | dict(zip(["start_ms", "duration_ms", "x", "y"], map(float, values), strict=True))
                )
    times, _ = run_measure(*paths)
    assert len(times) == 624
    expected = compute_reference_measures(pd.DataFrame(fixations), pd.DataFrame(areas))
    intact = mark_track_loss(read_gaze(paths)).tracking.query("lost_ms == 0")[["participant", "screen"]]
    assert len(intact) > 35
    assert_same_measures(times.merge(intact), expected.merge(intact))


def test_measure_gaze_matches_data_viewer_except_for_documented_differences(data):
    fixation_report, area_report = (
        data / f"dataviewer/{name}-report.txt" for name in ["fixation", "interest-area"]
    )
    times = measure_gaze(read_gaze([fixation_report], areas=area_report)).astype({"screen": int})
    expected = pd.read_csv(area_report, sep="\t", na_values=".")
    joined = times.merge(expected, left_on=["screen", "unit"], right_on=["TRIAL_INDEX", "IA_ID"])
    assert len(joined) == len(expected) == 7085

    fixations = pd.read_csv(fixation_report, sep="\t")
    fixated_units = fixations["CURRENT_FIX_INTEREST_AREAS"].str.findall(r"\d+")
    second_areas = {
        (trial, int(unit))
        for trial, units in zip(fixations["TRIAL_INDEX"], fixated_units, strict=True)
        for unit in units[1:]
    }
    is_counted_twice = np.array(
        [key in second_areas for key in zip(joined["screen"], joined["unit"], strict=True)]
    )
    has_no_gaze = ~joined["screen"].isin(fixations["TRIAL_INDEX"]).to_numpy()
    assert (is_counted_twice.sum(), has_no_gaze.sum()) == (56, 16)
    for measure, column, is_different in [
        ("total_ms", "IA_DWELL_TIME", is_counted_twice | has_no_gaze),
        ("fixation_count", "IA_FIXATION_COUNT", is_counted_twice | has_no_gaze),
        ("initial_fixation_ms", "IA_FIRST_FIXATION_DURATION", is_counted_twice),
        ("first_pass_ms", "IA_FIRST_RUN_DWELL_TIME", is_counted_twice),
        ("skipped", "IA_SKIP", has_no_gaze),
    ]:
        assert (
            ~np.isclose(joined[measure].astype(float), joined[column], equal_nan=True) == is_different
        ).all(), measure
