import pytest

from tests.support.milp_reference import solve_knapsack_milp
from tests.support.summarizer_texts import (
    BUSES_SENTENCE,
    ENGLISH_ARTICLE,
    FERRY_TEXT,
    MAYOR_SENTENCE,
    RSD,
    parse_english_sentences,
    write_text_file,
)
from tests.support.summary_corpora import load_gum
from yomiato.core.errors import YomiatoError
from yomiato.summaries import dependency_accuracy, read_discourse, summarize
from yomiato.summaries.summarizers.document import Budget, SummaryDocument
from yomiato.summaries.summarizers.trees.knapsack import compute_depths
from yomiato.summaries.summarizers.trees.selection import build_discourse_tree, compute_unit_weights


def test_knapsack_summarizers_match_milp_on_gum(data):
    cases = list(load_gum(data))
    assert len(cases) == 20
    for case in cases:
        tree = build_discourse_tree(SummaryDocument.from_texts(case.text, Budget(case.max_words, "words")))
        weights = compute_unit_weights(tree, compute_depths(tree.parents))
        for method, parents in [
            ("tree-knapsack", tree.parents),
            ("any-root-knapsack", tree.parents),
            ("knapsack", [-1] * len(weights)),
        ]:
            expected = solve_knapsack_milp(weights, tree.costs, parents, case.max_words, "any" in method)
            assert summarize(case.text, method, max_words=case.max_words).objectives[
                "weight"
            ] == pytest.approx(expected)


@pytest.fixture
def ferry_text(tmp_path):
    return read_discourse(write_text_file(tmp_path, "ferry.rsd", RSD), FERRY_TEXT)


def test_tree_knapsack_selects_same_unit_parts_together(ferry_text):
    summary = summarize(ferry_text, "tree-knapsack", max_words=5)
    assert (str(summary), summary.units) == ("The ferry, stopped running", (0, 2))


def test_only_rooted_knapsack_requires_root_within_budget():
    text = "The old harbour market on the east quay reopened. Fish sold well."
    with pytest.raises(YomiatoError, match="root of the tree takes 9 words, and the budget is 4"):
        summarize(text, "tree-knapsack", max_words=4)
    assert str(summarize(text, "any-root-knapsack", max_words=4)) == "Fish sold well."


def test_build_discourse_tree_falls_back_to_paragraphs():
    assert build_discourse_tree(SummaryDocument.from_texts(ENGLISH_ARTICLE, Budget(9, "words"))).parents == (
        -1,
        0,
        1,
        0,
        3,
        3,
    )


def test_dependency_accuracy_accepts_indices_and_summaries(ferry_text):
    assert dependency_accuracy(ferry_text, [0, 1, 3, 5]) == 2 / 4
    assert dependency_accuracy(ferry_text, summarize(ferry_text, "tree-knapsack", max_words=12)) == 1
    assert dependency_accuracy(ferry_text, summarize(ferry_text, "lead", max_words=9)) == 1 / 2
    assert dependency_accuracy(ENGLISH_ARTICLE, [2, 3, 4]) == 1 / 3
    with pytest.raises(YomiatoError, match="from 0 to 5"):
        dependency_accuracy(ferry_text, [])


def test_nested_knapsack_prunes_root_to_fit_budget(tmp_path):
    text = parse_english_sentences(tmp_path, MAYOR_SENTENCE, BUSES_SENTENCE)
    assert str(summarize(text, "nested-knapsack", max_words=6)) == "Ana Ruiz opened a new bridge."
    assert str(summarize(text, "nested-knapsack", max_chars=len(str(text)) + 9)) == str(text)
    with pytest.raises(YomiatoError, match="root of the tree"):
        summarize(text, "tree-knapsack", max_words=6)
