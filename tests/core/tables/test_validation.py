import pandas as pd

from yomiato.core.errors import Location
from yomiato.core.tables import match_rows


def test_match_rows_ignores_type_and_width():
    frame = pd.DataFrame(
        {"item": ["3", "4"], "unit": [3, 4], "reached": [True, False], "kind": pd.Categorical(["a", "b"])}
    )
    for where in [
        {"item": 3},
        {"item": "３"},
        {"unit": "3"},
        {"unit": [3, "x"]},
        {"reached": "TRUE"},
        {"reached": True},
        {"kind": "a"},
    ]:
        assert match_rows(frame, where, Location(name="frame")).tolist() == [True, False]
