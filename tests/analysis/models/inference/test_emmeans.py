import numpy as np
import pandas as pd
import pytest

from tests.support.dependencies import require_dependency
from tests.support.emmeans_reference import CASES, run_emmeans


@pytest.fixture(scope="module")
def reference_directory(tmp_path_factory):
    require_dependency(program="Rscript")
    directory = tmp_path_factory.mktemp("emmeans")
    run_emmeans(directory)
    return directory


def test_follow_ups_equal_emmeans_and_lmertest(reference_directory):
    for case in CASES:
        means, pairs, terms = case.run_follow_ups(case.fit_model())
        r_means, r_pairs, r_terms = (
            pd.read_csv(reference_directory / f"{case.name}-{part}.csv")
            for part in ["means", "pairs", "terms"]
        )
        assert means[case.factors.split()].equals(r_means[case.factors.split()])
        # emmeans subtracts the later level from the earlier one.
        reversed_pairs = pairs.assign(
            estimate=-pairs["estimate"], lower=-pairs["upper"], upper=-pairs["lower"]
        )
        columns = ["estimate", "se", "df", "lower", "upper"]
        comparisons = [
            (means[columns], r_means.iloc[:, -5:]),
            (reversed_pairs[[*columns, "p"]], r_pairs.iloc[:, [-7, -6, -5, -4, -3, -1]]),
        ]
        if case.family == "gaussian":
            comparisons.append((terms, r_terms[["F value", "NumDF", "DenDF", "Pr(>F)"]]))
        else:
            comparisons.append((terms["p"], r_terms.set_index("model term").loc[terms.index, "p.value"]))
        for actual, expected in comparisons:
            np.testing.assert_allclose(actual, expected, rtol=1e-3, err_msg=case.name)
