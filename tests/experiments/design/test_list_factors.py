import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.study_factory import write_test_study
from yomiato.experiments.design.counterbalancing import (
    count_lists,
    get_original_item_order,
    order_trials,
    select_documents,
)
from yomiato.experiments.design.list_validation import check_lists
from yomiato.stimuli.documents import Document, Question
from yomiato.stimuli.items.sheet import read_documents
from yomiato.stimuli.text import Text
from yomiato.study.settings.study import OrderSettings


def make_items(count, conditions="ab", prefix="", **fields):
    return [
        Document(f"{prefix}{item}", condition, Text(""), **fields)
        for item in range(count)
        for condition in conditions
    ]


def list_sessions(documents, order, method="eye"):
    return [
        order_trials(select_documents(documents, order, number, method), order, str(number))
        for number in range(1, count_lists(documents, order) + 1)
    ]


def list_block_runs(trials):
    return [block for block, _ in itertools.groupby(trial.block for trial in trials if trial.block)]


@pytest.mark.parametrize("block_count", range(1, 7))
def test_block_orders_balance_positions_neighbours_and_conditions(block_count):
    blocks = list("uvwxyz"[:block_count])
    # The blocks alternate in the sheet, so a square over the whole sheet would confound them with the condition.
    documents = sorted(
        (document for block in blocks for document in make_items(2, prefix=block, block=block)),
        key=lambda document: document.item[1],
    )
    sessions = list_sessions(documents, OrderSettings())
    orders = list(map(list_block_runs, sessions))
    assert orders[0] == blocks
    assert all(sorted(order) == blocks for order in orders)
    assert all(
        len({(trial.block, trial.condition) for trial in trials}) == 2 * block_count for trials in sessions
    )
    positions = Counter((trial.key, index // 2) for trials in sessions for index, trial in enumerate(trials))
    assert (len(positions), len(set(positions.values()))) == (len(documents) * block_count, 1)
    pair_counts = Counter(pair for order in orders for pair in itertools.pairwise(order))
    assert len({pair_counts[pair] for pair in itertools.permutations(blocks, 2)}) <= 1
    fixed_sessions = list_sessions(documents, OrderSettings(block_order="fixed"))
    assert list(map(list_block_runs, fixed_sessions)) == [blocks] * 2


def test_fillers_are_distributed_over_blocks_and_practice_opens_its_block():
    documents = [
        *make_items(2, prefix="u", block="u"),
        *make_items(6, prefix="v", block="v"),
        *(
            Document(f"f{n}", "", Text(""), role="filler", questions=(Question("?", n < 4),))
            for n in range(8)
        ),
        Document("pv", "", Text(""), role="practice", block="v"),
        Document("p", "", Text(""), role="practice", block="0"),
    ]
    expected = {"p" + "fu" * 2 + "p" + "fv" * 6, "pp" + "fv" * 6 + "fu" * 2}
    sessions = list_sessions(documents, OrderSettings(fillers_between=1))
    assert {"".join(trial.item[0] for trial in trials) for trials in sessions} == expected


@given(st.integers(2, 7), st.integers(1, 3), st.booleans(), st.booleans(), st.sampled_from([None, 1]))
def test_any_number_of_sets_is_balanced_over_methods_and_conditions(
    set_count, condition_count, split_methods, conditions_by_set, sets_per_session
):
    conditions = "abc"[:condition_count]
    documents = [
        document
        for name in "ABCDEFG"[:set_count]
        for document in make_items(condition_count, conditions, name, text_set=name)
    ]
    order = OrderSettings(
        shuffle=False,
        split_methods=split_methods,
        conditions_by_set=conditions_by_set,
        sets_per_session=sets_per_session,
    )
    sessions_by_method = [list_sessions(documents, order, method) for method in order.methods]
    for sessions in sessions_by_method:
        counts = Counter(trial.key for trials in sessions for trial in trials)
        assert (len(counts), len(set(counts.values()))) == (len(documents), 1)
        for trials in sessions:
            sets = {trial.text_set for trial in trials}
            cells = {(trial.text_set, trial.condition) for trial in trials}
            assert len(cells) == len(sets) * (1 if conditions_by_set else condition_count)
    for sessions in zip(*sessions_by_method, strict=True):
        first, second = ({trial.text_set for trial in trials} for trials in sessions)
        assert first.isdisjoint(second) == split_methods
        assert len(first | second) == ((1 + split_methods) if sets_per_session else set_count)


def test_items_with_different_conditions_form_separate_squares():
    documents = sorted(
        [*make_items(2, "ab", "u"), *make_items(2, "ac", "v"), *make_items(3, "def", "w")],
        key=lambda document: document.item[1],
    )
    sessions = list_sessions(documents, OrderSettings(allow_condition_subsets=True))
    assert len(sessions) == 6
    assert all(sorted(trial.condition for trial in trials) == list("aabcdef") for trials in sessions)
    assert {trial.key for trials in sessions for trial in trials} == {document.key for document in documents}


@pytest.mark.parametrize(
    ("rows", "settings", "expected"),
    [
        ("1,a,u, 1,b,u, 2,a,u, 2,b,u, 3,a,v, 3,b,v,", "", [("unbalanced-block", 6)]),
        ("1,a,u, 1,b,v, 2,a,u, 2,b,w,", "", [("unbalanced-block", 2), ("unbalanced-block", 4)]),
        ("1,,u, 2,,,", "", [("missing-block", 3)]),
        ("1,,u, 2,,v, 3,,v,", "fillers_between = 1", [("no-order", 3)]),
        ("1,,,A 2,,,B 3,,,C", "split_methods = true", []),
        ("1,,,A 2,,,A", "split_methods = true", [("no-order", None)]),
        ("1,,,A 2,,,B", "sets_per_session = 3", [("no-order", None)]),
        ("1,,,", "conditions_by_set = true", [("no-order", None)]),
        (
            "1,a,, 1,b,, 2,c,, 2,d,,",
            "allow_condition_subsets = true",
            [("uneven-lists", 2), ("uneven-lists", 4)],
        ),
    ],
)
def test_check_lists_locates_what_cannot_be_balanced(tmp_path, rows, settings, expected):
    items = "item,condition,block,set,text\n" + "".join(f"{row},Go.\n" for row in rows.split())
    study = write_test_study(tmp_path, items, f"[order]\n{settings}")
    problems = check_lists(study, read_documents(study)[0])
    assert [(problem.code, problem.location.row) for problem in problems] == expected


def test_labels_that_only_removed_items_have_add_no_lists():
    first = [
        *make_items(3, "a", "u", text_set="1", block="1"),
        *make_items(2, "a", "v", text_set="2", block="2"),
    ]
    later = [
        *make_items(2, "a", "u", text_set="A", block="u"),
        *make_items(2, "a", "v", text_set="B", block="v"),
    ]
    order = OrderSettings(split_methods=True)
    assert count_lists(get_original_item_order([first, later]), order) == count_lists(later, order) == 4
