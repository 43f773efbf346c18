"""Estimate each fixation's line and vertical drift by beam search, with one Kalman filter per hypothesis.

Hypotheses with the same current state are merged and the most probable `BEAM_WIDTH` are extended, which
builds a lattice. A backward pass over the lattice gives each fixation's posterior given the entire trial.

All compiled code is in this file, because numba invalidates its cache only when this file changes.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from numba.extending import register_jitable

from yomiato.analysis.fixations.line_assignment.parameters import LineModelParameters
from yomiato.core.compilation import compile_function

Record = Any
jitable = register_jitable(error_model="numpy", fastmath=True)

BEAM_WIDTH = 10
PRUNING_RATIO = 1e-6
SEARCH_RADIUS = 1.2  # lines further than this plus two standard deviations from the corrected y are skipped

# The drift is a sum of terms: an offset, three cosines across the text, and short-range correlated noise.
TERM_COUNT, NOISE_TERM = 5, 4
NOISE_DECAY_DISTANCE = 0.3
FIXATION_DISTANCE = 0.03  # the drift changes during a fixation as much as over a saccade of this amplitude

OFF_LINE_SCALE, SWEEP_STOP_SCALE = 2.0, 0.3  # vertical, of an off-line fixation and of a stopped sweep
TEXT_MARGIN = 0.75  # gaze can dwell off the text only this far beyond the first or last line
UNDERSHOOT = 0.1  # of a saccade to another line
VERTICAL_SHARE = 0.3  # the proportion of jumps and off-line fixations that move only vertically
READ_LINE_SHARE, UNREAD_LINE_SHARE = 0.6, 0.1  # the proportions of jumps to a read or unread adjacent line

ASSIGNMENT = np.dtype([("line", np.intp), ("probability", float), ("drift", float)])
NODE = np.dtype([*ASSIGNMENT.descr, ("parent_weights", float, BEAM_WIDTH)])
TERM = np.dtype([("prior_variance", float), ("basis", float), ("decay", float)])
# `line` and `x` are where reading continues. `fixated_line` differs from `line` during an excursion to another
# line, and is -1 for an off-line fixation.
_STATE = [("line", np.intp), ("furthest_line", np.intp), ("fixated_line", np.intp)]
_FILTER = [
    ("mean", float, TERM_COUNT),
    ("covariance", float, (TERM_COUNT, TERM_COUNT)),
    ("gain", float, TERM_COUNT),
]
TRANSITION = np.dtype([*_STATE, ("parent", np.intp), ("weight", float)], align=True)
HYPOTHESIS = np.dtype([*_STATE, *_FILTER, ("x", float), ("drift", float), ("variance", float)], align=True)


def run_beam_search(
    fixations: np.ndarray, trials: np.ndarray, lines: np.ndarray, models: list[LineModelParameters]
) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each model, an ASSIGNMENT per fixation (line -1 if off-line) and a log-likelihood per trial."""
    assignments = np.zeros((len(models), len(fixations)), ASSIGNMENT)
    log_likelihoods = np.zeros((len(models), len(trials)))
    lattice = np.zeros((trials["fixation_count"].max() + 1, BEAM_WIDTH), NODE)
    transitions = np.zeros(BEAM_WIDTH * 2 * (trials["line_count"].max() + 1), TRANSITION)
    buffers = lattice, transitions, np.zeros((2, BEAM_WIDTH), HYPOTHESIS), np.zeros(TERM_COUNT, TERM)
    for index, model in enumerate(models):
        _search_trials(fixations, trials, lines, model, assignments[index], log_likelihoods[index], *buffers)
    return assignments, log_likelihoods


