import numpy as np
import pytest

from tests.support.model_data import make_reading_times
from yomiato import fit

TABLE = make_reading_times()


def test_fit_drops_and_reports_dependent_columns():
    table = TABLE.assign(twice=TABLE["length"] * 2 + 1, constant=0.1)
    model = fit("gaze_ms ~ length + twice + constant + unit + (length + twice | participant)", table)
    full_rank = fit("gaze_ms ~ length + unit + (length | participant)", table)
    assert model.dropped_columns == ("twice", "constant")
    assert "rank-deficient" in str(model)
    assert "random effects of participant follow" in str(model)
    assert model.log_likelihood == pytest.approx(full_rank.log_likelihood)
    np.testing.assert_allclose(model.predict(table), full_rank.predict(), rtol=1e-6)
