import pickle

import numpy as np
import pandas as pd
import pytest

from tests.support.model_data import make_reading_times
from yomiato import YomiatoError, fit

TABLE = make_reading_times()


def test_singular_groups_names_zero_variance_group():
    table = TABLE.assign(y=TABLE["gaze_ms"] - TABLE.groupby("unit")["gaze_ms"].transform("mean"))
    model = fit("y ~ (1 | participant) + (1 | unit)", table)
    assert (model.converged, model.singular_groups) == (True, ("unit",))
    assert "singular" in model.notes[0]


def test_random_effects_table_matches_covariances():
    model = fit("gaze_ms ~ length + (length | participant) + (length || item)", TABLE)
    covariance, table = model.random_covariances["participant"].to_numpy(), model.random_effects
    assert table["group"].tolist() == ["participant", "participant", "item", "item"]
    np.testing.assert_allclose(table["sd"][:2] ** 2, covariance.diagonal())
    correlation = covariance[0, 1] / np.sqrt(covariance.diagonal().prod())
    np.testing.assert_allclose(table["r (Intercept)"], [np.nan, correlation, np.nan, np.nan])


def test_predict_reuses_fitted_scaling_and_coding():
    formula = "gaze_ms ~ scale(frequency) + poly(length, 2) + 品詞 + (center(length) | participant) + (1 | item/unit)"
    model = pickle.loads(pickle.dumps(fit(formula, TABLE)))
    rows = TABLE[TABLE["品詞"] == "動詞"].iloc[::-9].astype({"品詞": "str", "item": float})
    pd.testing.assert_series_equal(model.predict(rows), model.predict()[rows.index])
    average = model.predict(rows.drop(columns="participant"), random=False)
    pd.testing.assert_series_equal(average, model.predict(random=False)[rows.index])
    pd.testing.assert_series_equal(model.predict(rows.assign(participant="new", item=99)), average)
    assert model.predict(rows.assign(品詞=None)).isna().all()
    with pytest.raises(YomiatoError, match="without the level '助詞'"):
        model.predict(rows.assign(品詞="助詞"))


def test_notes_report_numbers_stored_as_text():
    table = TABLE.assign(size=[".", "1", "2", "3", "4", "5"] * (len(TABLE) // 6))
    assert "size holds text, such as '.'" in fit("gaze_ms ~ size", table).notes[0]
    assert not fit("gaze_ms ~ factor(size) + 品詞", table).notes
