"""Search each trial under every model variant, and combine the results weighted by their likelihoods."""

import numpy as np

from yomiato.analysis.fixations.line_assignment.parameters import LineModelParameters, build_model_variants
from yomiato.analysis.fixations.trial_index import BoolArray, FloatArray, IntArray, mark_run_starts
from yomiato.core.arrays import expand_ranges
from yomiato.core.errors import YomiatoError

# `abs_dx` and `abs_dy` describe the incoming saccade. `cosine` is the lowest-frequency drift term at x.
FIXATION = np.dtype([(name, float) for name in ("x", "y", "abs_dx", "abs_dy", "cosine")])
TRIAL = np.dtype(
    [
        *((name, np.intp) for name in ("first_fixation", "fixation_count", "first_line", "line_count")),
        ("noise", float),
    ]
)

# A trial's noise is the mean `abs_dy` of its short saccades, shrunk towards a prior.
SHORT_SACCADE_LIMIT, MAX_NOISE = 0.2, 0.4
PRIOR_NOISE, PRIOR_WEIGHT = 0.1, 20


def build_search_input(
    x: FloatArray, y: FloatArray, trial: IntArray, first_line: IntArray, end_line: IntArray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a FIXATION record for each fixation, given in time order, and a TRIAL record for each trial."""
    is_trial_start = mark_run_starts(trial)
    starts = np.flatnonzero(is_trial_start)
    fixations = np.zeros(len(x), FIXATION)
    # Trackers write lost gaze as a very large coordinate, which must not count as a very long saccade.
    fixations["x"], fixations["y"] = x, y = x.clip(-0.5, 1.5), y.clip(-1e4, 1e4)
    fixations["abs_dx"][1:] = abs(x[1:] - x[:-1]) * ~is_trial_start[1:]
    fixations["abs_dy"][1:] = abs(y[1:] - y[:-1]) * ~is_trial_start[1:]
    fixations["cosine"] = np.cos(np.pi * x.clip(0, 1))

    is_short = ~is_trial_start & (fixations["abs_dx"] < SHORT_SACCADE_LIMIT)
    noise = np.minimum(fixations["abs_dy"], MAX_NOISE) * is_short
    trials = np.empty(len(starts), TRIAL)
    trials["first_fixation"], trials["fixation_count"] = starts, np.add.reduceat(np.ones_like(trial), starts)
    trials["first_line"], trials["line_count"] = first_line[starts], end_line[starts] - first_line[starts]
    trials["noise"] = np.add.reduceat(noise, starts) + PRIOR_NOISE * PRIOR_WEIGHT
    trials["noise"] /= np.add.reduceat(is_short, starts, dtype=float) + PRIOR_WEIGHT
    return fixations, trials


def average_model_variants(
    fixations: np.ndarray, trials: np.ndarray, lines: np.ndarray, parameters: LineModelParameters
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return each fixation's line index within its layout (-1 for none), its probability, and the drift."""
    try:
        # numba is slow to import.
        from yomiato.analysis.fixations.line_assignment.beam_search import run_beam_search
    except ImportError as error:
        raise YomiatoError(
            f"numba cannot be loaded ({error}). On Windows, install Microsoft's Visual C++ Redistributable.",
            "missing-dependency",
        ) from error

    assignments, log_likelihoods = run_beam_search(fixations, trials, lines, build_model_variants(parameters))
    variant_posterior = np.exp(log_likelihoods - np.logaddexp.reduce(log_likelihoods))
    trial = np.repeat(np.arange(len(trials)), trials["fixation_count"])

    variant_line, weight = assignments["line"], assignments["probability"] * variant_posterior[:, trial]
    votes = (weight * (variant_line == variant_line[:, None])).sum(axis=1)
    best = (
        np.where(variant_line < 0, votes / parameters.discard_odds, votes).argmax(axis=0),
        np.arange(len(trial)),
    )
    line, confidence = variant_line[best], np.minimum(votes[best], 1)
    drift_weight = weight * (variant_line == line)
    drift = (assignments["drift"] * drift_weight).sum(axis=0) / drift_weight.sum(axis=0)
    if line.min() >= 0:
        return line, confidence, drift

    # On a single line, or in a trial without drift, a fixation inside a line's box is not discarded. One that
    # precedes reading still is, because it would make every line above it count as skipped.
    is_drift_free = (variant_posterior.argmax(axis=0) == 0)[trial] & ~_is_before_reading(line, trials, trial)
    off_line = np.flatnonzero((line < 0) & (is_drift_free | (trials["line_count"] == 1)[trial]))
    first_line = trials["first_line"][trial[off_line]]
    off_line_index, candidate = expand_ranges(first_line, trials["line_count"][trial[off_line]])
    is_inside = _is_inside_line(fixations[off_line[off_line_index]], lines[candidate])
    restored = off_line[off_line_index[is_inside]]
    line[restored] = (candidate - first_line[off_line_index])[is_inside]
    confidence[restored] = 1 - confidence[restored]
    return line, confidence, drift


def _is_before_reading(line: IntArray, trials: np.ndarray, trial: IntArray) -> BoolArray:
    """Return True for the fixations before their trial's first fixation on a line, if it has one."""
    index = np.arange(len(line))
    first_on_line = np.minimum.reduceat(np.where(line < 0, len(line), index), trials["first_fixation"])[trial]
    return (index < first_on_line) & (first_on_line < len(line))


def _is_inside_line(fixations: np.ndarray, lines: np.ndarray) -> BoolArray:
    is_within_height = np.abs(fixations["y"] - lines["center"]) <= lines["height"] / 2
    return is_within_height & (lines["start"] <= fixations["x"]) & (fixations["x"] <= lines["end"])
