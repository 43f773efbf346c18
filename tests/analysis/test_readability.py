import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from yomiato.analysis.readability import readability
from yomiato.core.errors import YomiatoError


def simulate_times(
    seed, extra_ms=(0, 0, 0), extra_length=(0, 0, 0), reader_count=12, item_count=9, text_sd=15, reader_sd=10
):
    """Simulate a Latin square, with random effects for each version of a text and each reader's condition."""
    rng, condition_count = np.random.default_rng(seed), len(extra_ms)
    reader, item, unit = (indices.ravel() for indices in np.indices((reader_count, item_count, 8)))
    version = (reader + item) % condition_count
    length = (rng.integers(1, 7, (item_count, condition_count, 8)) + np.array(extra_length)[:, None])[
        item, version, unit
    ]
    time = (
        rng.normal(300, 40, reader_count)[reader]
        + rng.normal(30, 5, reader_count)[reader] * length
        + np.array(extra_ms)[version]
        + rng.normal(0, 20, item_count)[item]
        + rng.normal(0, text_sd, (item_count, condition_count))[item, version]
        + rng.normal(0, reader_sd, (reader_count, condition_count))[reader, version]
        + rng.normal(0, 40, len(unit))
    )
    names = np.array(list("abcdef"))[version]
    return pd.DataFrame(
        {"participant": reader, "item": item, "condition": names, "length": length, "ms": time}
    )


def test_readability_adjusts_for_word_length():
    times = simulate_times(1, extra_ms=(-40, 0, 40), extra_length=(4, 2, 0), reader_count=30, item_count=30)
    assert times.groupby("condition")["ms"].mean().is_monotonic_decreasing
    table = readability(times, "ms", "condition")
    assert table["condition"].tolist() == ["a", "b", "c"]
    assert table["rank"].tolist() == [1, 2, 3]
    assert table["adjusted_ms"].to_numpy() == pytest.approx([-40, 0, 40], abs=8)


def test_readability_condition_intervals_have_nominal_coverage():
    tables = pd.concat(readability(simulate_times(seed), "ms", "condition") for seed in range(100))
    assert 0.91 <= ((tables["lower"] < 0) & (tables["upper"] > 0)).mean() <= 0.99
    assert set(tables["interval_over"]) == {"readers and texts"}


def test_readability_intervals_stay_wide_with_many_readers_and_few_texts():
    table = readability(simulate_times(2, reader_count=300, item_count=6, text_sd=30), "ms", "condition")
    assert (table["upper"] - table["lower"]).min() > 20


def test_readability_gives_the_paired_t_interval_for_two_versions_of_one_text():
    rng = np.random.default_rng(3)
    ms = rng.normal(400, 80, (10, 1)) + rng.normal([0, 30], 20, (10, 2))
    times = pd.DataFrame(ms, columns=["a", "b"]).rename_axis("participant").reset_index()
    times = times.melt("participant", var_name="condition", value_name="ms").assign(item="one", length=5)
    row = readability(times, "ms", "condition").set_index("condition").loc["b"]
    interval = stats.ttest_rel(ms[:, 1], ms[:, 0]).confidence_interval()
    assert [2 * row["lower"], 2 * row["upper"]] == pytest.approx(list(interval), rel=1e-3)
    assert row["interval_over"] == "readers"


def test_readability_item_intervals_have_nominal_coverage():
    datasets = (
        simulate_times(seed, (0,), (0,), text_sd=0).assign(item=lambda rows: rows.index % 8)
        for seed in range(40)
    )
    tables = pd.concat(readability(times, "ms") for times in datasets)
    assert 0.91 <= ((tables["lower"] < 0) & (tables["upper"] > 0)).mean() <= 0.99


def test_readability_averages_scores_over_texts_not_rows():
    times = simulate_times(4, (0, 0), (0, 0), item_count=2).assign(
        score_rouge=lambda rows: rows["item"] + (rows["condition"] == "b") * 10
    )
    times = times[(times["item"] == 0) | (times["participant"] < 4)]
    table = readability(times, "ms", "condition").set_index("condition")
    assert table["score_rouge"].to_dict() == {"a": 0.5, "b": 10.5}


def test_readability_ignores_practice_fillers_and_excluded_rows():
    times = simulate_times(5).assign(role="item", practice=False, excluded=None)
    slow = times.head(50).assign(ms=9000.0)
    ignored_rows = [slow.assign(role="filler"), slow.assign(practice=True), slow.assign(excluded="blink")]
    pd.testing.assert_frame_equal(
        readability(pd.concat([times, *ignored_rows]), "ms", "condition"),
        readability(times, "ms", "condition"),
    )


@pytest.mark.parametrize("by", ["condition", "item"])
def test_readability_omits_intervals_with_one_reading_of_each_level(by):
    table = readability(simulate_times(6, reader_count=1, item_count=3), "ms", by)
    assert table["rank"].tolist() == [1, 2, 3]
    assert table[["lower", "upper", "interval_over"]].isna().all(axis=None)


def test_readability_rejects_a_single_condition():
    with pytest.raises(YomiatoError, match="fewer than two"):
        readability(simulate_times(7, (0,), (0,)), "ms", "condition")


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(-100, 100), st.floats(-20, 20), st.sampled_from(["condition", "item"]))
def test_readability_is_invariant_to_row_order_and_uniform_costs(seed, per_unit, per_character, by):
    times = simulate_times(seed)
    slower = times.assign(ms=times["ms"] + per_unit + per_character * times["length"]).sample(
        frac=1, random_state=seed
    )
    columns = ["adjusted_ms", "lower", "upper"]
    expected = readability(times, "ms", by)[columns].to_numpy()
    assert readability(slower, "ms", by)[columns].to_numpy() == pytest.approx(expected, abs=0.05)
