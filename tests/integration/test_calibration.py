"""A small, seeded version of `python -m benchmarks calibration`."""

import pandas as pd
import pytest

from benchmarks.bench_calibration import METHODS, fit_runs
from benchmarks.null_studies import PLANTED_MS, NullStudyRunner, create_null_studies

SEEDS = range(5)
RUN_COUNTS = {"bccwj-eyetrack": 2}
"""Fewer runs, for a study with long texts."""


@pytest.fixture(scope="module")
def runners(tmp_path_factory):
    null_studies = create_null_studies(tmp_path_factory.mktemp("calibration"))
    return {
        (study.name, method): NullStudyRunner(study, method) for study in null_studies for method in METHODS
    }


@pytest.fixture(scope="module")
def null_fits(runners):
    return pd.concat(
        {key: fit_runs(runner, SEEDS[: RUN_COUNTS.get(key[0])]) for key, runner in runners.items()}
    ).sort_index()


def test_default_models_rarely_reject_a_true_null_in_dirty_data(null_fits):
    assert null_fits["converged"].all()
    assert null_fits["model"].nunique() >= 11
    # With a true rate of 5%, a rate above 11% has a probability of 1% in this number of tests.
    assert (null_fits["p"] < 0.05).mean() <= 0.11
    assert (null_fits["p"] < 0.05).groupby([null_fits["model"], null_fits["term"]]).sum().max() <= 2


@pytest.mark.parametrize("method", METHODS)
def test_planting_an_effect_changes_the_estimate_by_its_true_size(runners, null_fits, method):
    runner = runners["factorial", method]
    null, planted = (
        fits.groupby("model")["estimate"].mean()
        for fits in (null_fits.loc["factorial", method], fit_runs(runner, SEEDS, PLANTED_MS))
    )
    expected = runner.compute_true_effects(SEEDS[:2])
    assert len(expected)
    assert (null - planted)[expected.index].tolist() == pytest.approx(expected.tolist(), rel=0.15)
