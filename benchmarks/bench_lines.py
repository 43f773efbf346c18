"""Line assignment compared with eyekit: agreement with manual correction, accuracy in simulation, and speed."""

import os
import subprocess
import sys
import tempfile
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
from eyekit._snap import methods

from benchmarks.timing import Figure, compare_times, format_duration, get_data_directory, measure_seconds
from tests.support.scanpath_factory import (
    DRIFTS,
    compute_trial_accuracy,
    is_line_correct,
    make_study_areas,
    simulate_fixations,
)
from yomiato import assign_lines
from yomiato.analysis.fixations.line_assignment.assign import estimate_lines
from yomiato.analysis.fixations.line_assignment.parameters import LineModelParameters
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS, build_trial_index

EYEKIT_METHODS = ["slice", "cluster", "warp"]

# Cross-validation starts from round initial values, because the defaults were selected on all the trials.
INITIAL_PARAMETERS = LineModelParameters(
    sweep_probability=0.5,
    sweep_stop_probability=0.1,
    long_saccade_probability=0.03,
    jump_probability=0.01,
    rereading_probability=0.01,
    excursion_probability=0.01,
    resume_probability=0.1,
    off_line_probability=0.01,
    off_line_repeat_probability=0.3,
    off_line_dwell_probability=0.3,
    unfinished_probability=0.005,
    saccade_scale=0.1,
    offset_sd=0.3,
    curvature_sd=0.2,
    drift_change_rate=0.3,
    correlated_noise_scale=1.0,
    independent_noise_scale=0.7,
    landing_sd=0.15,
)
FOLD_COUNT = 4


def build_eyekit_trials(fixations, areas):
    """Return each trial's positions, with the attributes that eyekit reads from a TextBlock (which needs a font)."""
    blocks = {}
    for screen, words in areas.groupby("screen"):
        centers = np.column_stack([words.left + words.right, words.top + words.bottom]) // 2
        blocks[screen] = SimpleNamespace(
            midlines=sorted(set(centers[:, 1])),
            line_height=(words.bottom - words.top).iloc[0],
            words=[SimpleNamespace(center=center) for center in centers].copy,
        )
    trials = fixations.groupby(TRIAL_KEYS, sort=False)
    return [(trial[["x", "y"]].to_numpy().round().astype(int), blocks[key[1]]) for key, trial in trials]


def run_eyekit(method, trials):
    with warnings.catch_warnings(action="ignore"):
        return np.concatenate(
            [np.searchsorted(block.midlines, methods[method](xy, block)) for xy, block in trials]
        )


def format_accuracy(assigned):
    overall, on_line = (
        compute_trial_accuracy(assigned),
        compute_trial_accuracy(assigned.dropna(subset="gold_line")),
    )
    return f"{overall.mean():.2%}, worst {overall.min():.0%}, on a line {on_line.mean():.2%}"


def compare_accuracy(label, fixations, areas):
    trials = build_eyekit_trials(fixations, areas)
    peer_results = [
        f"{method}: {format_accuracy(fixations.assign(line=run_eyekit(method, trials)))}"
        for method in EYEKIT_METHODS
    ]
    return Figure(label, format_accuracy(assign_lines(fixations, areas)), "; ".join(peer_results))


def assign_with_parameters(parameters, trials):
    line, confidence, _ = estimate_lines(trials, parameters)
    return trials.fixations.iloc[trials.order].assign(line=line, line_confidence=confidence)


def fit_parameters(trials, penalty):
    """Run two passes of coordinate descent on the log loss, penalizing the distance from INITIAL_PARAMETERS."""

    def compute_loss(parameters):
        assigned = assign_with_parameters(parameters, trials)
        confidence = assigned.line_confidence
        probability = np.where(is_line_correct(assigned), confidence, 0.5 - abs(confidence - 0.5))
        trial_loss = np.bincount(trials.trial, -np.log(probability + 0.02)) / np.bincount(trials.trial)
        return trial_loss.mean() + penalty * (np.log(np.divide(parameters, INITIAL_PARAMETERS)) ** 2).sum()

    best = compute_loss(INITIAL_PARAMETERS), INITIAL_PARAMETERS
    for step in (2, 1.4):
        for name in LineModelParameters._fields:
            values = [getattr(best[1], name) * factor for factor in (step, 1 / step)]
            candidates = [
                best[1]._replace(**{name: value})
                for value in values
                if value < 1 or name == "correlated_noise_scale"
            ]
            best = min([best, *((compute_loss(candidate), candidate) for candidate in candidates)])
    return best[1]


