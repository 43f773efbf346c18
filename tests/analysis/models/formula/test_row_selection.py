import numpy as np
import pandas as pd
import pytest

from tests.support.model_data import make_reading_times
from yomiato import fit

TABLE = make_reading_times()


def test_fit_counts_dropped_rows_and_aligns_residuals():
    table = TABLE.set_axis([7] * 3 + list(range(10, len(TABLE) + 7)))
    table.loc[[10, 11], "gaze_ms"] = 0
    table.loc[12, "gaze_ms"], table.loc[13, "participant"], table.loc[14, "condition"] = np.nan, None, ""
    original, formula = table.copy(), "log(gaze_ms) ~ condition + (1 | participant)"
    model = fit(formula, table)
    pd.testing.assert_frame_equal(table, original)
    assert list(model.dropped_rows) == [10, 11, 12, 13, 14]
    assert model.notes == (
        f"5 of {len(table)} rows were dropped: 1 where gaze_ms is missing; 2 where log(gaze_ms) is not a finite "
        "number, such as the log of 0; 1 where condition is missing; 1 where participant is missing.",
    )
    complete = table.drop(index=model.dropped_rows)
    assert model.log_likelihood == pytest.approx(fit(formula, complete).log_likelihood)
    assert model.residuals.index.equals(table.index)
    np.testing.assert_allclose(
        model.residuals.dropna(), np.log(complete["gaze_ms"]) - model.predict(complete)
    )


def test_fit_drops_flagged_rows_unless_formula_reads_flag():
    excluded, practice = TABLE["item"] == 1, TABLE["item"] == 2
    table = TABLE.assign(excluded=np.where(excluded, "low accuracy", ""), practice=practice)
    model = fit("gaze_ms ~ length", table)
    np.testing.assert_allclose(
        model.coefficients, fit(model.formula, TABLE[~excluded & ~practice]).coefficients
    )
    assert f"{practice.sum()} where the column practice" in model.notes[0]
    arrow = table.assign(length=table["length"].where(table["item"] != 3)).convert_dtypes(
        dtype_backend="pyarrow"
    )
    assert fit(model.formula, arrow).n_rows == (~TABLE["item"].isin([1, 2, 3])).sum()
    assert fit("gaze_ms ~ practice", table).n_rows == (~excluded).sum()
    assert fit("gaze_ms ~ length", table[practice]).n_rows == practice.sum()
    assert fit("gaze_ms ~ length", TABLE.assign(practice=TABLE["item"], excluded="no")).n_rows == len(TABLE)
