"""Test whether two groups of text pairs differ in mean similarity.

n participants give n(n - 1)/2 pairs. A rank-sum test treats these as independent, so its p-value is far too small.
The permutation test permutes participants instead of pairs.
"""

import numpy as np
import pandas as pd

PERMUTATIONS_PER_BLOCK = 500


def compare_pair_groups(
    first: pd.DataFrame,
    second: pd.DataFrame,
    score_columns: list[str],
    permutation_count: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return the means, sample sizes and p-values of two groups, with one row per score.

    `first` and `second` have one row per pair, with the columns `participant_1` and `participant_2`.
    """
    from scipy.stats import mannwhitneyu

    first_values, second_values = (compute_pseudo_values(pairs, score_columns) for pairs in (first, second))
    p_values, adjusted_p_values = run_permutation_test(first_values, second_values, permutation_count, rng)
    return pd.DataFrame(
        {
            "score": score_columns,
            "first_mean": first[score_columns].mean().to_numpy(),
            "second_mean": second[score_columns].mean().to_numpy(),
            "first_pairs": len(first),
            "second_pairs": len(second),
            "first_people": len(first_values),
            "second_people": len(second_values),
            "p_rank_sum": [
                mannwhitneyu(first[name].round(12), second[name].round(12)).pvalue for name in score_columns
            ],
            "p_permutation": p_values,
            "p_permutation_adjusted": adjusted_p_values,
        }
    )


def compute_pseudo_values(pairs: pd.DataFrame, score_columns: list[str]) -> pd.DataFrame:
    """Return each participant's jackknife pseudo-value of the mean, or NaN if one is in every pair.

    Unlike participant means, pseudo-values have the variance that the standard error of the overall mean implies.
    """
    between_pairs = pairs[pairs["participant_1"] != pairs["participant_2"]]
    by_participant = pd.concat(
        [
            pairs.set_index("participant_1")[score_columns],
            between_pairs.set_index("participant_2")[score_columns],
        ]
    ).groupby(level=0)
    remaining_counts = (len(pairs) - by_participant.size()).where(lambda count: count > 0)
    jackknife_means = (pairs[score_columns].sum() - by_participant.sum()).div(remaining_counts, axis=0)
    deviations = jackknife_means.mean(skipna=False) - jackknife_means
    return pairs[score_columns].mean() + (len(jackknife_means) - 1) * deviations


def run_permutation_test(
    first: pd.DataFrame, second: pd.DataFrame, permutation_count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's two-sided p-value for Welch's t, and its max-t adjustment over all columns.

    The tables are indexed by participant. The two rows of a participant in both groups are swapped at random, and
    the group labels of all other participants are permuted.
    """
    paired = first.index.intersection(second.index)
    blocks = [first.loc[paired], second.loc[paired], first.drop(paired), second.drop(paired)]
    values = np.vstack(blocks)
    if np.isnan(values).any():
        return np.full(values.shape[1], np.nan), np.full(values.shape[1], np.nan)
    values = (values - values.mean(axis=0)).round(12)
    is_first = np.repeat([True, False, True, False], list(map(len, blocks)))
    observed_t = _compute_welch_t(values, is_first[None])[0] * (1 - 1e-9)
    exceedances, max_t_exceedances = np.ones((2, values.shape[1]))
    for start in range(0, permutation_count, PERMUTATIONS_PER_BLOCK):
        block_size = min(PERMUTATIONS_PER_BLOCK, permutation_count - start)
        is_unswapped = rng.random((block_size, len(paired))) < 0.5
        unpaired_labels = rng.permuted(np.tile(is_first[2 * len(paired) :], (block_size, 1)), axis=1)
        t = _compute_welch_t(values, np.hstack([is_unswapped, ~is_unswapped, unpaired_labels]))
        exceedances += (t >= observed_t).sum(axis=0)
        max_t_exceedances += (t.max(axis=1, keepdims=True) >= observed_t).sum(axis=0)
    return exceedances / (permutation_count + 1), max_t_exceedances / (permutation_count + 1)


def _compute_welch_t(values: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Return the absolute t statistic for each row of `is_first` and each column of `values`."""
    means, variances = [], []
    for is_member in (is_first, ~is_first):
        group_size = is_member[0].sum()
        weights = is_member / group_size
        means.append(weights @ values)
        variances.append((weights @ values**2 - means[-1] ** 2) / (group_size - 1))
    return abs(means[0] - means[1]).round(12) / np.sqrt(np.maximum(sum(variances), 1e-14))
