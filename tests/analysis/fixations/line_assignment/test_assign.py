import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tests.support.scanpath_factory import (
    CHARACTER_PX,
    DRIFTS,
    LEFT_PX,
    PITCH_PX,
    TOP_PX,
    compute_trial_accuracy,
    is_line_correct,
    make_screen_areas,
    make_study_areas,
    simulate_fixations,
)
from yomiato import YomiatoError, YomiatoWarning, assign_lines, measure
from yomiato.analysis.fixations.line_assignment import assign
from yomiato.analysis.foreign import read_gaze
from yomiato.simulation.reader_model import DriftModel

RESULT_COLUMNS = ["line", "line_confidence", "drift_px"]
AREAS = make_study_areas(8)
DRIFTED = simulate_fixations(AREAS, 2, DRIFTS["all four"])


def make_trial(points, screen="s"):
    """Return one trial's fixations from `points`, which are (character, line) coordinates."""
    characters, lines = np.array(points, dtype=float).T
    return pd.DataFrame(
        {
            "participant": "p",
            "screen": screen,
            "start_ms": 250 * np.arange(len(points)),
            "duration_ms": 200,
            "x": LEFT_PX + CHARACTER_PX * characters,
            "y": TOP_PX + PITCH_PX * (lines + 0.5),
        }
    )


def make_line_points(line, y_offset=0.0):
    return [(character + 0.5, line + y_offset) for character in range(0, 53, 4)]


def get_assigned_lines(fixations, areas):
    return assign_lines(fixations, areas)["line"].fillna(-1).tolist()


def assert_same_assignments(fixations, areas):
    assert_frame_equal(
        assign_lines(fixations, areas)[RESULT_COLUMNS],
        assign_lines(DRIFTED, AREAS)[RESULT_COLUMNS],
        atol=1e-4,
    )


@pytest.mark.parametrize("drift_name", DRIFTS)
def test_assign_lines_corrects_each_drift_type(drift_name):
    assert (
        compute_trial_accuracy(assign_lines(simulate_fixations(AREAS, 4, DRIFTS[drift_name]), AREAS)).mean()
        > 0.997
    )


@pytest.mark.parametrize("offset", [-1.5, -1, 1, 1.5])
def test_assign_lines_corrects_offset_of_entire_lines(offset):
    assert (
        compute_trial_accuracy(
            assign_lines(simulate_fixations(AREAS, 2, DriftModel(offset=offset)), AREAS)
        ).mean()
        > 0.99
    )


@pytest.mark.parametrize("drift_name", ["none", "slope", "offset up"])
@pytest.mark.parametrize("order", ["0134", "011234", "0121234", "0123401234", "012"])
def test_assign_lines_allows_skipped_reread_and_unreached_lines(order, drift_name):
    fixations = simulate_fixations(AREAS, 2, DRIFTS[drift_name], line_order=list(map(int, order)))
    assert compute_trial_accuracy(assign_lines(fixations, AREAS)).mean() > 0.99


@pytest.mark.parametrize("order", ["01234", "234", "43210", "024", "3"])
def test_assign_lines_keeps_any_line_order_without_drift(order):
    actual = assign_lines(simulate_fixations(AREAS, 4, line_order=list(map(int, order))), AREAS)
    assert is_line_correct(actual.dropna(subset="gold_line")).all()


@pytest.mark.parametrize(
    "drift", [DriftModel(), DriftModel(offset=-0.6), DriftModel(slope=0.9), DriftModel(shift=0.2)]
)
def test_assign_lines_estimates_drift(drift):
    actual = assign_lines(
        simulate_fixations(make_screen_areas("s"), 5, drift), make_screen_areas("s")
    ).dropna()
    expected = (
        drift.offset
        + drift.slope * (actual.x - LEFT_PX) / (53 * CHARACTER_PX)
        + drift.shift * actual.gold_line
    )
    assert (actual.drift_px - PITCH_PX * expected).abs().mean() < 0.08 * PITCH_PX


def test_assign_lines_discards_fixations_before_and_after_reading():
    reading = [point for line in range(5) for point in make_line_points(line, 0.6)]
    actual = get_assigned_lines(make_trial([(26, -2), *reading, (52, 7.5)]), make_screen_areas("s", [53] * 5))
    assert actual == [-1, *np.repeat(range(5), 14), -1]


