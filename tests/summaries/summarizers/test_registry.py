import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.summarizer_texts import ENGLISH_ARTICLE, JAPANESE_ARTICLE
from yomiato import segment
from yomiato.core.errors import YomiatoError
from yomiato.summaries import summarize
from yomiato.summaries.summarizers.registry import SUMMARIZERS

pytestmark = pytest.mark.filterwarnings("ignore:Sentences with no dependencies")


parametrize_methods = pytest.mark.parametrize("method", [name for name in SUMMARIZERS if name != "reader"])


METHOD_OPTIONS = {
    "oracle": {"references": "market fish 朝市"},
    "tree-oracle": {"references": "market fish 朝市"},
    "nsga2": {"generations": 2, "population": 6},
}


TEXT_FRAGMENTS = [
    "Fish sold. ",
    "the market",
    " ",
    "\n",
    "\r\n",
    "朝市が開いた。",
    "見出し",
    "　",
    "「",
    "!",
    "。",
    "3",
]


def run_summarizer(text, method, **budget):
    return summarize(text, method, **budget, **METHOD_OPTIONS.get(method, {}))


@parametrize_methods
@pytest.mark.parametrize("text", [JAPANESE_ARTICLE, ENGLISH_ARTICLE], ids=["ja", "en"])
def test_summarize_returns_complete_sentences_in_order(method, text):
    summary = run_summarizer(text, method, max_chars=len(text) * 2 // 3)
    sentences = [sentence.strip() for sentence in segment(text).units("sentence")]
    selected = [sentences[unit] for unit in summary.units]
    assert [sentence.strip() for sentence in segment(str(summary)).units("sentence")] == selected != []
    assert [text[start:end] for _, start, end in summary.spans] == selected


@parametrize_methods
@settings(max_examples=30)
@given(st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=12).map("".join), st.integers(1, 40))
def test_summarize_respects_budget_or_raises(method, text, limit):
    for budget, measure_length in [
        ("max_chars", len),
        ("max_words", lambda summary: len(summary.replace("\n", " ").split(" "))),
    ]:
        try:
            summary = str(run_summarizer(text, method, **{budget: limit}))
        except YomiatoError as error:
            assert error.code in ("empty-document", "budget-too-small")
        else:
            # A Japanese sentence can hold spaces between symbols that are not words.
            assert summary and (
                measure_length(summary) <= limit or (budget == "max_words" and not summary.isascii())
            )


@parametrize_methods
def test_summarize_rejects_empty_document_and_small_budget(method):
    with pytest.raises(YomiatoError, match="empty"):
        run_summarizer(" \n　", method, max_chars=10)
    with pytest.raises(YomiatoError, match="takes 10 characters, and the budget is 9"):
        run_summarizer("Fish sold. Rain fell at noon.", method, max_chars=9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one budget"),
        ({"max_chars": 9, "max_words": 9}, "one budget"),
        ({"max_chars": 0}, "positive integer"),
        ({"max_chars": 50, "method": "textrank"}, "Use one of: lexrank"),
        ({"max_chars": 50, "query": "fish"}, "no option query"),
        ({"max_chars": 50, "method": "oracle"}, "requires the option references"),
        ({"max_chars": 50, "seed": -1}, "seed"),
        ({"max_chars": 50, "mmr": -1}, "mmr"),
        ({"max_chars": 50, "text": None}, "Cannot summarize"),
    ],
)
def test_summarize_rejects_invalid_arguments(arguments, message):
    with pytest.raises(YomiatoError, match=message):
        summarize(**{"text": ENGLISH_ARTICLE, **arguments})


def test_summarize_depends_on_seed_but_not_hash_seed():
    code = f"""
from yomiato.summaries import summarize
for method in {[name for name in SUMMARIZERS if name != "reader"]}:
    print(summarize({ENGLISH_ARTICLE!r}, method, max_words=15, seed=3, **{METHOD_OPTIONS}.get(method, {{}})))
"""
    first_output, second_output = (
        subprocess.check_output(
            [sys.executable, "-Wignore", "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first_output == second_output
    assert len({summarize(ENGLISH_ARTICLE, "random", max_words=15, seed=seed).units for seed in range(8)}) > 1
