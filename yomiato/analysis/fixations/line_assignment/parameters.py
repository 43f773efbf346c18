"""Parameters of the line-assignment model. The vertical unit is the line pitch, the horizontal the text width."""

from typing import NamedTuple


class LineModelParameters(NamedTuple):
    """Transition probabilities of gaze between lines, and standard deviations of the tracker's vertical error.

    An off-line fixation is one that belongs to no line.
    """

    # Transition probabilities.
    sweep_probability: float = 0.6  # a return sweep from the very end of a line
    sweep_stop_probability: float = 0.15  # a return sweep stops between the two lines
    long_saccade_probability: float = 0.01  # a saccade within a line lands uniformly on it
    jump_probability: float = 0.003  # a change of line that is not a return sweep
    rereading_probability: float = 0.02  # the same, once the last line has been reached
    excursion_probability: float = 0.01  # one fixation on another line, after which reading continues
    resume_probability: float = 0.05  # a return to the furthest line read, from an earlier line
    off_line_probability: float = 0.01  # an off-line fixation
    off_line_repeat_probability: float = 0.15  # another one at any position, or one before reading starts
    off_line_dwell_probability: float = 0.45  # another one next to the last, above or below the text
    unfinished_probability: float = 0.005  # the last line is never reached

    saccade_scale: float = 0.09  # of saccade amplitudes, and of a return sweep's launch and landing positions

    # Standard deviations of the vertical error.
    offset_sd: float = 0.35  # constant over the screen
    curvature_sd: float = 0.2  # tilt and curvature across the text
    drift_change_rate: float = 0.25  # the proportion of both that is renewed over one text width of saccades
    correlated_noise_scale: float = 0.7  # shared by adjacent fixations, as a multiple of the trial's noise
    independent_noise_scale: float = 0.5  # of a single fixation, as a multiple of the trial's noise
    landing_sd: float = 0.15  # added by a saccade of one text width

    discard_odds: float = 25.0  # how much more probable no line must be than the best line


def build_model_variants(steady: LineModelParameters) -> list[LineModelParameters]:
    """Return parameters for four levels of drift: none, smooth, `steady` and unstable, in that order."""
    # Where y is reliable, few assumptions about the reading order are needed.
    free_order = steady._replace(jump_probability=0.03, resume_probability=0.3, off_line_probability=0.002)
    smooth = free_order._replace(
        drift_change_rate=0.2, correlated_noise_scale=0.0, independent_noise_scale=0.75, landing_sd=0.0
    )
    drift_free = smooth._replace(offset_sd=0.0, curvature_sd=0.0, unfinished_probability=1.0)
    unstable = steady._replace(
        offset_sd=2 * steady.offset_sd, correlated_noise_scale=2 * steady.correlated_noise_scale
    )
    return [drift_free, smooth, steady, unstable]
