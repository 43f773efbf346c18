import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yomiato.summaries.scoring.significance import (
    compare_pair_groups,
    compute_pseudo_values,
    run_permutation_test,
)


def simulate_pairs(rng, participants):
    """Return all pairs, each scored as the sum of its two participant effects and noise."""
    participant_effects = rng.normal(size=len(participants))
    first, second = np.triu_indices(len(participants), 1)
    values = participant_effects[first] + participant_effects[second] + rng.normal(size=len(first))
    return pd.DataFrame(
        {"participant_1": participants[first], "participant_2": participants[second], "x": values}
    )


def test_permutation_test_controls_type_1_error_unlike_rank_sum():
    rng = np.random.default_rng(0)
    groups = np.arange(10), np.arange(10, 35)
    tests = pd.concat(
        compare_pair_groups(*(simulate_pairs(rng, participants) for participants in groups), ["x"], 199, rng)
        for _ in range(200)
    )
    assert (tests["p_rank_sum"] <= 0.05).mean() > 0.3
    assert 0.01 <= (tests["p_permutation"] <= 0.05).mean() <= 0.09


def test_compute_pseudo_values_matches_jackknife():
    pairs = simulate_pairs(np.random.default_rng(0), np.arange(6))
    jackknife_means = [
        pairs.query("participant_1 != @k and participant_2 != @k")["x"].mean() for k in range(6)
    ]
    assert compute_pseudo_values(pairs, ["x"])["x"].tolist() == pytest.approx(
        6 * pairs["x"].mean() - 5 * np.array(jackknife_means)
    )


@pytest.mark.parametrize(("offset", "permutation_type"), [(0, "samples"), (10, "independent")])
def test_run_permutation_test_matches_scipy(offset, permutation_type):
    rng = np.random.default_rng(2)
    first, second = rng.normal(size=6), rng.normal(0.8, size=6)

    def compute_welch_t(a, b, axis):
        return abs(stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic)

    exact = stats.permutation_test(
        (first, second), compute_welch_t, permutation_type=permutation_type, alternative="greater"
    )
    p, _ = run_permutation_test(pd.DataFrame(first), pd.DataFrame(second, np.arange(6) + offset), 20_000, rng)
    assert p[0] == pytest.approx(exact.pvalue, abs=0.01)