@pytest.mark.parametrize("offset", [0, 0.4])
def test_assign_lines_discards_fixation_in_text_before_reading(offset):
    reading = [point for line in range(5) for point in make_line_points(line, offset)]
    assert get_assigned_lines(make_trial([(26, 2 + offset), *reading]), make_screen_areas("s", [53] * 5))[
        :2
    ] == [-1, 0]


@pytest.mark.parametrize("line_count", [1, 5])
def test_assign_lines_discards_dwell_on_prompt_below_text(line_count):
    reading = [point for line in range(line_count) for point in make_line_points(line, 0.3)]
    prompt = [(20 + 0.3 * index, line_count + 0.8) for index in range(6)]
    actual = get_assigned_lines(make_trial([*reading, *prompt]), make_screen_areas("s", [53] * line_count))
    assert actual == [*np.repeat(range(line_count), 14), *[-1] * 6]


def test_assign_lines_discards_sweep_stop_between_lines():
    actual = get_assigned_lines(
        make_trial([*make_line_points(0), (27, 0.5), *make_line_points(1)]).eval("y = y + 20"),
        make_screen_areas("s", [53, 53]),
    )
    assert actual == [0] * 14 + [-1] + [1] * 14


def test_assign_lines_keeps_single_regression_to_previous_line():
    points = [
        *make_line_points(0, 0.6),
        *make_line_points(1, 0.6)[:3],
        (45, 0.6),
        *make_line_points(1, 0.6)[3:],
    ]
    assert (
        get_assigned_lines(make_trial(points), make_screen_areas("s", [53, 53]))
        == [0] * 14 + [1] * 3 + [0] + [1] * 11
    )


def test_assign_lines_keeps_inside_and_drifted_fixations_on_single_line():
    points = [(character, -character / 60) for character, _ in make_line_points(0)]
    actual = get_assigned_lines(make_trial([*points, (30, 0.45), (50, 4)]), make_screen_areas("s", [53]))
    assert actual == [0] * 15 + [-1]


@pytest.mark.parametrize("line", range(5))
def test_assign_lines_keeps_line_of_only_fixation(line):
    assert get_assigned_lines(make_trial([(10, line + 0.1)]), make_screen_areas("s")) == [line]


@pytest.mark.parametrize("lengths", [(53, 6, 0, 53, 20, 0, 0, 53), (4, 53, 9, 53, 3), (12,) * 9, (53,) * 30])
@pytest.mark.parametrize("drift_name", ["none", "offset down", "slope"])
def test_assign_lines_handles_blank_short_narrow_and_many_lines(lengths, drift_name):
    areas = make_screen_areas("s", lengths)
    assert (
        compute_trial_accuracy(assign_lines(simulate_fixations(areas, 24, DRIFTS[drift_name]), areas)).mean()
        > 0.98
    )


def test_assign_lines_preserves_input_rows_and_index():
    shuffled = DRIFTED.sample(frac=1, random_state=0)
    fixations = shuffled.set_axis(["same"] * len(shuffled))
    original, areas = fixations.copy(), AREAS.sample(frac=1, random_state=0)
    actual = assign_lines(fixations, areas)
    assert_frame_equal(fixations, original)
    assert_frame_equal(actual.drop(columns=RESULT_COLUMNS), original)
    assert actual["line"].dtype == "Int64"
    assert_frame_equal(actual.set_axis(shuffled.index).sort_index(), assign_lines(DRIFTED, AREAS))


def test_assign_lines_preserves_line_labels():
    actual = assign_lines(DRIFTED, AREAS.assign(line=10 * AREAS.line - 1))
    assert actual["line"].equals(10 * assign_lines(DRIFTED, AREAS)["line"] - 1)


def test_assign_lines_handles_right_to_left_text():
    mirrored = AREAS.assign(left=1920 - AREAS.right, right=1920 - AREAS.left)
    assert_same_assignments(DRIFTED.assign(x=1920 - DRIFTED.x), mirrored)


