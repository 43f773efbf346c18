import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress

from yomiato import YomiatoError, YomiatoWarning, add_residuals


def make_times(seed=0, row_count=60):
    rng = np.random.default_rng(seed)
    length = rng.integers(1, 9, row_count)
    total = np.where(rng.random(row_count) < 0.2, 0, 200 + 20 * length + rng.gamma(2, 60, row_count))
    return pd.DataFrame(
        {"participant": np.resize(["a", "b"], row_count), "length": length, "total_ms": total}
    )


@given(st.integers(0, 1000))
def test_add_residuals_regresses_fixated_units_per_participant(seed):
    times = add_residuals(make_times(seed).set_axis([7] * 60), "total_ms")
    assert times.loc[times["total_ms"] == 0, "total_z"].isna().all()
    for _, participant_times in times[times["total_ms"] > 0].groupby("participant"):
        regression = linregress(participant_times["length"], participant_times["total_ms"])
        residual = (
            participant_times["total_ms"]
            - regression.intercept
            - regression.slope * participant_times["length"]
        ).to_numpy()
        z = residual / np.sqrt((residual**2).sum() / (len(participant_times) - 2))
        assert participant_times["total_residual_ms"].to_numpy() == pytest.approx(residual)
        assert participant_times["total_z"].to_numpy() == pytest.approx(z)
        assert participant_times["total_flag"].fillna("").tolist() == [
            "**" if v >= 2.5 else "*" if v >= 2 else "" for v in abs(z)
        ]


@pytest.mark.parametrize(
    "flags", [{"practice": [True] * 10 + [False] * 50}, {"excluded": ["blink"] * 10 + [None] * 50}]
)
def test_add_residuals_skips_practice_and_excluded_rows(flags):
    z = add_residuals(make_times().assign(**flags), "total_ms")["total_z"]
    assert z[:10].isna().all()
    pd.testing.assert_series_equal(z[10:], add_residuals(make_times()[10:], "total_ms")["total_z"])


def test_add_residuals_supports_covariates_and_log_scale():
    times = make_times().query("participant == 'a' and total_ms > 0")
    times = times.assign(kind=np.resize(list("xyz"), len(times)), position=np.arange(len(times)))
    design = np.column_stack([times["length"], times["position"], *(times["kind"] == k for k in "xyz")])
    logs = np.log(times["total_ms"].to_numpy())
    actual = add_residuals(times, "total_ms", covariates=["kind", "position"], log=True)["total_residual_log"]
    assert actual.to_numpy() == pytest.approx(logs - design @ np.linalg.lstsq(design, logs)[0])


def test_add_residuals_does_not_zero_fill_screens_without_gaze():
    times = make_times().assign(first_pass_ms=lambda t: t["total_ms"].replace(0, np.nan))
    times.loc[:5, ["total_ms", "first_pass_ms"]] = np.nan
    z = add_residuals(times, "first_pass_ms", convention="zero-filled")["first_pass_z"]
    assert z.isna().tolist() == [True] * 6 + [False] * 54


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"total_ms": 0}, "too few"), ({"length": 3}, "same length"), ({"total_ms": 250}, "do not vary")],
)
def test_add_residuals_warns_when_regression_is_not_estimable(change, reason):
    with pytest.warns(YomiatoWarning, match=f"participant a, b: .*{reason}"):
        assert add_residuals(make_times().assign(**change), "total_ms")["total_z"].isna().all()


def test_add_residuals_rejects_invalid_arguments():
    with pytest.raises(YomiatoError, match="no column 'gaze_ms'"):
        add_residuals(make_times(), "gaze_ms")
    with pytest.raises(YomiatoError, match="Unknown convention"):
        add_residuals(make_times(), "total_ms", convention="paper")
