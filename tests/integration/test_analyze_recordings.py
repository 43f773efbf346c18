"""Other programs' gaze data, from files to a cleaned and edited report in one command."""

import json
import shutil

import pandas as pd
import pytest

from tests.support.recording_factory import write_lines
from tests.support.reference_measures import assert_same_measures, compute_reference_measures
from tests.support.study_factory import write_test_study
from tests.support.trial_factory import format_trial
from yomiato.analysis.fixations.manual_edits import EXCLUDED_IN_REVIEW, write_edits
from yomiato.analysis.foreign import read_gaze
from yomiato.analysis.pipeline import analyze
from yomiato.analysis.quality.exclusion_rules import BLINK, DISCARDED, TOO_LONG, TOO_SHORT, is_counted
from yomiato.recordings.eyelink.message_constants import SCREEN_END, SCREEN_ONSET
from yomiato.simulation.sessions import simulate_participants
from yomiato.stimuli.build import load_build
from yomiato.stimuli.units import get_area_table

KEYS = ["participant", "screen"]
EDIT_HEADER = "version,participant,screen,action,start_ms,x,y,line"
CLEANING = """
[cleaning]
merge_under_ms = 80
min_fixation_ms = 80
max_fixation_ms = 500
blinks = "first-pass"
max_data_loss = 0.15
"""
MODEL = """
[[models]]
name = "gaze by length"
table = "eye"
formula = "log(gaze_ms) ~ length + (1 | participant) + (1 | item)"
"""
TWO_LINES = ["RECTANGLE 1 0 0 100 50 ab", "RECTANGLE 2 100 0 200 50 c", "RECTANGLE 3 0 50 200 100 def"]


def read_result(directory, name):
    return pd.read_parquet(directory / f"{name}.parquet")


def test_analyze_files_takes_real_recordings_to_a_cleaned_and_edited_report(data, tmp_path, cli):
    shutil.copytree(data / "reading", tmp_path / "reading")
    paths = sorted(tmp_path.glob("reading/results/*/*.asc"))
    gaze = read_gaze(paths, start="SENTENCE", end="ENDSENTENCE")
    edited = gaze.fixations.query("participant == '002' and screen == '0' and duration_ms > 100").iloc[[1, 2]]
    edits = pd.concat(
        [
            edited.assign(action=["discard", "move"], line=None),
            pd.DataFrame({"participant": ["003"], "screen": "1", "action": "exclude"}),
        ]
    )
    write_edits(edits[EDIT_HEADER.split(",")[1:]], paths[0].parent / "edits" / "review.csv")
    settings_path = write_lines(tmp_path / "settings.toml", CLEANING + 'blink_regions = ["verb"]', MODEL)
    directory, period = tmp_path / "out", ["--start", "SENTENCE", "--end", "ENDSENTENCE"]

    output = cli("analyze-files", *paths, *period, "--settings", settings_path, "--out", directory).output

    assert output.count("Warning") == 1 and "cleaning.blink_regions: not applied" in output
    fixations, times, screens = (read_result(directory, name) for name in ["eye-fixations", "eye", "screens"])
    assert len(fixations) == len(gaze.fixations) and fixations["line_confidence"].notna().all()
    assert {DISCARDED, TOO_SHORT, TOO_LONG} <= set(fixations["excluded"])
    assert fixations.loc[fixations["edited"], "start_ms"].tolist() == edited["start_ms"].tolist()
    assert fixations.loc[fixations["edited"], "unit"].isna().tolist() == [False, True]
    reasons = screens.set_index(KEYS)["excluded"]
    assert reasons["003", "1"] == EXCLUDED_IN_REVIEW
    assert (screens["excluded"] == "too much data lost").equals(screens["data_loss"] > 0.15)

    areas = gaze.areas["areas"]
    counted = fixations[is_counted(fixations)].drop(columns="unit")
    line_y = areas.assign(y=(areas["top"] + areas["bottom"]) / 2).groupby([*KEYS, "line"])["y"].median()
    counted = counted.drop(columns="y").join(line_y, on=[*KEYS, "line"]).fillna({"y": -100})
    intact = screens.loc[screens["lost_ms"] == 0, KEYS]
    assert len(intact) > 35
    assert_same_measures(times.merge(intact), compute_reference_measures(counted, areas).merge(intact))
    assert {BLINK, TOO_LONG, EXCLUDED_IN_REVIEW} <= set(times["excluded"])
    is_used = times["excluded"].isna()
    assert times["total_z"].notna().equals(is_used & (times["total_ms"] > 0))
    assert set(read_result(directory, "models")["n_rows"]) == {times.loc[is_used, "gaze_ms"].count()}
    assert read_result(directory, "quality")["validation_mean_deg"].notna().tolist() == [True] * 3
    page = (directory / "report.html").read_text(encoding="utf-8")
    for expected in [
        "gaze by length",
        TOO_SHORT,
        EXCLUDED_IN_REVIEW,
        "Fixations under 80 ms",
        "blink_regions",
    ]:
        assert expected in page
    assert str(tmp_path) not in page
    provenance = json.loads((directory / "provenance.json").read_text(encoding="utf-8"))
    assert provenance["sources"][-1]["file"] == "review.csv"


