import pytest

from tests.support.scripted_forms import write_item_bank
from yomiato.core.errors import YomiatoError
from yomiato.participants.instruments.kanji_reading import (
    mark_kanji_responses,
    read_kanji_items,
    score_kanji_reading,
)


def test_mark_kanji_responses_ignores_script_width_and_spaces(tmp_path):
    items = read_kanji_items(write_item_bank(tmp_path))
    assert mark_kanji_responses(items, ["かいげつ", "とかげ", "ツツジ"]) == [True] * 3
    assert mark_kanji_responses(items, [" ｸﾗｹﾞ", "とかけ\u3099", "つ　つじ"]) == [True] * 3
    assert mark_kanji_responses(items, ["海月", "", None]) == [False] * 3
    assert mark_kanji_responses(items, ["くらげかいげつ", "とかけ", "つつぢ"]) == [False] * 3
    assert score_kanji_reading(items, [True, False, True]) == {"kanji_reading": 2, "kanji_reading_items": 3}


@pytest.mark.parametrize(
    ("csv", "message"),
    [
        ("word,readings\n海月,海月\n", "row 2, column readings"),
        ("word,readings\n海月,\n", "row 2, column readings"),
        ("word,readings\n", "no rows"),
        ("word\n海月\n", 'no column "readings"'),
    ],
)
def test_read_kanji_items_locates_errors(tmp_path, csv, message):
    with pytest.raises(YomiatoError, match=message):
        read_kanji_items(write_item_bank(tmp_path, kanji_reading=csv))
