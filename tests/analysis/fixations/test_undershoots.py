"""Tests of return-sweep undershoots."""

import pandas as pd
import pytest

from yomiato.analysis.fixations.undershoots import mark_undershoots


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([(1, 50), (1, 900), (2, 200), (2, 60), (2, 300)], [2]),
        ([(1, 50), (1, 900), (2, 300), (2, 200), (2, 60), (2, 300), (2, 100)], [2, 3]),
        ([(1, 50), (1, 900), (2, 60), (2, 300), (2, 100)], []),
        ([(1, 50), (1, 900), (None, 500), (2, 200), (2, 60)], [3]),
        ([(1, 50), (1, 900), (2, 60), (2, 700), (1, 650), (2, 600), (2, 500)], []),
        ([(1, 50), (1, 900), (2, 60), (1, 880), (2, 200), (2, 60)], [4]),
        ([(2, 900), (1, 500), (1, 100)], []),
    ],
    ids=["one", "two corrections", "accurate", "via no line", "look up", "second sweep", "upward"],
)
def test_mark_undershoots(path, expected):
    screen = pd.DataFrame(path, columns=["line", "x"]).assign(participant="p", excluded=None)
    fixations = pd.concat([screen.assign(screen=name) for name in "ab"], ignore_index=True)
    assert fixations.index[mark_undershoots(fixations)].tolist() == [
        *expected,
        *(len(path) + i for i in expected),
    ]