@partial(compile_function, error_model="numpy", fastmath=True, nogil=True)
def _search_trials(
    fixations: np.ndarray,
    trials: np.ndarray,
    all_lines: np.ndarray,
    model: LineModelParameters,
    assignments: np.ndarray,
    log_likelihoods: np.ndarray,
    lattice: np.ndarray,
    transitions: np.ndarray,
    hypotheses: np.ndarray,
    terms: np.ndarray,
) -> None:
    for trial_index in range(len(trials)):
        trial = trials[trial_index]
        lines = all_lines[trial.first_line : trial.first_line + trial.line_count]
        _initialize_hypothesis(hypotheses[0, 0], terms, lines[0].start, trial.noise, model)
        beam_size, lattice[0, 0].probability = 1, 1.0
        for t in range(trial.fixation_count):
            fixation = fixations[trial.first_fixation + t]
            beam, next_beam = hypotheses[t % 2], hypotheses[1 - t % 2]
            _set_terms(terms, fixation, model)
            noise_sd = model.independent_noise_scale * trial.noise
            observation_variance = noise_sd**2 + (model.landing_sd * fixation.abs_dx) ** 2
            count, max_weight = 0, 0.0
            for i in range(beam_size):
                parent = beam[i]
                _predict_drift(parent, terms, observation_variance)
                radius = SEARCH_RADIUS + 2 * math.sqrt(parent.variance)
                for line in range(-1, len(lines)):
                    if line >= 0 and abs(fixation.y - parent.drift - lines[line].center) > radius:
                        continue
                    # A fixation on another line is either an excursion, or where reading continues.
                    for continues in range(1 if line < 0 or line == parent.line else 2):
                        transition = transitions[count]
                        transition.parent, transition.fixated_line = i, line
                        transition.line = line if continues else parent.line
                        transition.furthest_line = max(transition.line, parent.furthest_line)
                        transition.weight = lattice[t, i].probability * _compute_likelihood(
                            parent, transition, fixation, lines, t == 0, model
                        )
                        max_weight = max(transition.weight, max_weight)
                        count += transition.weight > max_weight * PRUNING_RATIO
            log_likelihoods[trial_index] += math.log(max_weight)
            for j in range(BEAM_WIDTH):
                lattice[t + 1, j].probability = 0
            beam_size, best = 0, _find_best_transition(transitions, count)
            while beam_size < BEAM_WIDTH and best.weight > max_weight * PRUNING_RATIO:
                child = next_beam[beam_size]
                _apply_transition(
                    child, beam[best.parent], best, terms, fixation, lines[best.fixated_line].center
                )
                _merge_transitions(lattice[t + 1, beam_size], child, transitions, count, max_weight)
                beam_size, best = beam_size + 1, _find_best_transition(transitions, count)
        total = 0.0
        for j in range(beam_size):
            if hypotheses[trial.fixation_count % 2, j].furthest_line + 1 < len(lines):
                lattice[trial.fixation_count, j].probability *= model.unfinished_probability
            total += lattice[trial.fixation_count, j].probability
        log_likelihoods[trial_index] += math.log(total)
        for t in range(trial.fixation_count - 1, -1, -1):
            assignment = assignments[trial.first_fixation + t]
            _propagate_backward(assignment, lattice[t + 1], lattice[t], total, model.discard_odds)


@jitable
def _compute_t_density(value: float, scale: float) -> float:
    """Return the density of Student's t distribution with 3 degrees of freedom."""
    return 3.308 * scale**3 / (3 * scale**2 + value**2) ** 2


