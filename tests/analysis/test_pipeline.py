"""Tests of the pipeline on simulated studies."""

import itertools
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.support.reference_measures import assert_same_measures, compute_reference_measures
from tests.support.study_factory import write_test_study
from yomiato import load_study
from yomiato.analysis.fixations import stages
from yomiato.analysis.measures import eye_tracking
from yomiato.analysis.pipeline import analyze, compute_tables, run_stages
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.experiments.design.validation import prepare_build
from yomiato.simulation.sessions import simulate_participants
from yomiato.stimuli.units import get_area_table
from yomiato.workflows.create_study import create_study

NO_DRIFT = "[simulation]\ndrift_lines = 0\nartefacts = false\n[analysis]\nassign_lines = false\n"


def read_result(study, name):
    return pd.read_parquet(study.results_directory / f"{name}.parquet")


def read_true_fixations(study):
    paths = sorted(study.data_directory.glob("*/eye/truth.parquet"))
    return pd.concat([pd.read_parquet(p).assign(participant=p.parts[-3]) for p in paths], ignore_index=True)


@pytest.fixture(scope="module", params=[(".asc", 1000), (".edf", 500)], ids=str)
def corpus_study(request, tmp_path_factory):
    directory, (suffix, rate) = tmp_path_factory.mktemp("articles"), request.param
    create_study(directory, "corpus")
    (directory / "study.toml").write_text(NO_DRIFT)
    (directory / "lab.toml").write_text(f"[tracker]\nsample_rate_hz = {rate}")
    study = load_study(directory)
    simulate_participants(study, 2, suffix=suffix)
    assert not analyze(study, cells=True).problems
    return study


def test_analyze_recovers_the_simulated_fixations(corpus_study):
    actual, true_fixations = read_result(corpus_study, "eye-fixations"), read_true_fixations(corpus_study)
    columns = ["participant", "screen", "start_ms", "duration_ms", "x", "y"]
    pd.testing.assert_frame_equal(actual[columns], true_fixations[columns], check_dtype=False)
    assert actual["clipped"].equals(actual["order"] == 1)
    assert actual["blink_before"].equals(true_fixations["blink_before"] & (actual["order"] > 1))
    is_on_text = true_fixations["unit"].notna()
    assert actual.loc[is_on_text, "bunsetsu_unit"].equals(true_fixations.loc[is_on_text, "unit"])
    assert actual.loc[~is_on_text, "bunsetsu_unit"].isna().all()


def test_analyze_matches_the_reference_measures_in_every_layer(corpus_study):
    build, true_fixations = prepare_build(corpus_study), read_true_fixations(corpus_study)
    assert_same_measures(
        read_result(corpus_study, "eye-bunsetsu"),
        compute_reference_measures(true_fixations, get_area_table(build, "bunsetsu")),
    )
    for layer in ["suw", "sentence"]:
        expected = compute_reference_measures(
            true_fixations.drop(columns="unit"), get_area_table(build, layer)
        )
        assert_same_measures(read_result(corpus_study, f"eye-{layer}"), expected)


def test_analyze_counts_dwell_time_and_passing_saccades_by_cell(corpus_study):
    fixations = read_result(corpus_study, "eye-fixations").query(
        "participant == 'sim001' and screen == 'bees_p1'"
    )
    cells = read_result(corpus_study, "eye-cells").query("participant == 'sim001' and screen == 'bees_p1'")
    dwell, forward, backward = np.zeros((3, 5, 108))
    for fixation in fixations.dropna(subset=["line", "cell"]).itertuples():
        dwell[fixation.line - 1, fixation.cell] += fixation.duration_ms
    for source, target in itertools.pairwise(fixations.fillna({"line": -1}).itertuples()):
        if source.line == target.line > 0:
            forward[source.line - 1, source.cell + 1 : target.cell] += 1
            backward[source.line - 1, target.cell + 1 : source.cell] += 1
    for column, expected in {
        "dwell_ms": dwell,
        "forward_passes": forward,
        "backward_passes": backward,
    }.items():
        assert cells[column].tolist() == expected.ravel().tolist()
    assert cells["text"].iloc[1:5].tolist() == list("屋屋上上")


def test_analyze_recovers_the_simulated_length_effect(corpus_study):
    times = read_result(corpus_study, "eye-bunsetsu").loc[lambda times: times["reached"].fillna(False)]
    short, long = times[times["length"] <= 2], times[times["length"] >= 6]
    assert long["gaze_ms"].mean() > 1.3 * short["gaze_ms"].mean()
    assert short["skipped"].mean() > 2 * long["skipped"].mean()


def test_simulate_participants_is_determined_by_the_seed(tmp_path):
    paths = []
    for name, seed in [("a", 5), ("b", 5), ("c", 6)]:
        simulate_participants(study := write_test_study(tmp_path / name), 1, seed=seed)
        paths.append(study.data_directory / "sim001" / "eye" / "sim001.asc")
    assert paths[0].read_bytes() == paths[1].read_bytes() != paths[2].read_bytes()


def test_analyze_reports_an_unreadable_recording_and_uses_the_others(tmp_path, cli):
    simulate_participants(study := write_test_study(tmp_path), 2)
    (study.data_directory / "sim001" / "eye" / "sim001.asc").write_bytes(b"")
    assert "sim001.asc" in cli("analyze", tmp_path, status=1).output
    assert read_result(study, "eye-suw").groupby("participant")["total_ms"].count().astype(bool).tolist() == [
        False,
        True,
    ]


def test_analyze_deletes_only_stale_result_tables(tmp_path):
    study = write_test_study(tmp_path)
    simulate_participants(study, 1, ["eye", "self-paced"])
    analyze(study)
    (study.results_directory / "my notes.csv").write_text("mine")
    shutil.rmtree(study.data_directory / "sim001" / "eye")
    analyze(study)
    assert not list(study.results_directory.glob("eye-*"))
    assert (study.results_directory / "my notes.csv").exists()


def test_stages_map_each_fixation_once_per_layer_and_leave_their_input_unchanged(corpus_study, monkeypatch):
    data, mapped_counts = load_study_data(load_study_sessions(corpus_study)), []
    fixations, screens, find_fixated_areas = (
        data.fixations.copy(),
        data.screens.copy(),
        stages.find_fixated_areas,
    )

    def count_mapped_fixations(trials):
        mapped_counts.append(len(trials.order))
        return find_fixated_areas(trials)

    for module in [stages, eye_tracking]:
        monkeypatch.setattr(module, "find_fixated_areas", count_mapped_fixations)
    tables = compute_tables(run_stages(data, corpus_study.settings), corpus_study.settings)
    row_counts = {name: sum(map(len, parts)) for name, parts in tables}
    assert row_counts["eye-bunsetsu"] == len(read_result(corpus_study, "eye-bunsetsu"))
    assert sum(mapped_counts) == len(fixations) * len(data.layers)
    pd.testing.assert_frame_equal(data.fixations, fixations)
    pd.testing.assert_frame_equal(data.screens, screens)
