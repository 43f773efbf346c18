"""Tests of lagged predictors."""

import numpy as np
import pytest

from tests.support.reading_data_factory import compute_result_tables, create_window_data, create_windows


def test_lags_follow_the_units_of_a_trial_in_any_row_order():
    rng = np.random.default_rng(0)
    windows = create_windows(rng, 4, 4)
    windows = windows.assign(surprisal=rng.random(len(windows)), unit=windows["unit"] * 10)
    windows.loc[2, "reading_ms"] = 60_000
    windows = windows.drop(6).sample(frac=1, random_state=0).reset_index(drop=True)
    model = {"name": "m", "table": "self-paced", "formula": "reading_ms ~ previous3_surprisal + (1 | item)"}
    [table] = compute_result_tables(
        create_window_data(windows), "self-paced", analysis={"lags": 2}, models=[model]
    )
    rows = {(row.participant, row.item, row.unit): row for row in table.itertuples()}

    def look_up(row, distance, column):
        chain = [
            rows.get((row.participant, row.item, row.unit - 10 * step)) for step in range(1, distance + 1)
        ]
        value = getattr(chain[-1], column) if all(chain) else np.nan
        return np.nan if value == 60_000 else value

    for name, distance, column in [
        ("previous_reading_ms", 1, "reading_ms"),
        ("previous2_reading_ms", 2, "reading_ms"),
        ("previous3_surprisal", 3, "surprisal"),
    ]:
        expected = [look_up(row, distance, column) for row in rows.values()]
        assert table[name].tolist() == pytest.approx(expected, nan_ok=True)
    assert "previous_surprisal" not in table


def test_a_lag_can_be_a_residual_covariate():
    data = create_window_data(create_windows(np.random.default_rng(0)))
    [table] = compute_result_tables(
        data, "self-paced", analysis={"residual_covariates": ["previous2_length"]}
    )
    assert table["reading_z"].isna().equals(table["unit"] <= 2)
