import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato import YomiatoError
from yomiato.experiments.design.counterbalancing import (
    count_lists,
    get_original_item_order,
    order_trials,
    select_documents,
)
from yomiato.stimuli.documents import Document, Question
from yomiato.stimuli.text import Text
from yomiato.study.settings.study import OrderSettings

METHODS = OrderSettings().methods


def make_design(conditions, items, fillers=0, answer=lambda number: number % 3 == 0):
    def make_document(name, number, condition="", role="item"):
        return Document(name, condition, Text(""), questions=(Question("?", answer(number)),), role=role)

    return [
        *(make_document(str(item), item, f"c{c}") for item in range(items) for c in range(conditions)),
        *(make_document(f"f{n}", n, role="filler") for n in range(fillers)),
        make_document("p", 0, role="practice"),
    ]


def get_longest_run(labels):
    return max(len(list(run)) for _, run in itertools.groupby(labels))


@given(st.integers(1, 6), st.integers(1, 3), st.booleans())
def test_select_documents_forms_a_latin_square_for_each_method(conditions, repeats, split_methods):
    documents, order = (
        make_design(conditions, 2 * conditions * repeats, 4),
        OrderSettings(split_methods=split_methods),
    )
    list_numbers = range(1, count_lists(documents, order) + 1)
    lists = {
        method: [select_documents(documents, order, n, method) for n in list_numbers] for method in METHODS
    }
    for method_lists in lists.values():
        presentation_counts = Counter(
            d.key for selected in method_lists for d in selected if d.role == "item"
        )
        assert presentation_counts == Counter(d.key for d in documents if d.role == "item")
        for selected in method_lists:
            assert len({d.item for d in selected}) == len(selected)
            assert len(set(Counter(d.condition for d in selected if d.role == "item").values())) == 1
    for eye, self_paced in zip(*lists.values(), strict=True):
        assert ({d.item for d in eye} & {d.item for d in self_paced} == {"p"}) == split_methods


@given(st.integers(2, 4), st.integers(1, 3), st.integers(0, 2), st.text())
def test_order_trials_meets_the_constraints(conditions, run, fillers_between, seed):
    order = OrderSettings(max_condition_run=run, fillers_between=fillers_between, max_answer_run=3)
    selected = select_documents(make_design(conditions, 24, 50), order, 1, "eye")
    trials = order_trials(selected, order, seed)
    assert trials == order_trials(selected, order, seed) != order_trials(selected, order, seed + "x")
    assert sorted(d.key for d in trials) == sorted(d.key for d in selected)
    assert [d.role for d in trials[:2]] == ["practice", "filler"]
    assert get_longest_run(d.condition for d in trials if d.role == "item") <= run
    assert get_longest_run(d.questions[0].answer for d in trials[1:]) <= 3
    item_indices = [index for index, d in enumerate(trials) if d.role == "item"]
    assert min(b - a for a, b in itertools.pairwise(item_indices)) > max(fillers_between, 1)


def test_order_trials_restarts_a_stalled_search():
    order, seed = OrderSettings(max_condition_run=1, max_answer_run=3), ",+UN\U0009eb46X©¬"
    selected = select_documents(make_design(2, 24, 50), order, 1, "eye")
    with pytest.raises(YomiatoError, match="max_condition_run"):
        order_trials(selected, order, seed, max_attempts=1)
    trials = order_trials(selected, order, seed)
    assert get_longest_run(trial.condition for trial in trials if trial.role == "item") == 1


def test_order_trials_names_the_unsatisfiable_constraint():
    with pytest.raises(YomiatoError, match="needs 7 fillers"):
        order_trials(make_design(1, 8, 3), OrderSettings(fillers_between=1), "")
    with pytest.raises(YomiatoError, match="max_answer_run"):
        order_trials(make_design(1, 8, answer=lambda _: True), OrderSettings(), "")
    unbalanced = [d for d in make_design(2, 8) if d.condition != "c1" or d.item == "0"]
    with pytest.raises(YomiatoError, match="max_condition_run"):
        order_trials(unbalanced, OrderSettings(max_condition_run=2), "")


def test_order_trials_keeps_the_sheet_order_without_shuffle():
    documents = make_design(1, 3, 2)
    assert [d.item for d in order_trials(documents, OrderSettings(shuffle=False), "")] == [
        "p",
        "0",
        "1",
        "2",
        "f0",
        "f1",
    ]


@given(st.randoms(), st.booleans())
def test_get_original_item_order_keeps_lists_stable_under_sheet_edits(random, split_methods):
    first, order = make_design(4, 16, 8), OrderSettings(split_methods=split_methods)
    later = [d for d in [*first, *make_design(4, 17)[-5:-1]] if d.item != "2"]
    random.shuffle(later)
    original_order = get_original_item_order([first, later])
    for number, method in itertools.product(range(1, count_lists(first, order) + 1), METHODS):
        before, after = (
            {d.key for d in select_documents(documents, order, number, method) if d.item != "16"}
            for documents in (first, original_order)
        )
        assert before == after


def test_select_documents_balances_answers_between_methods():
    documents = make_design(2, 8, 8, answer=lambda number: number % 2 == 0)
    for method in METHODS:
        selected = select_documents(documents, OrderSettings(split_methods=True), 1, method)
        assert Counter(
            (d.role, d.questions[0].answer) for d in selected if d.role != "practice"
        ) == dict.fromkeys(itertools.product(["item", "filler"], [True, False]), 2)
