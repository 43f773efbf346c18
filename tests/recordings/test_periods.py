import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from yomiato.recordings.periods import select_period_fixations
from yomiato.recordings.recording import Recording

SINGLE_PERIOD = pd.DataFrame({"screen": ["a"], "start_ms": [0], "end_ms": [10_000]})


def make_events(*spans, eye="right"):
    rows = pd.DataFrame(spans, columns=["start_ms", "end_ms"], dtype=float)
    return rows.assign(eye=eye, duration_ms=rows["end_ms"] - rows["start_ms"] + 1, x=1.0, y=2.0, pupil=3.0)


@given(
    edges=st.sets(st.integers(0, 60), max_size=12).map(sorted),
    periods=st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=4),
    clip=st.booleans(),
)
def test_select_period_fixations_matches_reference_loop(edges, periods, clip):
    spans = list(zip(edges[::2], edges[1::2], strict=False))
    expected = [
        [label, max(first, start), last - max(first, start) + 1, first < start]
        for label, (start, end) in enumerate(periods)
        for first, last in spans
        if start < end and first < end and (first >= start or (clip and last >= start))
    ]
    table = pd.DataFrame(periods, columns=["start_ms", "end_ms"]).reset_index()
    actual = select_period_fixations(Recording(fixations=make_events(*spans)), table, clip=clip)
    assert actual[["index", "start_ms", "duration_ms", "clipped"]].to_numpy().tolist() == expected


def test_select_period_fixations_prefers_better_validated_eye_unless_poorly_tracked():
    left, right = make_events((100, 299), (1100, 1199), eye="left"), make_events((100, 309), (1100, 1399))
    periods = pd.DataFrame({"start_ms": [0, 1000], "end_ms": [1000, 2000]})
    validations = pd.DataFrame({"time_ms": [-9, -9], "eye": ["left", "right"], "mean_error_deg": [0.3, 0.6]})

    def select_eyes(eye=None, **tables):
        recording = Recording(fixations=pd.concat([left, right]), **tables)
        return select_period_fixations(recording, periods, clip=False, eye=eye)["eye"].tolist()

    assert select_eyes() == ["right", "right"]
    assert select_eyes(validations=validations) == select_eyes("left") == ["left", "right"]
    assert select_eyes("right", validations=validations) == ["right", "right"]


def test_select_period_fixations_flags_adjacent_blinks_within_block():
    recording = Recording(
        blocks=pd.DataFrame({"start_ms": [0, 2000], "end_ms": [1000, 3000]}),
        fixations=make_events((0, 99), (200, 299), (400, 499), (2000, 2099)),
        blinks=pd.concat([make_events((120, 180), (600, 900)), make_events((320, 380), eye="left")]),
    )
    actual = select_period_fixations(recording, SINGLE_PERIOD, clip=False)
    assert actual["blink_before"].tolist() == [False, True, False, False]
    assert actual["blink_after"].tolist() == [True, False, True, False]