@pytest.mark.filterwarnings("ignore:.*has no residuals")
def test_analyze_files_matches_analyze_on_the_recordings_of_a_study(tmp_path, cli):
    # Merging is off, because its distance comes from the grid in a study and is estimated otherwise.
    study = write_test_study(
        tmp_path / "study", settings=CLEANING.replace("merge_under_ms = 80", "").replace("500", "300")
    )
    simulate_participants(study, 2)
    analyze(study)
    expected = read_result(study.results_directory, "eye-bunsetsu")
    screens = read_result(study.results_directory, "screens")
    gaze = read_gaze([study.data_directory])
    # A recording names its trials by TRIALID, in the order in which the screens were read.
    names = screens[KEYS].assign(trial_id=gaze.screens["screen"])
    areas = names.merge(get_area_table(load_build(study, screens["build"][0]), "bunsetsu"))
    areas.assign(screen=areas.pop("trial_id")).to_csv(tmp_path / "areas.csv", index=False)
    options = ["--areas", tmp_path / "areas.csv", "--settings", study.directory / "study.toml"]
    period = ["--start", SCREEN_ONSET, "--end", SCREEN_END]

    cli("analyze-files", study.data_directory, *options, *period, "--out", tmp_path / "out")

    actual = read_result(tmp_path / "out", "eye").rename(columns={"screen": "trial_id"})
    actual = expected[[*KEYS, "unit"]].merge(names.merge(actual, on=["participant", "trial_id"]), "left")
    columns = ["text", "first_pass_ms", "total_ms", "go_past_ms", "skipped", "excluded", "total_z"]
    assert expected["excluded"].notna().any()
    pd.testing.assert_frame_equal(actual[columns], expected[columns])


def test_measure_applies_edits_only_when_asked(tmp_path, cli):
    path = write_lines(tmp_path / "a.asc", format_trial(1000, 1, 50, 150, 150, areas=TWO_LINES))
    write_lines(
        tmp_path / "edits" / "review.csv", EDIT_HEADER, "1,a,1,move,1100,150,10,2", "1,b,1,exclude,,,,"
    )
    settings_path = write_lines(tmp_path / "settings.toml", "analysis.assign_lines = false")
    output_path = tmp_path / "times.csv"

    cli("measure", path, "--out", output_path)
    assert pd.read_csv(output_path)["total_ms"].tolist() == [100, 200, 0]
    assert not (tmp_path / "times-results").exists()

    output = cli("measure", path, "--settings", settings_path, "--out", output_path).output
    times = pd.read_csv(output_path)
    assert times["total_ms"].tolist() == [100, 100, 100]
    assert {"excluded", "total_z"} <= set(times) and "review.csv" not in output
    assert (tmp_path / "times-results" / "report.html").is_file()
    arguments = "measure", path, "--settings", settings_path, "--assign-lines", "--out", output_path
    assert "contradicts" in cli(*arguments, status=2).output


