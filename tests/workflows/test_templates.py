import pytest

import yomiato
from benchmarks import real_readers
from benchmarks.bench_simulator import compare_power
from yomiato.analysis.models.study_models import fit_model, select_model_rows
from yomiato.workflows.create_study import create_study


def test_corpus_skipping_model_counts_the_variation_between_real_readers(data, tmp_path):
    create_study(tmp_path, "corpus")
    settings = yomiato.load_study(tmp_path).settings
    assert settings.cleaning.ignore_undershoots
    [model] = [model for model in settings.models if model.family == "binomial"]
    times = real_readers.measure_words(*real_readers.read_fixations(data, "Carr"))
    units = times.groupby(["screen", "line"])["unit"]
    times = times.assign(
        is_first=times["unit"] == units.transform("min"), is_last=times["unit"] == units.transform("max")
    )
    rows = select_model_rows(times, model)
    assert not rows["is_first"].any()
    intercepts_only = model.model_copy(update={"formula": "skipped ~ length + is_last + (1 | participant)"})
    se, naive_se = (fit_model(rows, m).coefficients.at["length", "se"] for m in (model, intercepts_only))
    assert se > 1.15 * naive_se


def test_factorial_power_is_near_that_of_resampled_real_readers(data, tmp_path):
    # With 40 runs the difference has a standard error of 10 points. `benchmarks simulator` is more precise.
    simulated, resampled = compare_power(real_readers.read_spr2(data), tmp_path, is_log=False, run_count=40)
    assert simulated == pytest.approx(resampled, abs=0.2)
