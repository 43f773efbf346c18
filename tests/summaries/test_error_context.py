import pytest

from yomiato.core.errors import NO_LOCATION, Location, YomiatoError
from yomiato.summaries.error_context import add_error_location


@pytest.mark.parametrize(
    ("outer", "inner", "message", "expected"),
    [
        (Location("a.rsd"), NO_LOCATION, "The tree is empty.", "a.rsd: the tree is empty."),
        (Location("a.rsd"), Location(line=3), "too few columns.", "a.rsd, line 3: too few columns."),
        (
            Location(name="item 1"),
            Location(name="times", row=2),
            "no time.",
            "item 1, times, row 2: no time.",
        ),
    ],
)
def test_add_error_location_merges_locations_and_preserves_code(outer, inner, message, expected):
    with pytest.raises(YomiatoError) as caught, add_error_location(outer):
        raise YomiatoError(message, "example-code", inner)
    assert (str(caught.value), caught.value.code) == (expected, "example-code")