def test_assign_lines_is_invariant_to_gaps_between_boxes():
    assert_same_assignments(DRIFTED, AREAS.assign(top=AREAS.top + 32, bottom=AREAS.bottom - 32))


def test_assign_lines_is_equal_for_cell_and_bunsetsu_areas():
    cells = AREAS.assign(left=list(map(range, AREAS.left, AREAS.right, [16] * len(AREAS)))).explode("left")
    assert_same_assignments(DRIFTED, cells.assign(right=cells.left + 16, unit=range(len(cells))))


def test_assign_lines_is_invariant_to_pixel_size():
    areas = AREAS.assign(**{side: AREAS[side] / 4 - 500 for side in ("left", "top", "right", "bottom")})
    actual = assign_lines(DRIFTED.assign(x=DRIFTED.x / 4 - 500, y=DRIFTED.y / 4 - 500), areas)
    assert_frame_equal(
        actual[RESULT_COLUMNS].eval("drift_px = 4 * drift_px"), assign_lines(DRIFTED, AREAS)[RESULT_COLUMNS]
    )


def test_assign_lines_accepts_areas_per_participant():
    lower = AREAS.assign(participant=1, top=AREAS.top + 250, bottom=AREAS.bottom + 250)
    moved = DRIFTED.assign(y=DRIFTED.y + 250 * DRIFTED.participant)
    assert_same_assignments(moved, pd.concat([lower, AREAS.assign(participant=0)]))


def test_assign_lines_treats_trials_independently(monkeypatch):
    expected = assign_lines(DRIFTED, AREAS)
    per_trial = [assign_lines(trial, AREAS) for _, trial in DRIFTED.groupby(["participant", "screen"])]
    assert_frame_equal(pd.concat(per_trial), expected)
    monkeypatch.setattr(assign, "BATCH_SIZE", 50)
    assert_frame_equal(assign_lines(DRIFTED, AREAS), expected)


def test_assign_lines_ignores_fixations_without_position():
    has_no_position = (DRIFTED.index % 7 == 0) | (DRIFTED.screen == "s3")
    actual = assign_lines(DRIFTED.assign(y=DRIFTED.y.mask(has_no_position)), AREAS)
    assert actual.loc[has_no_position, ["line", "drift_px"]].isna().all(axis=None)
    assert (actual.line_confidence[has_no_position] == 0).all()
    assert_frame_equal(actual[~has_no_position], assign_lines(DRIFTED[~has_no_position], AREAS))


def test_assign_lines_handles_empty_input_and_no_positions():
    assert assign_lines(DRIFTED[:0], AREAS).dtypes.equals(assign_lines(DRIFTED, AREAS).dtypes)
    assert assign_lines(DRIFTED.assign(x=np.nan), AREAS)["line"].isna().all()


def test_assign_lines_copies_result_to_duplicate_rows():
    with pytest.warns(YomiatoWarning, match="count once"):
        actual = assign_lines(pd.concat([DRIFTED, DRIFTED[5:9]]), AREAS)
    expected = assign_lines(DRIFTED, AREAS)
    assert_frame_equal(actual, pd.concat([expected, expected[5:9]]))


def test_assign_lines_restores_measures_of_drifted_trial():
    points, areas = (
        [*make_line_points(0), *make_line_points(1), *make_line_points(2)],
        make_screen_areas("s", [53] * 3),
    )
    drifted = make_trial([(character, line + character / 50) for character, line in points])
    assert_frame_equal(measure(assign_lines(drifted, areas), areas), measure(make_trial(points), areas))


@pytest.mark.parametrize(
    ("fixations", "areas", "message"),
    [
        (DRIFTED.drop(columns="y"), AREAS, "no column 'y'"),
        (DRIFTED, AREAS.drop(columns="line"), "no column 'line'"),
        (DRIFTED, AREAS.assign(line=AREAS.line / 2), "not an integer"),
        (DRIFTED, AREAS.assign(top=AREAS.bottom, bottom=AREAS.top), "from the top of the screen"),
        (DRIFTED, AREAS[AREAS.screen != "s2"], "screen s2"),
    ],
)
def test_assign_lines_rejects_invalid_tables(fixations, areas, message):
    with pytest.raises(YomiatoError, match=message):
        assign_lines(fixations, areas)