@jitable
def _compute_likelihood(
    parent: Record,
    transition: Record,
    fixation: Record,
    lines: np.ndarray,
    is_first_fixation: bool,
    model: LineModelParameters,
) -> float:
    """Return the probability of `transition` times the density of the fixation's position given it."""
    source, target, scale = lines[parent.line], lines[transition.fixated_line], model.saccade_scale
    y, line_change = fixation.y - parent.drift, transition.fixated_line - parent.line
    is_repeat = parent.fixated_line < 0 or is_first_fixation
    p_off_line = model.off_line_repeat_probability if is_repeat else model.off_line_probability
    p_resume = model.resume_probability if parent.line < parent.furthest_line else 0.0
    p_excursion = 0.0 if is_first_fixation else model.excursion_probability
    p_jump = model.jump_probability
    if parent.furthest_line == len(lines) - 1:
        p_jump = max(p_jump, model.rereading_probability)
    p_reading = (1 - p_off_line) * (1 - p_jump) * (1 - p_resume) * (1 - p_excursion)
    distance_to_end = source.end - parent.x if parent.x < source.end else 0.0
    p_sweep = model.sweep_probability / (1 + (distance_to_end / scale) ** 2) ** 2 if source.next_dy else 0.0
    jump_x_density = 1 - VERTICAL_SHARE + VERTICAL_SHARE * _compute_t_density(fixation.abs_dx, scale)

    if transition.fixated_line < 0:
        likelihood = p_off_line * jump_x_density * _compute_t_density(y - source.center, OFF_LINE_SCALE)
        if parent.fixated_line < 0:
            dwell_x_density = _compute_t_density(fixation.abs_dx, scale / 4)
            dwell_density = dwell_x_density * _compute_t_density(fixation.abs_dy, SWEEP_STOP_SCALE / 2)
            is_in_text = lines[0].center - TEXT_MARGIN < y < lines[-1].center + TEXT_MARGIN
            return likelihood if is_in_text else likelihood + model.off_line_dwell_probability * dwell_density
        stop_x_density = _compute_t_density(fixation.x - (parent.x + source.start) / 2, 2 * scale)
        stop_y_density = _compute_t_density(y - source.center - source.next_dy / 2, SWEEP_STOP_SCALE)
        p_stop = p_reading * p_sweep * model.sweep_stop_probability
        return likelihood + p_stop * stop_x_density * stop_y_density

    if line_change == 0:
        forward_density = _compute_t_density(fixation.x - parent.x - scale / 2, scale)
        p_long = model.long_saccade_probability
        likelihood = p_reading * (1 - p_sweep) * ((1 - p_long) * forward_density + p_long)
    else:
        y += UNDERSHOOT if line_change > 0 else -UNDERSHOOT
        is_excursion = transition.line == parent.line
        line_share = UNREAD_LINE_SHARE if transition.fixated_line > parent.furthest_line else READ_LINE_SHARE
        likelihood = (p_excursion if is_excursion else p_jump) * jump_x_density * line_share / line_change**2
        if transition.line == parent.furthest_line and not is_excursion:
            likelihood += p_resume * jump_x_density
        if line_change == 1 and not is_excursion:
            landing_density = _compute_t_density(fixation.x - target.start - scale / 2, scale)
            likelihood += p_reading * p_sweep * (1 - model.sweep_stop_probability) * landing_density
    overshoot = (
        abs(fixation.x - target.start) + abs(fixation.x - target.end) - (target.end - target.start)
    ) / 2
    likelihood /= (1 + (overshoot / scale) ** 2) ** 2
    # The density of y is Student's t with 5 degrees of freedom.
    t_kernel = 1 + (y - target.center) ** 2 / (5 * parent.variance)
    return likelihood * 0.3796 / (math.sqrt(parent.variance) * t_kernel**3)


@jitable
def _initialize_hypothesis(
    hypothesis: Record, terms: np.ndarray, x: float, noise: float, model: LineModelParameters
) -> None:
    hypothesis.line, hypothesis.furthest_line, hypothesis.fixated_line, hypothesis.x = 0, 0, 0, x
    for k in range(TERM_COUNT):
        if k == 0:
            sd = model.offset_sd
        elif k == NOISE_TERM:
            sd = model.correlated_noise_scale * noise
        else:
            sd = model.curvature_sd / k
        terms[k].prior_variance, hypothesis.mean[k] = sd**2, 0
        for m in range(TERM_COUNT):
            hypothesis.covariance[k, m] = sd**2 if k == m else 0.0


@jitable
def _set_terms(terms: np.ndarray, fixation: Record, model: LineModelParameters) -> None:
    """Set each term's `basis` value at the fixation's x, and its `decay` over the incoming saccade."""
    distance, cosine = fixation.abs_dx + FIXATION_DISTANCE, fixation.cosine
    terms[0].basis = terms[NOISE_TERM].basis = 1
    terms[1].basis, terms[2].basis, terms[3].basis = cosine, 2 * cosine**2 - 1, 4 * cosine**3 - 3 * cosine
    decay = math.exp(-distance * model.drift_change_rate**2 / 2)
    terms[0].decay = terms[1].decay = terms[2].decay = terms[3].decay = decay
    terms[NOISE_TERM].decay = math.exp(-distance / NOISE_DECAY_DISTANCE)


