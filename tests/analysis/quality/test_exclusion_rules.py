"""Tests of the cleaning rules on small tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato.analysis.quality import exclusion_rules
from yomiato.study.settings.cleaning import CleaningSettings

DEFAULTS = {"screen": "s", "line": 1, "clipped": False, "blink_before": False, "blink_after": False}


def make_fixations(*rows):
    table = pd.DataFrame([{"participant": "p", "excluded": None} | DEFAULTS | row for row in rows])
    return table.astype({"line": "Int64", "excluded": "str"})


def apply_rules(*rows, **settings):
    table = exclusion_rules.apply_duration_rules(
        make_fixations(*rows), CleaningSettings(**settings), cell_px=10
    )
    return list(zip(table["duration_ms"], table["excluded"].fillna(""), strict=True))


def make_row(x, duration_ms, **columns):
    return {"x": x, "duration_ms": duration_ms, **columns}


def test_apply_duration_rules_merges_into_the_longer_neighbour_before_the_limits():
    rows = make_row(100, 200), make_row(110, 50), make_row(120, 300), make_row(400, 50), make_row(600, 80)
    assert apply_rules(*rows) == [(row["duration_ms"], "") for row in rows]
    assert apply_rules(*rows, merge_under_ms=80, min_fixation_ms=80, max_fixation_ms=320) == [
        (200, ""),
        (50, exclusion_rules.MERGED),
        (350, exclusion_rules.TOO_LONG),
        (50, exclusion_rules.TOO_SHORT),
        (80, ""),
    ]


@pytest.mark.parametrize(
    "barrier", [{"line": 2}, {"line": None}, {"screen": "t"}, {"blink_before": True}, {"x": 121}], ids=str
)
def test_apply_duration_rules_does_not_merge_across_a_barrier(barrier):
    assert apply_rules(make_row(100, 200), make_row(110, 50) | barrier, merge_under_ms=80) == [
        (200, ""),
        (50, ""),
    ]


def test_apply_duration_rules_never_treats_a_clipped_fixation_as_short():
    rows = make_row(100, 30, clipped=True), make_row(105, 200)
    assert apply_rules(*rows, merge_under_ms=80, min_fixation_ms=80) == [(30, ""), (200, "")]


def compute_reference_merge(rows):
    counted_rows = [dict(row) for row in rows if not row["excluded"]]
    raw_ms = [row["duration_ms"] for row in counted_rows]
    for i, row in enumerate(counted_rows):
        targets = [
            j
            for j in (i - 1, i + 1)
            if 0 <= j < len(counted_rows)
            and raw_ms[i] < 80 <= raw_ms[j]
            and row["line"] is not None
            and (counted_rows[j]["screen"], counted_rows[j]["line"]) == (row["screen"], row["line"])
            and abs(counted_rows[j]["x"] - row["x"]) <= 20
            and not any(
                r["blink_before"]
                for r in rows
                if min(row["n"], counted_rows[j]["n"]) < r["n"] <= max(row["n"], counted_rows[j]["n"])
            )
        ]
        if targets:
            counted_rows[max(targets, key=raw_ms.__getitem__)]["duration_ms"] += raw_ms[i]
            row["excluded"] = exclusion_rules.MERGED
    rows = {row["n"]: row for row in [*rows, *counted_rows]}.values()
    return [(row["duration_ms"], row["excluded"] or "") for row in rows]


ROW = st.fixed_dictionaries(
    {
        "screen": st.sampled_from("sst"),
        "x": st.sampled_from([0, 10, 20, 35]),
        "duration_ms": st.sampled_from([30, 79, 80, 200, 300]),
        "line": st.sampled_from([1, 1, 1, 2, None]),
        "blink_before": st.sampled_from([False, False, False, True]),
        "excluded": st.sampled_from([None, None, None, exclusion_rules.DISCARDED]),
    }
)


@given(st.lists(ROW, min_size=1, max_size=14))
def test_apply_duration_rules_matches_the_reference_merge_and_conserves_time(rows):
    rows = [row | {"n": n} for n, row in enumerate(sorted(rows, key=lambda row: row["screen"]))]
    actual = apply_rules(*rows, merge_under_ms=80)
    assert actual == compute_reference_merge(rows)
    assert sum(ms for ms, reason in actual if reason != exclusion_rules.MERGED) == sum(
        row["duration_ms"] for row in rows
    )


@pytest.mark.parametrize(("blinks", "expected"), [("first-pass", [1, 3, 4]), ("any", [1, 3, 4, 6])])
def test_evaluate_unit_rules_counts_a_blink_next_to_a_removed_fixation(blinks, expected):
    short = {"excluded": exclusion_rules.TOO_SHORT}
    table = make_fixations(
        {"suw_unit": 1},
        {"suw_unit": 3, "blink_after": True} | short,
        {"suw_unit": 1},
        {"suw_unit": 1, "blink_after": True},
        {"suw_unit": 2, "blink_before": True},
        {"suw_unit": 3},
        {"suw_unit": 1, "blink_after": True},
    )
    is_excluding = exclusion_rules.evaluate_unit_rules(table, "suw", CleaningSettings(blinks=blinks))[
        exclusion_rules.BLINK
    ]
    assert np.flatnonzero(is_excluding).tolist() == expected
