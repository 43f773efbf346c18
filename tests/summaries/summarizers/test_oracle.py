from itertools import combinations

import pytest

from tests.support.summarizer_texts import ENGLISH_ARTICLE
from yomiato.summaries import score, summarize
from yomiato.summaries.summarizers.document import Budget, SummaryDocument
from yomiato.summaries.summarizers.trees.selection import build_discourse_tree


@pytest.mark.parametrize("method", ["oracle", "tree-oracle"])
@pytest.mark.parametrize("max_words", [6, 10, 14, 19])
def test_oracle_recall_matches_brute_force(method, max_words):
    references = [
        "Dried fish sold at the market, the market by the harbour.",
        "Rain stopped, and fish sold on Sunday.",
    ]
    tree = build_discourse_tree(SummaryDocument.from_texts(ENGLISH_ARTICLE, Budget(max_words, "words")))

    def compute_recall(summary):
        return score(str(summary), references, "rouge-1", "word").recall

    max_recall = max(
        compute_recall(tree.build_summary(selected))
        for size in range(1, 5)
        for selected in combinations(range(6), size)
        if tree.costs[list(selected)].sum() <= max_words
        and (method == "oracle" or all(tree.parents[unit] in (-1, *selected) for unit in selected))
    )
    assert compute_recall(
        summarize(ENGLISH_ARTICLE, method, max_words=max_words, references=references)
    ) == pytest.approx(max_recall)


def test_oracle_drops_units_without_matches():
    assert summarize(ENGLISH_ARTICLE, "oracle", max_words=99, references="Rain stopped.", n=2).units == (4,)
    assert summarize(ENGLISH_ARTICLE, "tree-oracle", max_words=99, references="Rain stopped.").units == (
        0,
        3,
        4,
    )
