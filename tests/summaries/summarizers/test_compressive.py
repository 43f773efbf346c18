import pytest

from tests.support.summarizer_texts import BUSES_SENTENCE, MAYOR_SENTENCE, parse_english_sentences
from tests.support.summary_corpora import load_gum
from yomiato.core.errors import YomiatoError, YomiatoWarning
from yomiato.summaries import dependency_accuracy, summarize
from yomiato.summaries.summarizers.trees.pruning import has_balanced_brackets


def test_compressive_selects_phrases_by_query(tmp_path):
    text = parse_english_sentences(tmp_path, MAYOR_SENTENCE, BUSES_SENTENCE)
    assert (
        str(summarize(text, "compressive", max_words=7, query="mayors"))
        == "Ana Ruiz, mayor, opened a new bridge."
    )
    assert str(summarize(text, "compressive", max_words=10, query="winter")).endswith("barges in winter.")
    with pytest.raises(YomiatoError, match="Reword the query"):
        summarize(text, "compressive", max_words=8, query="volcano")


def test_compressive_skips_fragments_and_duplicates():
    text = 'Photo: AP\nThe bridge opened on Monday. The bridge opened on Monday.\n"Drivers love the bridge today.'
    with pytest.warns(YomiatoWarning, match="not pruned"):
        assert str(summarize(text, "compressive", max_chars=500)) == "The bridge opened on Monday."


def test_pruned_gum_summaries_respect_budget_and_tree(data):
    for case in load_gum(data):
        compressed, nested = (
            summarize(case.text, method, max_chars=400) for method in ("compressive", "nested-knapsack")
        )
        assert 200 < len(str(compressed)) <= 400 and 200 < len(str(nested)) <= 400
        assert has_balanced_brackets(str(compressed))
        assert dependency_accuracy(case.text, summarize(case.text, "tree-knapsack", max_chars=400)) == 1