def run_cross_validation(fixations, areas, penalty):
    """Return the held-out assignments. Each fold holds out a quarter of the passages, with their readers."""
    fold = pd.factorize(fixations.screen, sort=True)[0] % FOLD_COUNT
    return pd.concat(
        assign_with_parameters(
            fit_parameters(build_trial_index(fixations[fold != index], areas), penalty),
            build_trial_index(fixations[fold == index], areas),
        )
        for index in range(FOLD_COUNT)
    )


def measure_first_calls():
    """Return the time of the first call in a new process: with compilation, then with numba's cache."""
    code = (
        "import time; from tests.support.scanpath_factory import *; from yomiato import assign_lines\n"
        "areas = make_study_areas(1); fixations = simulate_fixations(areas, 1); start = time.perf_counter()\n"
        "assign_lines(fixations, areas); print(time.perf_counter() - start)"
    )
    with tempfile.TemporaryDirectory() as cache_directory:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
        return [
            float(subprocess.check_output([sys.executable, "-c", code], env=environment)) for _ in range(2)
        ]


def run_oz_benchmarks():
    directory = get_data_directory() / "lines"
    fixations, areas = (pd.read_csv(directory / name) for name in ("oz-fixations.csv.gz", "oz-areas.csv"))
    yield compare_accuracy("Oz, 16 readers", fixations, areas)
    assigned = assign_with_parameters(INITIAL_PARAMETERS, build_trial_index(fixations, areas))
    yield Figure("The same, with the initial parameters", format_accuracy(assigned))


def run_corpus_benchmarks():
    fixations, areas = (
        pd.read_csv(get_data_directory() / f"lines/{name}.csv") for name in ("fixations", "areas")
    )
    yield compare_accuracy("Carr et al., 24 trials", fixations, areas)
    assigned = assign_with_parameters(INITIAL_PARAMETERS, build_trial_index(fixations, areas))
    yield Figure("The same, with the initial parameters", format_accuracy(assigned))
    for penalty in (0.001, 0.0002):
        assigned = run_cross_validation(fixations, areas, penalty)
        yield Figure(f"Cross-validated, penalty {penalty}", format_accuracy(assigned))
    assigned = assign_lines(fixations, areas)
    is_least_confident = assigned.line_confidence <= assigned.line_confidence.quantile(0.1)
    error_share = is_least_confident[~is_line_correct(assigned)].mean()
    yield Figure("Share of errors in the least confident tenth", f"{error_share:.0%}")
    trials = build_eyekit_trials(fixations, areas)
    yomiato_s = measure_seconds(lambda: assign_lines(fixations, areas))
    yield compare_times(
        "Time for the 24 trials", yomiato_s, "slice", measure_seconds(lambda: run_eyekit("slice", trials))
    )


def run():
    yield from run_corpus_benchmarks()
    yield from run_oz_benchmarks()

    areas = make_study_areas(20)
    for name, drift in DRIFTS.items():
        yield compare_accuracy(
            f"Simulated Japanese, drift: {name}", simulate_fixations(areas, 4, drift), areas
        )

    areas = make_study_areas(71)
    fixations = simulate_fixations(areas, 24)
    raw_line = (fixations.y - areas.top.min()) // (areas.bottom - areas.top).iloc[0]
    is_changed = ~is_line_correct(
        assign_lines(fixations, areas).assign(gold_line=raw_line.where(raw_line < 5))
    )
    yield Figure(f"Changed with no drift, of {len(is_changed):,} fixations", f"{is_changed.mean():.3%}")

    fixations = simulate_fixations(areas, 3, DRIFTS["all four"])
    trials = build_eyekit_trials(fixations, areas)
    yomiato_s = measure_seconds(lambda: assign_lines(fixations, areas)) / len(trials)
    eyekit_s = measure_seconds(lambda: run_eyekit("slice", trials), 2) / len(trials)
    label = f"A screen of {len(fixations) / len(trials):.0f} fixations, in one call for {len(trials)}"
    yield compare_times(label, yomiato_s, "slice", eyekit_s)
    trial_tables = [(trial, areas[areas.screen == key[1]]) for key, trial in fixations.groupby(TRIAL_KEYS)]
    yomiato_s = measure_seconds(lambda: [assign_lines(*tables) for tables in trial_tables], 2) / len(trials)
    yield compare_times("The same, in a call of its own", yomiato_s, "slice", eyekit_s)

    large = pd.concat(fixations.assign(participant=fixations.participant + 3 * index) for index in range(92))
    yield Figure(
        f"{len(large):,} fixations", format_duration(measure_seconds(lambda: assign_lines(large, areas), 1))
    )
    labels = ["First call after installing", "First call in a process"]
    for label, time_s in zip(labels, measure_first_calls(), strict=True):
        yield Figure(label, format_duration(time_s))
