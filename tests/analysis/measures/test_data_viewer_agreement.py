"""Compare the measures with Data Viewer's reports of two readers in OneStop (Berzak and others, 2025)."""

from itertools import pairwise

import pandas as pd
import pytest

import yomiato

KEYS = ["participant", "screen", "unit"]
NAMES = {
    "participant_id": "participant",
    "CURRENT_FIX_START": "start_ms",
    "CURRENT_FIX_DURATION": "duration_ms",
    "CURRENT_FIX_INTEREST_AREA_ID": "unit",
    "IA_ID": "unit",
    "IA_LABEL": "text",
}


@pytest.fixture(scope="module")
def times(data):
    """Both programs' measures, and each screen's `path` of units, in which 0 is off the text."""
    fixations, areas = (
        pd.read_csv(data / "onestop" / f"{name}.csv.gz", na_values=".")
        .rename(columns=NAMES)
        .assign(screen=lambda rows: rows["TRIAL_INDEX"].astype("str") + " " + rows["part"])
        for name in ["fixations", "interest-areas"]
    )
    measures = yomiato.measure(fixations[[*KEYS, "start_ms", "duration_ms"]], areas[[*KEYS, "text"]])
    paths = fixations.sort_values("start_ms").fillna({"unit": 0}).groupby(KEYS[:2])["unit"].agg(list)
    return measures.merge(areas, on=KEYS).join(paths.rename("path"), on=KEYS[:2])


@pytest.mark.parametrize(
    ("measure", "column", "value_count"),
    [
        ("regression_path_ms", "IA_REGRESSION_PATH_DURATION", 1891),
        ("first_pass_ms", "IA_FIRST_RUN_DWELL_TIME", 1891),
        ("initial_fixation_ms", "IA_FIRST_FIXATION_DURATION", 1891),
        ("total_ms", "IA_DWELL_TIME", 3693),
        ("fixation_count", "IA_FIXATION_COUNT", 3693),
        ("skipped", "IA_SKIP", 3693),
    ],
)
def test_measure_equals_data_viewer(times, measure, column, value_count):
    assert times[measure].count() == value_count
    pd.testing.assert_series_equal(
        times[measure].astype(float), times[column].astype(float), check_names=False
    )


def test_regression_in_differs_only_across_a_fixation_off_the_text(times):
    fixated = times.dropna(subset="regression_in")
    is_entered_directly = [
        any(target == row.unit < source for source, target in pairwise(row.path))
        for row in fixated.itertuples()
    ]
    assert fixated["IA_REGRESSION_IN"].tolist() == is_entered_directly
    assert fixated["regression_in"][is_entered_directly].all()
    assert (fixated["regression_in"] != fixated["IA_REGRESSION_IN"]).sum() == 18


def test_regression_out_differs_only_across_a_fixation_off_the_text_or_at_the_furthest_area(times):
    unskipped, causes = times.dropna(subset="regression_out"), []
    for row in unskipped[unskipped["regression_out"] != unskipped["IA_REGRESSION_OUT"]].itertuples():
        next_unit = next(unit for unit in row.path[row.path.index(row.unit) :] if unit != row.unit)
        if next_unit == 0:
            causes.append("off the text")
        else:
            # Data Viewer reports no regression, although its own fixation report shows one.
            assert next_unit < row.unit == max(row.path)
            assert row.regression_out
            causes.append("furthest")
    assert len(unskipped) == 1422
    assert pd.Series(causes).value_counts().to_dict() == {"off the text": 16, "furthest": 10}