COORDINATES = st.floats(-3, 60) | st.floats(-1e9, 1e9) | st.just(np.nan)


@given(
    st.lists(st.tuples(COORDINATES, st.floats(-1, 6) | COORDINATES), min_size=1, max_size=40),
    st.lists(st.integers(0, 53), min_size=1, max_size=6).filter(any),
)
def test_assign_lines_returns_valid_columns_for_any_scanpath(points, lengths):
    areas = make_screen_areas("s", lengths)
    actual = assign_lines(make_trial(points), areas)
    assert actual["line"].dropna().isin(areas["line"]).all()
    assert actual["line_confidence"].between(0, 1).all()
    assert np.isfinite(actual["drift_px"]).equals(actual[["x", "y"]].notna().all(axis=1))


def test_assign_lines_agrees_with_correctors_of_carr_et_al(data):
    actual = assign_lines(pd.read_csv(data / "lines/fixations.csv"), pd.read_csv(data / "lines/areas.csv"))
    assert compute_trial_accuracy(actual).mean() >= 0.983
    assert compute_trial_accuracy(actual).min() >= 0.9
    assert compute_trial_accuracy(actual.dropna(subset="gold_line")).mean() >= 0.991
    is_least_confident = actual["line_confidence"] <= actual["line_confidence"].quantile(0.1)
    assert is_least_confident[~is_line_correct(actual)].mean() > 0.6


def test_assign_lines_keeps_real_single_line_fixations(data):
    gaze = read_gaze(sorted(data.glob("reading/results/*/*.asc")))
    fixations = gaze.fixations[["participant", "screen", "start_ms", "x", "y"]]
    actual, is_inside = assign_lines(fixations, gaze.areas["areas"]), fixations.y.between(345, 426)
    assert is_inside.sum() > 600
    assert actual["line"][is_inside].notna().all()
    assert actual["line"][fixations.y > 600].isna().all()
    with_tight_boxes = assign_lines(fixations, gaze.areas["areas"].assign(top=375, bottom=397))
    assert with_tight_boxes["line"][is_inside].notna().mean() > 0.98


def test_assign_lines_reports_numba_import_failure_with_hint(monkeypatch):
    monkeypatch.setitem(sys.modules, "yomiato.analysis.fixations.line_assignment.beam_search", None)
    with pytest.raises(YomiatoError, match="Redistributable"):
        assign_lines(DRIFTED, AREAS)


@pytest.mark.parametrize("noise", [0.12, 0.15])
def test_assign_lines_keeps_a_single_look_back_on_its_line(noise):
    rng, rows = np.random.default_rng(1), []
    for participant in range(200):
        scanpath = [(x, line) for line in (0, 1) for x in 30 + np.cumsum(rng.normal(105, 20, 12))]
        look_index = rng.integers(15, 22)
        scanpath.insert(look_index, (np.clip(rng.normal(scanpath[look_index - 1][0], 200), 130, 1350), 0))
        rows += [
            (participant, "s", 250 * index, x, 348 + 96 * rng.normal(line, noise), index == look_index)
            for index, (x, line) in enumerate(scanpath)
        ]
    fixations = pd.DataFrame(rows, columns=["participant", "screen", "start_ms", "x", "y", "is_look"])
    actual = assign_lines(fixations, make_screen_areas("s", (40, 40)))
    assert (actual.loc[actual["is_look"], "line"].fillna(-1) == 0).mean() >= 0.96


@pytest.mark.parametrize(
    ("fixation_file", "area_file", "min_overall"),
    [("fixations.csv", "areas.csv", 0.98), ("oz-fixations.csv.gz", "oz-areas.csv", 0.99)],
)
def test_assign_lines_keeps_the_fixations_that_correctors_kept(data, fixation_file, area_file, min_overall):
    actual = assign_lines(*(pd.read_csv(data / "lines" / name) for name in (fixation_file, area_file)))
    is_correct = is_line_correct(actual)
    assert is_correct[actual["gold_line"].notna()].mean() >= 0.995
    assert is_correct.mean() >= min_overall
