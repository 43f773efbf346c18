"""Tests of the cleaning rules on a simulated study."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from tests.support.reading_data_factory import compute_result_tables, load_reading_data
from tests.support.reference_measures import assert_same_measures, compute_reference_measures
from tests.support.study_factory import write_test_study
from yomiato.analysis.foreign import read_gaze
from yomiato.analysis.foreign.trial_variables import add_trial_design
from yomiato.analysis.measures import eye_movements
from yomiato.analysis.pipeline import analyze, run_stages
from yomiato.analysis.quality import exclusion_rules
from yomiato.experiments.design.validation import prepare_build
from yomiato.simulation.sessions import simulate_participants
from yomiato.stimuli.units import get_area_table
from yomiato.study.settings.cleaning import CleaningSettings
from yomiato.study.settings.study import StudySettings

pytestmark = pytest.mark.filterwarnings("ignore:.*has no residuals")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = write_test_study(tmp_path_factory.mktemp("study"), settings="[simulation]\nartefacts = false")
    simulate_participants(study, 10, ["eye"], suffix=".edf")
    simulate_participants(study, 6, ["self-paced"])
    return study


def run_analysis(study, **settings):
    study_settings = study.settings.model_copy(update={"cleaning": CleaningSettings(**settings)})
    problems = analyze(dataclasses.replace(study, settings=study_settings)).problems
    return {path.stem: pd.read_parquet(path) for path in study.results_directory.glob("*.parquet")} | {
        "problems": problems
    }


@pytest.fixture(scope="module")
def uncleaned(study):
    return run_analysis(study)


def test_analyze_excludes_nothing_from_clean_data(uncleaned):
    assert uncleaned["cleaning"].groupby("reason")["removed"].sum().to_dict() == {
        "pause": 0,
        "too fast to be reading": 0,
        "track lost": 0,
    }
    for name in ["screens", "eye-fixations", "eye-bunsetsu", "self-paced"]:
        assert uncleaned[name]["excluded"].isna().all()


def test_analyze_flags_fixations_and_measures_the_remaining_ones(study, uncleaned):
    actual = run_analysis(
        study, merge_under_ms=160, merge_within_cells=8, min_fixation_ms=140, max_fixation_ms=350
    )
    table, before = actual["eye-fixations"], uncleaned["eye-fixations"]
    raw_columns = ["participant", "screen", "start_ms", "x", "y", "raw_duration_ms"]
    pd.testing.assert_frame_equal(table[raw_columns], before[raw_columns])
    assert set(table["excluded"].dropna()) == {
        exclusion_rules.MERGED,
        exclusion_rules.TOO_SHORT,
        exclusion_rules.TOO_LONG,
    }
    build = prepare_build(study)
    counted = table.assign(y=build.grid.get_line_top(table["line"].fillna(-9).astype(int) + 0.5))[
        table["excluded"].isna()
    ]
    times = actual["eye-bunsetsu"]
    assert_same_measures(times, compute_reference_measures(counted, get_area_table(build, "bunsetsu")))

    long = table.loc[
        table["excluded"] == exclusion_rules.TOO_LONG, ["participant", "screen", "bunsetsu_unit"]
    ].dropna()
    flagged = times[times["excluded"].notna()]
    assert set(map(tuple, flagged[["participant", "screen", "unit"]].to_numpy())) == set(
        map(tuple, long.to_numpy())
    )
    assert flagged["total_z"].isna().all()

    counts = actual["cleaning"].set_index(["rows", "reason"])
    non_practice = table[~table["screen"].str.startswith("p1")]
    assert counts.loc["fixations", "removed"].to_dict() == non_practice["excluded"].value_counts().to_dict()
    assert set(counts.loc["fixations", "of"]) == {len(non_practice)}
    assert counts.loc[("bunsetsu", exclusion_rules.TOO_LONG), ["removed", "of"]].tolist() == [
        (~flagged["practice"]).sum(),
        (~times["practice"]).sum(),
    ]


def test_flag_exclusions_keeps_the_first_reason_and_passes_it_to_rows(study, uncleaned):
    limit = uncleaned["screens"]["validation_mean_deg"].median()
    actual = run_analysis(
        study,
        min_accuracy=0.7,
        max_validation_mean_deg=limit,
        max_loss_ms=0,
        max_off_text=1,
        blink_regions=["nuon"],
        max_reading_ms=500,
    )
    screens, answers = actual["screens"], uncleaned["questions"]
    accuracy = screens["participant"].map(
        answers[~answers["practice"]].groupby("participant")["correct"].mean()
    )
    reasons = {
        exclusion_rules.LOW_ACCURACY: accuracy < 0.7,
        "validation error too large": screens["validation_mean_deg"] > limit,
        "track lost for too long": screens["blinks"].fillna(0).astype(int) > 0,
    }
    assert (
        screens["excluded"].fillna("").tolist()
        == np.select(list(reasons.values()), list(reasons), "").tolist()
    )
    assert set(screens["excluded"].dropna()) == set(reasons)
    for name in ["eye-fixations", "eye-region", "self-paced"]:
        rows = actual[name].merge(screens.dropna(subset="excluded"), on=["participant", "screen"])
        assert rows["excluded_x"].equals(rows["excluded_y"])
        assert len(actual[name]) == len(uncleaned[name])
    windows = actual["self-paced"].query("excluded != @exclusion_rules.LOW_ACCURACY")
    assert windows["excluded"].notna().equals(windows["reading_ms"] > 500)
    regions = actual["self-paced-region"]
    assert regions.loc[regions["excluded"].isna() & (regions["region"] == "head"), "reading_ms"].max() <= 500
    assert actual["cleaning"].set_index("reason").at["too many fixations off the text", "removed"] == 0
    assert ['"nuon"' in problem.message for problem in actual["problems"]] == [True]


def test_flag_exclusions_applies_wrong_answers_and_blink_regions(study, uncleaned):
    names = ["start", "noun", "verb", "head"]
    actual = run_analysis(study, exclude_wrong_answers=True, blink_regions=names[1:], blinks="any")
    wrong_trials = uncleaned["questions"].query("not correct")[["participant", "trial"]]
    screens, table = actual["screens"], actual["eye-fixations"]
    assert (
        screens.query("excluded == 'wrong answer'")[["participant", "trial"]].to_numpy().tolist()
        == wrong_trials.to_numpy().tolist()
    )
    assert actual["questions"]["excluded"].isna().all()
    blink_fixations = table[table["region"].isin(names[1:]) & (table["blink_before"] | table["blink_after"])]
    assert exclusion_rules.match_keys(
        screens[screens["excluded"] == "blink on a region"], blink_fixations
    ).all()
    times = actual["eye-region"]
    assert (
        len(blink_fixations)
        and times.loc[
            exclusion_rules.match_keys(times, blink_fixations, ["participant", "screen", "region"]),
            "excluded",
        ]
        .notna()
        .all()
    )


@pytest.fixture(scope="module")
def reading_data(study):
    return load_reading_data(study)


def test_flag_exclusions_reports_a_limit_on_a_missing_metric(reading_data):
    tracking = reading_data.tracking
    validation = tracking["validation_mean_deg"].mask(tracking["participant"] == "sim001")
    data = dataclasses.replace(reading_data, tracking=tracking.assign(validation_mean_deg=validation))
    (problem,) = run_stages(data, StudySettings(cleaning={"max_validation_mean_deg": 9})).problems
    assert "no validation_mean_deg" in problem.message and "sim001" in problem.message


def test_a_study_without_any_fixation_has_missing_measures(reading_data):
    data = dataclasses.replace(reading_data, fixations=reading_data.fixations[:0])
    regions, cleaning = compute_result_tables(data, "eye-region", "cleaning")
    assert regions[["total_ms", "total_residual_ms"]].isna().all(axis=None)
    assert cleaning.query("removed > 0")[["reason", "share"]].to_numpy().tolist() == [["no usable gaze", 1]]


def test_min_item_accuracy_excludes_an_item_in_every_condition(reading_data):
    screens = reading_data.screens
    is_low = screens["screen"].str.startswith("2_") & (screens["method"] == "eye")
    accuracy = 1.0 - (is_low & screens["screen"].str.contains("object"))
    data = dataclasses.replace(reading_data, screens=screens.assign(trial_accuracy=accuracy))
    times, windows, questions, cleaning = compute_result_tables(
        data, "eye-region", "self-paced", "questions", "cleaning", cleaning={"min_item_accuracy": 0.8}
    )
    assert (times["excluded"] == "low item accuracy").equals(times["item"] == "2")
    assert windows["excluded"].isna().all()
    assert questions["excluded"].notna().equals((questions["item"] == "2") & (questions["method"] == "eye"))
    counts = cleaning.query("removed > 0")[["rows", "reason", "removed", "of"]]
    assert counts.to_numpy().tolist() == [["screens", "low item accuracy", 10, 30]]


def test_trimming_by_region_and_condition_pools_the_batches(reading_data, monkeypatch):
    settings = {"trim_sd": 1.5, "trim_within": ["region", "condition"]}
    monkeypatch.setattr(eye_movements, "FIXATIONS_PER_BATCH", 200)
    [regions] = compute_result_tables(reading_data, "eye-region", cleaning=settings)
    groups = regions.groupby(["region", "condition"])["gaze_untrimmed_ms"]
    z = groups.transform(lambda times: (times - times.mean()) / times.std())
    assert (z.abs() > 1.5).any()
    assert regions["gaze_ms"].equals(regions["gaze_untrimmed_ms"].mask(z.abs() > 1.5))


def test_ignore_undershoots_gives_a_line_initial_word_its_first_pass(tmp_path):
    path, areas_path = tmp_path / "fixations.csv", tmp_path / "areas.csv"
    keys = {"participant": "p", "screen": "s"}
    fixations = {"start_ms": [0, 230, 460, 690, 920], "x": [50, 150, 120, 40, 160], "line": [1, 1, 2, 2, 2]}
    pd.DataFrame(keys | fixations | {"duration_ms": 200}).to_csv(path, index=False)
    areas = pd.DataFrame(
        {"unit": [1, 2, 3, 4], "line": [1, 1, 2, 2], "left": [0, 100] * 2, "top": [0, 0, 50, 50]}
    )
    areas = areas.assign(screen="s", text="word", right=areas["left"] + 100, bottom=areas["top"] + 50)
    areas.to_csv(areas_path, index=False)
    data = add_trial_design(read_gaze([path], areas=areas_path), {})
    [default] = compute_result_tables(data, "eye")
    times, cleaning = compute_result_tables(data, "eye", "cleaning", cleaning={"ignore_undershoots": True})
    assert default["skipped"].tolist() == [False, False, True, False]
    assert times["gaze_ms"].tolist() == times["total_ms"].tolist() == [200] * 4
    assert cleaning.set_index("reason").at["return-sweep undershoot", "removed"] == 1
