import unicodedata

import pytest

from yomiato.stimuli.segmentation import LAYERS, segment


@pytest.mark.parametrize(
    "respell",
    [
        lambda s: unicodedata.normalize("NFD", s),
        lambda s: s.replace("葛", "葛\U000e0100"),
        lambda s: s.replace("ガイド", "ｶﾞｲﾄﾞ"),
    ],
)
def test_segment_is_independent_of_unicode_representation(respell):
    expected = segment("葛飾のガイドが学んだ。")
    actual = segment(respell(expected.string))
    for name in LAYERS:
        assert actual.units(name) == [respell(unit) for unit in expected.units(name)]
        assert [span.reading for span in actual.layer(name)] == [
            span.reading for span in expected.layer(name)
        ]
