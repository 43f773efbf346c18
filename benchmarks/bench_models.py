"""Mixed models compared with glmm and lme4 with lmerTest. Each time includes the table of tests."""

import json
import shutil
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import yomiato
from benchmarks.timing import (
    Figure,
    compare_times,
    format_duration,
    get_data_directory,
    measure_peak_mb,
    measure_seconds,
)
from tests.support.emmeans_reference import CASES, run_emmeans

# The larger group is first because glmm takes minutes with the other order.
LARGE_FORMULA = "y ~ length + frequency + (1 | word) + (1 + length | reader)"
R_PROGRAM = """
suppressMessages(library(lmerTest))
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
formula <- as.formula(arguments[2])
fit_model <- function() if (arguments[3] == "binomial") glmer(formula, data, binomial) else lmer(formula, data)
cat(system.time(coef(summary(fit_model())))[["elapsed"]])
"""


def make_large_table(reader_count, word_count):
    rng = np.random.default_rng(0)
    reader, word = np.indices((reader_count, word_count)).reshape(2, -1)
    length, frequency = rng.integers(1, 10, word_count)[word] - 5.0, rng.normal(size=word_count)[word]
    slope = rng.normal(0.06, 0.02, reader_count)[reader]
    intercept = rng.normal(5.7, 0.2, reader_count)[reader] + rng.normal(0, 0.1, word_count)[word]
    return pd.DataFrame(
        {
            "y": intercept + slope * length - 0.02 * frequency + rng.normal(0, 0.4, len(word)),
            "length": length,
            "frequency": frequency,
            "reader": pd.array([f"r{index}" for index in range(reader_count)]).take(reader),
            "word": pd.array([f"w{index}" for index in range(word_count)]).take(word),
        }
    )


def iter_cases():
    directory = get_data_directory() / "models"
    for name in ["singular-0", "factorial", "corpus", "corpus-binomial"]:
        formula = json.loads((directory / f"{name}.json").read_text(encoding="utf-8"))["formula"]
        table = pd.read_csv(directory / f"{name}.csv.gz")
        yield f"{name}, {len(table):,} rows", formula, table, "binomial" if "binomial" in name else "gaussian"
    yield "200 readers x 2,500 words", LARGE_FORMULA, make_large_table(200, 2500), "gaussian"


def measure_yomiato_seconds(formula, table, family):
    return measure_seconds(lambda: yomiato.fit(formula, table, family=family).coefficients)


def measure_glmm_seconds(formula, table, family):
    import glmm

    with warnings.catch_warnings(action="ignore"):
        return measure_seconds(
            lambda: glmm.fit(table, formula, family), repeats=5 if len(table) < 100_000 else 1
        )


def measure_lme4_seconds(formula, table, family):
    with tempfile.TemporaryDirectory() as directory:
        table.to_csv(Path(directory, "table.csv"), index=False)
        Path(directory, "fit.R").write_text(R_PROGRAM, encoding="utf-8")
        command = ["Rscript", "fit.R", "table.csv", formula, family]
        return float(subprocess.run(command, cwd=directory, check=True, capture_output=True).stdout)


def compare_follow_ups():
    """Time the means, the comparisons and the F tests of each fitted model."""
    with tempfile.TemporaryDirectory() as directory:
        peer_times_s = run_emmeans(Path(directory), repeats=3)
    for case, peer_s in zip(CASES, peer_times_s, strict=True):
        yomiato_s = measure_seconds(partial(case.run_follow_ups, case.fit_model()))
        yield compare_times(f"Follow-up tests: {case.name}", yomiato_s, "emmeans and anova", peer_s)


def run():
    if shutil.which("Rscript"):
        yield from compare_follow_ups()
    timed_cases = [(name, case, measure_yomiato_seconds(*case)) for name, *case in iter_cases()]
    for name, case, yomiato_s in timed_cases:
        yield compare_times(name, yomiato_s, "glmm", measure_glmm_seconds(*case))
    for reader_count, word_count in [(400, 2500), (100, 10_000)]:
        code = (
            "import yomiato; from benchmarks.bench_models import LARGE_FORMULA, make_large_table\n"
            f"yomiato.fit(LARGE_FORMULA, make_large_table({reader_count}, {word_count})).coefficients"
        )
        yield Figure(
            f"A million rows, {reader_count} x {word_count:,}: the whole process",
            f"{measure_peak_mb(code):.0f} MB",
        )
    for name, case, yomiato_s in timed_cases:
        if shutil.which("Rscript"):
            yield compare_times(name, yomiato_s, "lme4", measure_lme4_seconds(*case))
        else:
            yield Figure(name, format_duration(yomiato_s), "lme4: R is not installed")
