"""False positives and recovered effects of the default analysis. docs/validation/calibration.md has the method.

CALIBRATION_RUNS sets the number of null studies for each design and method.
"""

import os
import tempfile
from itertools import batched
from pathlib import Path

import joblib
import pandas as pd

from benchmarks.null_studies import PLANTED_MS, NullStudyRunner, create_null_studies
from benchmarks.timing import Figure
from yomiato.study.paradigms import EYE_TRACKING, SELF_PACED

METHODS = [EYE_TRACKING.name, SELF_PACED.name]
MAX_FALSE_POSITIVE_RATE, MAX_RECOVERY_ERROR = 0.065, 0.1


def fit_runs(runner, seeds, planted_ms=0, job_count=1):
    """Return the rows of `runner.fit_runs` for all `seeds`."""
    batches = batched(seeds, runner.batch_size)
    results = joblib.Parallel(job_count)(
        joblib.delayed(runner.fit_runs)(batch, planted_ms) for batch in batches
    )
    return pd.DataFrame([row for rows in results for row in rows])


def compute_recovery(runner, null_fits, seeds):
    """Return, by model, the mean estimate of a planted effect as a proportion of the true effect.

    A planted run repeats a null run's random numbers, so `seeds`, the first batch of null runs, give the change that
    planting makes. The mean of all null estimates is added to that, so any bias from the confound counts.
    """
    null_study = runner.null_study
    factor, level = null_study.factors[0], null_study.planted_level
    planted_fits = fit_runs(runner, seeds, PLANTED_MS)
    is_planted_term = planted_fits["term"].str.fullmatch(rf"{factor}(\[[^\]]*\])?")
    term = planted_fits.loc[is_planted_term, "term"].iloc[0]
    null, planted = (
        fits[fits["term"] == term].pivot(index="seed", columns="model", values="estimate")
        for fits in (null_fits, planted_fits)
    )
    sign = -1 if term.endswith(f"- {level}]") else 1
    true_effects = runner.compute_true_effects(seeds)
    return (sign * ((planted - null).mean() + null.mean()) / true_effects).dropna()


def run():
    run_count = int(os.environ.get("CALIBRATION_RUNS", 500))
    with tempfile.TemporaryDirectory() as directory:
        for null_study in create_null_studies(Path(directory)):
            for method in METHODS:
                runner = NullStudyRunner(null_study, method)
                fits = fit_runs(runner, range(run_count), job_count=-1)
                for (model, term), rows in fits.groupby(["model", "term"], sort=False):
                    rate, failure_count = (rows["p"] < 0.05).mean(), (~rows["converged"]).sum()
                    yield Figure(
                        f"{null_study.name}, {model}: false positives of {term}",
                        f"{rate:.1%} of {len(rows)}, {failure_count} not converged",
                        f"target: at most {MAX_FALSE_POSITIVE_RATE:.1%}",
                    )
                seeds = range(min(runner.batch_size, run_count))
                for model, ratio in compute_recovery(runner, fits, seeds).items():
                    yield Figure(
                        f"{null_study.name}, {model}: planted effect recovered",
                        f"{ratio:.0%}",
                        f"target: within {MAX_RECOVERY_ERROR:.0%}",
                    )
