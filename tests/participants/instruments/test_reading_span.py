import random

import numpy as np
import pytest

from tests.support.scripted_forms import SPAN_CSV, write_item_bank
from yomiato.core.errors import YomiatoError
from yomiato.participants.instruments.item_bank import DEMO_ITEMS_DIRECTORY, ItemBank
from yomiato.participants.instruments.reading_span import (
    compute_classic_span,
    group_span_sets,
    mark_span_responses,
    read_span_items,
    score_reading_span,
)


def make_set_marks(perfect_counts, set_count=5):
    return [
        [index < count] * size for size, count in enumerate(perfect_counts, 2) for index in range(set_count)
    ]


@pytest.mark.parametrize(
    ("perfect_counts", "expected"),
    [
        ([5, 5, 5, 5], 5),
        ([3, 3, 3, 3], 5),
        ([5, 4, 3, 2], 4.5),
        ([5, 3, 1, 0], 3),
        ([3, 2, 0, 0], 2.5),
        ([5, 2, 2, 2], 2.5),
        ([5, 1, 5, 5], 2),
        ([2, 5, 0, 0], 1.5),
        ([1, 0, 0, 0], 1),
        ([0, 0, 0, 0], 1),
    ],
)
def test_compute_classic_span_stops_at_the_first_failed_size(perfect_counts, expected):
    shuffled = make_set_marks(perfect_counts)
    random.Random(0).shuffle(shuffled)
    assert compute_classic_span(shuffled) == expected


def test_compute_classic_span_passes_two_sets_of_three():
    assert compute_classic_span(make_set_marks([2, 1], set_count=3)) == 2.5


def test_score_reading_span_ignores_practice_sets():
    recalled = [[1, 1], [1, 1], [1, 0], [1, 1, 1], [0, 0, 1]]
    items = [{"set": n, "practice": n == 0} for n, marks in enumerate(recalled) for _ in marks]
    scores = score_reading_span(items, [bool(mark) for marks in recalled for mark in marks])
    assert scores["reading_span_words"] == 7
    assert scores["reading_span_perfect_words"] == 5
    assert scores["reading_span_proportion"] == pytest.approx((1 + 1 / 2 + 1 + 1 / 3) / 4)


@pytest.mark.parametrize(
    ("responses", "marks"),
    [
        (["猫", "山", "空"], "111"),
        (["やま", "ソラ", "ねこ"], "111"),
        (["空", "猫", "山"], "110"),
        (["", "空", "猫"], "100"),
        (["", "空", ""], "001"),
        (["海", "空", ""], "001"),
        (["猫", "猫", "ねこ"], "100"),
        (["猫　山、空", "", None], "111"),
        (["", "", ""], "000"),
    ],
)
def test_mark_span_responses_accepts_any_order_except_last_first(responses, marks):
    items = [{"set": 1, "accepted": pair} for pair in [["猫", "ねこ"], ["山", "やま"], ["空", "そら"]]]
    assert mark_span_responses(items, responses) == [mark == "1" for mark in marks]


def test_mark_span_responses_credits_one_homophone_per_response():
    items = [{"set": 1, "accepted": pair} for pair in [["橋", "はし"], ["箸", "はし"]]]
    assert mark_span_responses(items, ["はし", ""]) == [True, False]
    assert mark_span_responses(items, ["はし", "はし"]) == [True, True]


def test_read_span_items_locates_the_target_and_adds_its_reading(tmp_path):
    rows = "set,sentence,target,practice\np,雨の日に{雨}を見た。,雨,はい\n,古い時計だ。,時計,\n"
    first, second, *_ = read_span_items(
        write_item_bank(tmp_path, reading_span=rows + SPAN_CSV.partition("\n")[2])
    )
    assert (first["before"], first["after"]) == ("雨の日に", "を見た。")
    assert (second["accepted"], second["practice"], second["set"]) == (["時計", "とけい"], True, 1)


def test_demo_items_have_five_sets_per_size_and_kana_readings():
    items = read_span_items(ItemBank(DEMO_ITEMS_DIRECTORY))
    assert list(map(len, group_span_sets(items))) == [2, 2, *np.repeat([2, 3, 4, 5], 5)]
    assert all(max(item["accepted"][-1]) <= "ー" for item in items)


@pytest.mark.parametrize(
    ("csv", "message"),
    [
        (SPAN_CSV + "x,猫だ。,犬\n", "row 17, column target.*0 times"),
        (SPAN_CSV + "x,猫と猫だ。,猫\n", "row 17, column target.*2 times"),
        (SPAN_CSV + "x,猫だ。,猫\nx,犬だ。,犬\n", "4 of size 2, 3 of size 3"),
    ],
)
def test_read_span_items_locates_errors(tmp_path, csv, message):
    with pytest.raises(YomiatoError, match=message):
        read_span_items(write_item_bank(tmp_path, reading_span=csv))
