import pandas as pd
import pytest

from tests.support.factorial_study import analyze_factorial_study, create_factorial_study
from yomiato.simulation.population import Population
from yomiato.simulation.study_simulator import StudySimulator


@pytest.mark.parametrize(("model_index", "measure"), [(0, "gaze_ms"), (2, "reading_ms")])
def test_simulate_tables_matches_the_analysis_of_simulated_sessions(tmp_path_factory, model_index, measure):
    study = analyze_factorial_study(tmp_path_factory)
    model = study.settings.models[model_index]
    # Residuals are computed only for a model that names one.
    simulator = StudySimulator(study, [model.model_copy(update={"formula": "total_z ~ condition"})], 24)
    effects = simulator.stimuli.select_effects(study.settings.simulation.effects)
    table = simulator.simulate_tables({"1": effects}, Population())[0][model.table]
    stored = pd.read_parquet(study.results_directory / f"{model.table}.parquet")
    assert len(table.query("role == 'item'")) / 24 == len(stored.query("role == 'item'")) / 12
    assert {name for name in stored if name.endswith(("_ms", "_z"))} <= set(table)
    actual, expected = (rows.query("role == 'item' and excluded.isna()")[measure] for rows in (table, stored))
    assert actual.isna().mean() == pytest.approx(expected.isna().mean(), abs=0.1)
    assert actual.median() == pytest.approx(expected.median(), rel=0.25)


def test_simulate_tables_applies_the_cleaning_of_the_study(tmp_path):
    cleaning = "[cleaning]\nmin_accuracy = 0.7\nmax_reading_ms = 900\n\n[session]"
    study = create_factorial_study(tmp_path / "study", ("[session]", cleaning))
    simulator = StudySimulator(study, [study.settings.models[2]], 100)
    table = simulator.simulate_tables({"1": []}, Population())[0]["self-paced-region"].query(
        "region == 'head'"
    )
    included = table[table["excluded"].isna()]
    assert included["reading_ms"].max() <= 900 < table["reading_ms"].max()
    assert 85 < included["participant"].nunique() < 100


def test_study_simulator_reads_fillers_only_if_a_residual_depends_on_them(tmp_path):
    study = create_factorial_study(tmp_path / "study")
    model = study.settings.models[2]
    residual_model = model.model_copy(update={"formula": "reading_residual_ms ~ condition"})
    word_count, residual_word_count = (
        StudySimulator(study, [m], 2).word_count for m in (model, residual_model)
    )
    assert word_count < 0.6 * residual_word_count


def test_simulate_tables_gives_a_run_the_same_rows_alone_and_in_a_batch(tmp_path):
    study = create_factorial_study(tmp_path / "study")
    simulator = StudySimulator(study, [study.settings.models[2]], 6)
    [alone], [_, in_batch] = (
        simulator.simulate_tables(dict.fromkeys(seeds, ()), Population()) for seeds in ("2", "12")
    )
    actual, expected = (
        tables["self-paced-region"].drop(columns="participant").reset_index(drop=True)
        for tables in (in_batch, alone)
    )
    pd.testing.assert_frame_equal(actual, expected)