@jitable
def _predict_drift(hypothesis: Record, terms: np.ndarray, observation_variance: float) -> None:
    """Run the Kalman prediction step for the next fixation, in place."""
    drift, variance = 0.0, observation_variance
    for k in range(TERM_COUNT):
        term, gain = terms[k], 0.0
        for m in range(TERM_COUNT):
            process_variance = (1 - term.decay**2) * term.prior_variance if k == m else 0.0
            hypothesis.covariance[k, m] = (
                hypothesis.covariance[k, m] * term.decay * terms[m].decay + process_variance
            )
            gain += hypothesis.covariance[k, m] * terms[m].basis
        hypothesis.mean[k], hypothesis.gain[k] = hypothesis.mean[k] * term.decay, gain
        drift += hypothesis.mean[k] * term.basis
        variance += gain * term.basis
    hypothesis.drift, hypothesis.variance = drift, variance


@jitable
def _apply_transition(
    child: Record, parent: Record, transition: Record, terms: np.ndarray, fixation: Record, line_center: float
) -> None:
    """Set `child` to the state after `transition`, with a Kalman update unless the fixation is off-line."""
    child.line, child.furthest_line = transition.line, transition.furthest_line
    child.fixated_line = transition.fixated_line
    child.x, child.drift = fixation.x if transition.fixated_line == transition.line else parent.x, 0
    precision = 0.0 if transition.fixated_line < 0 else 1 / parent.variance
    innovation = fixation.y - parent.drift - line_center
    for k in range(TERM_COUNT):
        child.mean[k] = parent.mean[k] + precision * parent.gain[k] * innovation
        child.drift += child.mean[k] * terms[k].basis
        for m in range(TERM_COUNT):
            child.covariance[k, m] = parent.covariance[k, m] - precision * parent.gain[k] * parent.gain[m]


@jitable
def _find_best_transition(transitions: np.ndarray, count: int) -> Record:
    best = transitions[0]
    for m in range(count):
        if transitions[m].weight > best.weight:
            best = transitions[m]
    return best


@jitable
def _merge_transitions(
    node: Record, hypothesis: Record, transitions: np.ndarray, count: int, max_weight: float
) -> None:
    """Move the weight of all transitions into the state of `hypothesis` to `node`, recording it by parent."""
    node.line, node.drift = hypothesis.fixated_line, hypothesis.drift
    for i in range(BEAM_WIDTH):
        node.parent_weights[i] = 0
    for m in range(count):
        transition = transitions[m]
        if (
            transition.line == hypothesis.line
            and transition.fixated_line == hypothesis.fixated_line
            and transition.furthest_line == hypothesis.furthest_line
        ):
            node.parent_weights[transition.parent], transition.weight = transition.weight / max_weight, 0
            node.probability += node.parent_weights[transition.parent]
    for i in range(BEAM_WIDTH):
        node.parent_weights[i] /= node.probability


@jitable
def _propagate_backward(
    assignment: Record, nodes: np.ndarray, parent_nodes: np.ndarray, total: float, discard_odds: float
) -> None:
    """Set one fixation's `assignment`, and distribute the posterior of its `nodes` over `parent_nodes`."""
    best_score = 0.0
    for i in range(BEAM_WIDTH):
        parent_nodes[i].probability = 0
    for j in range(BEAM_WIDTH):
        node, probability = nodes[j], 0.0
        if node.probability == 0:
            continue
        for i in range(BEAM_WIDTH):
            probability += nodes[i].probability / total if nodes[i].line == node.line else 0.0
            parent_nodes[i].probability += node.probability * node.parent_weights[i]
        score = probability / discard_odds if node.line < 0 else probability
        if score > best_score:
            best_score = score
            assignment.line, assignment.probability, assignment.drift = node.line, probability, node.drift
