import numpy as np
import pandas as pd

from tests.support.study_factory import write_test_study
from yomiato.analysis.models import fit
from yomiato.analysis.pipeline import analyze
from yomiato.core.files import read_text, write_text
from yomiato.participants.profile import TRAIT_COLUMNS, build_participant_table, build_profile_table
from yomiato.participants.writings import read_all_writings, read_public_writings
from yomiato.simulation.assessments import simulate_assessments
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.study import load_study
from yomiato.workflows.create_study import create_study
from yomiato.workflows.demo import ASSESSMENT_TOML


def test_scoring_recovers_simulated_vocabulary_sizes(tmp_path):
    study = write_test_study(tmp_path, settings='[assess]\ntasks = ["vocabulary"]')
    expected = simulate_assessments(study, [f"sim{n}" for n in range(100, 200)])["vocabulary_size"]
    actual = build_participant_table(study)["vocabulary_size"].astype(float)
    assert np.corrcoef(expected, actual)[0, 1] > 0.93
    assert abs((actual / expected - 1).mean()) < 0.02
    assert (actual / expected - 1).abs().median() < 0.07


def test_traits_predict_simulated_reading_times(tmp_path):
    study = write_test_study(tmp_path)
    simulate_assessments(study, simulate_participants(study, 24, ["self-paced"], seed=5), seed=5)
    analyze(study)
    times = pd.read_csv(study.results_directory / "self-paced.csv")
    assert {"age_band", "education"} < set(times)
    for trait in ["reading_span", "vocabulary_size", "kanji_reading"]:
        effect = fit(f"log(reading_ms) ~ length + {trait} + (1 | participant)", times).coefficients.loc[trait]
        assert effect["estimate"] < 0 and effect["p"] < 0.05


def test_demo_settings_exercise_every_task(tmp_path):
    create_study(tmp_path, "corpus")
    write_text(tmp_path / "study.toml", read_text(tmp_path / "study.toml") + ASSESSMENT_TOML)
    study = load_study(tmp_path)
    simulate_assessments(study, simulate_participants(study, 1, ["self-paced"]))
    assert build_profile_table(study)[TRAIT_COLUMNS].notna().all(axis=None)
    assert set(read_all_writings(study)["task"]) == {"summary", "explain", "retell"}
    assert read_public_writings(study)["flags"].isna().tolist() == [True] * 5
