import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.model_data import make_reading_times
from yomiato import YomiatoError, fit

TABLE = make_reading_times()


def test_compare_refits_by_maximum_likelihood():
    formulas = ["gaze_ms ~ 品詞 + (1 | participant)", "gaze_ms ~ (1 | participant)", "gaze_ms ~ 1"]
    largest, *others = (fit(formula, TABLE) for formula in formulas)
    table = largest.compare(*others)
    likelihoods = [fit(formula, TABLE, reml=False).log_likelihood for formula in reversed(formulas)]
    assert list(table.index) == formulas[::-1]
    assert table["df"].tolist() == [pd.NA, 1, 2]
    np.testing.assert_allclose(table["p"][1:], stats.chi2.sf(2 * np.diff(likelihoods), [1, 2]))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("gaze_ms ~ unit + log(item) + (1 | participant)", "different rows"),
        ("log(gaze_ms) ~ unit + length + (1 | participant)", "differ in response"),
        ("gaze_ms ~ 品詞 + (1 | participant)", "not nested"),
        ("gaze_ms ~ unit + length + (1 | item)", "not nested"),
        ("gaze_ms ~ unit + (1 | participant)", "not nested"),
    ],
)
def test_compare_rejects_incomparable_models(other, message):
    with pytest.raises(YomiatoError, match=message):
        fit("gaze_ms ~ unit + (1 | participant)", TABLE).compare(fit(other, TABLE))