def test_analyze_files_warns_of_edits_saved_beside_other_inputs(tmp_path, cli):
    paths = [write_lines(tmp_path / name / f"{name}.asc", format_trial(1000, 1, 50, 150)) for name in "ab"]
    edits_path = write_lines(tmp_path / "edits" / "review.csv", EDIT_HEADER, "1,b,1,exclude,,,,")
    arguments = "analyze-files", *paths, "--out", tmp_path / "out"
    assert "Give this file with --edits" in cli(*arguments).output
    assert "review.csv" not in cli(*arguments, "--edits", edits_path).output
    assert read_result(tmp_path / "out", "screens")["excluded"].notna().tolist() == [False, True]


def test_analyze_files_takes_the_design_and_accuracy_from_trial_variables(tmp_path, cli):
    for participant, answers in {"a": [1, 1, 0], "b": [0, 0, 1]}.items():
        trials = [
            format_trial(
                1000 * number,
                number,
                50,
                150,
                messages=[(920, f"!V TRIAL_VAR sentence s{number}"), (921, f"!V TRIAL_VAR ACC {answer}")],
            )
            for number, answer in enumerate(answers, 1)
        ]
        write_lines(tmp_path / "data" / f"{participant}.asc", *trials)
    settings_path = write_lines(
        tmp_path / "s.toml", "[cleaning]\nmin_accuracy = 0.5\nexclude_wrong_answers = true"
    )
    columns = ["--column", "item=sentence", "--column", "correct=ACC"]
    cli("analyze-files", tmp_path / "data", *columns, "--settings", settings_path, "--out", tmp_path / "out")
    screens = read_result(tmp_path / "out", "screens")
    assert screens["item"].tolist() == ["s1", "s2", "s3"] * 2
    assert screens["excluded"].fillna("").tolist() == ["", "", "wrong answer", *["low question accuracy"] * 3]
    assert read_result(tmp_path / "out", "questions")["excluded"].notna().tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    "setting",
    [
        "cleaning.merge_under_ms = 80",
        'cleaning.blinks = "any"',
        "cleaning.max_data_loss = 0.1",
        "cleaning.max_validation_mean_deg = 1",
        "cleaning.min_accuracy = 0.8",
        "cleaning.max_reading_ms = 900",
        'analysis.frequency = "wordfreq"',
        "analysis.assign_lines = true",
    ],
)
def test_analyze_files_reports_each_setting_that_a_fixation_table_cannot_support(tmp_path, cli, setting):
    rows = ["participant,screen,start_ms,duration_ms,unit,text", "p,1,0,50,1,a", "p,1,100,200,2,bc"]
    path = write_lines(tmp_path / "fixations.csv", *rows)
    settings_path = write_lines(tmp_path / "settings.toml", "cleaning.min_fixation_ms = 60", setting)
    output = cli("analyze-files", path, "--settings", settings_path, "--out", tmp_path / "out").output
    assert f"{setting.split()[0]}: not applied" in output
    assert read_result(tmp_path / "out", "eye")["total_ms"].tolist() == [0, 200]


def test_analyze_files_reads_data_viewer_reports(data, tmp_path, cli):
    fixation_path, area_path = (
        data / f"dataviewer/{name}-report.txt" for name in ["fixation", "interest-area"]
    )
    settings_path = write_lines(tmp_path / "settings.toml", "analysis.assign_lines = false")
    cli("measure", fixation_path, "--areas", area_path, "--out", tmp_path / "times.parquet")
    cli("analyze-files", fixation_path, "--areas", area_path, "--settings", settings_path, "--out", tmp_path)
    actual, expected = (read_result(tmp_path, name) for name in ["eye", "times"])
    is_used = actual["excluded"].isna()
    assert is_used.mean() > 0.95
    assert actual.loc[is_used, "total_ms"].equals(expected.loc[is_used, "total_ms"])


def test_analyze_files_writes_nothing_if_no_trial_can_be_read(tmp_path, cli):
    path = write_lines(tmp_path / "a.asc", format_trial(1000, 1, 50, areas=[]))
    output = cli("analyze-files", path, "--no-cache", "--out", tmp_path / "out", status=1).output
    assert "all its trials have no areas" in output and not (tmp_path / "out").exists()
