"""The split-half reliability of participants' effects, over many random splits (Parsons, Kruijt and Fox 2019)."""

import numpy as np
import pandas as pd

from yomiato.analysis.models.formula.contrasts import Factor, format_difference
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.analysis.models.inference.reference_grid import list_factors
from yomiato.analysis.models.inference.t_tests import FittedModel
from yomiato.core.errors import YomiatoError

MIN_PARTICIPANTS = 4
MAX_SPLITS = 100_000


def estimate_reliability(
    model: FittedModel, factor: str, *, group: str = "participant", splits: int = 500, seed: int = 0
) -> pd.DataFrame:
    """Estimate how reliably the fitted rows measure each participant's own effect of `factor`.

    Each participant's trials in each level are split into halves at random. The effect in a half is the difference
    of the mean responses. If `item` is a grouping factor, the rows of one item stay in one half.

    Parameters
    ----------
    factor
        A factor of the fixed terms that varies within `group`.
    group
        The grouping factor whose effects are measured.
    splits
        The number of random splits.
    seed
        The seed of the splits.

    Returns
    -------
    pandas.DataFrame
        A row for each `contrast` of a level with the first. `split_half_r` is the mean correlation of the halves'
        effects and `reliability` its Spearman-Brown correction. `lower` to `upper` covers the corrected values of
        95% of the splits. `participants` counts those with two or more trials in both levels. With fewer than
        four, the other values are missing.

    Raises
    ------
    YomiatoError
        If `factor` or `group` is not in the model, or `splits` is out of range.

    Examples
    --------
    >>> model.estimate_reliability("clause")  # doctest: +SKIP
    """
    design = model.design
    variable = next(
        (other for other in list_factors(design) if other.name in (factor, f"factor({factor})")), None
    )
    groups = {grouping.name: grouping.factor for grouping in design.groupings}
    if variable is None or group not in groups:
        raise YomiatoError(
            f"{design.formula.text} needs the fixed factor {factor!r} and a random term of {group!r}. "
            "Correct the names.",
            "unknown-factor",
        )
    if not 1 <= splits <= MAX_SPLITS:
        raise YomiatoError(f"splits={splits} is out of range. Give 1 to {MAX_SPLITS:,}.", "bad-argument")
    values, levels = design.fixed_values[variable], design.codings[variable].levels
    assert isinstance(values, Factor)
    shape = (len(groups[group].levels), len(levels))
    cells = groups[group].codes * len(levels) + values.get_label_indices(levels)
    halves = _split_cells(*_average_trials(design, cells, group), shape[0] * shape[1], splits, seed)
    halves = halves.reshape(2, splits, *shape)
    rows = [
        {"contrast": format_difference(level, levels[0])}
        | _summarize_splits(halves[..., index] - halves[..., 0])
        for index, level in enumerate(levels[1:], 1)
    ]
    return pd.DataFrame(
        rows, columns=["contrast", "split_half_r", "reliability", "lower", "upper", "participants"]
    )


def _average_trials(design: ModelDesign, cells: np.ndarray, group: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the cell and the mean response of each trial."""
    items = [
        grouping.factor
        for grouping in design.groupings
        if grouping.name != group and grouping.variables[-1].name == "item"
    ]
    if not items:
        return cells, design.response
    item_count = len(items[0].levels)
    trials, indices = np.unique(cells * item_count + items[0].codes, return_inverse=True)
    return trials // item_count, np.bincount(indices, design.response) / np.bincount(indices)


def _split_cells(
    cells: np.ndarray, responses: np.ndarray, cell_count: int, splits: int, seed: int
) -> np.ndarray:
    """Return the mean response by half, split and cell. It is NaN for a cell with fewer than two trials."""
    rng = np.random.default_rng(seed)
    means = np.full((2, splits, cell_count), np.nan)
    sizes = np.bincount(cells, minlength=cell_count)
    for cell, values in enumerate(np.split(responses[np.argsort(cells, kind="stable")], sizes.cumsum()[:-1])):
        if len(values) > 1:
            shuffled = rng.permuted(np.broadcast_to(values, (splits, len(values))), axis=1)
            means[:, :, cell] = shuffled[:, ::2].mean(axis=1), shuffled[:, 1::2].mean(axis=1)
    return means


def _summarize_splits(effects: np.ndarray) -> dict[str, object]:
    """Summarize `effects`, which are indexed by half, split and participant."""
    effects = effects[..., np.isfinite(effects[0, 0])]
    if (participant_count := effects.shape[-1]) < MIN_PARTICIPANTS:
        return {"participants": participant_count}
    first, second = effects - effects.mean(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        r = (first * second).sum(axis=1) / np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))
    if not len(r := r[np.isfinite(r)]):
        return {"participants": participant_count}
    statistics = np.array([r.mean(), *np.quantile(r, [0.025, 0.975])])
    # The absolute value keeps a negative correlation's correction above -1.
    reliability, lower, upper = 2 * statistics / (1 + np.abs(statistics))
    return {
        "split_half_r": statistics[0],
        "reliability": reliability,
        "lower": lower,
        "upper": upper,
        "participants": participant_count,
    }
