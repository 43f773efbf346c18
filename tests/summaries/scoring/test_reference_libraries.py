"""Compare the scores with independent implementations."""

from itertools import combinations, pairwise, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.summary_corpora import load_human_summaries
from tests.support.summary_samples import (
    JAPANESE_SUMMARIES,
    build_sentence_text,
    import_reference_library,
    short_strings,
)
from yomiato.summaries import score, score_matrix, score_table, tokenize
from yomiato.summaries.tokens import tokenize_sentences

PERL_NAMES = {
    "rouge-1": "rouge-1",
    "rouge-2": "rouge-2",
    "rouge-3": "rouge-3",
    "rouge-l": "rouge-l",
    "rouge-w-perl": "rouge-w-1.2",
    "rouge-s4": "rouge-s4",
    "rouge-su4-perl": "rouge-su4",
    "rouge-s": "rouge-s*",
    "rouge-su-perl": "rouge-su*",
}


def compute_perl_rouge(candidate, references):
    rouge = import_reference_library("rouge_metric").PyRouge
    scores = {}
    for gap in (4, None):
        scorer = rouge(rouge_n=3, rouge_w=True, rouge_s=True, rouge_su=True, skip_gap=gap)
        scores |= scorer.evaluate_tokenized([candidate], [references])
    return {name: (components["f"], components["p"], components["r"]) for name, components in scores.items()}


def assert_scores_match_libraries(candidate, references):
    """Compare ROUGE, BLEU and RIBES. Each text is a list of tokens."""
    sacrebleu = import_reference_library("sacrebleu")
    ribes = import_reference_library("compare_mt.scorers").RibesScorer()
    actual = score_table([candidate], [references], [*PERL_NAMES, "bleu", "bleu-smooth", "ribes"]).iloc[0]
    perl_scores = compute_perl_rouge([candidate], [[reference] for reference in references])
    for name, perl_name in PERL_NAMES.items():
        assert tuple(actual[[name, f"{name}_precision", f"{name}_recall"]]) == pytest.approx(
            perl_scores[perl_name]
        )
    lines = [" ".join(candidate)], [[" ".join(reference)] for reference in references]
    for name, smooth in {"bleu": "none", "bleu-smooth": "exp"}.items():
        bleu = sacrebleu.BLEU(tokenize="none", smooth_method=smooth, effective_order=smooth == "exp")
        assert actual[name] == pytest.approx(bleu.corpus_score(*lines).score / 100)
    if min(map(len, references)) > 1:
        expected = max(ribes.score_sentence(reference, candidate)[0] for reference in references)
        assert actual["ribes"] == pytest.approx(expected / ribes.scale)


def assert_group_matches_libraries(texts, unit):
    tokens = [tokenize(text, unit) for text in texts]
    assert_scores_match_libraries(tokens[0], tokens[1:])
    for candidate, reference in pairwise(tokens):
        assert_scores_match_libraries(candidate, [reference])
    sentences = [list(map(list, tokenize_sentences(text, unit))) for text in texts]
    expected = compute_perl_rouge(sentences[0], sentences[1:])["rouge-l"]
    assert score(texts[0], texts[1:], "rouge-lsum", unit) == pytest.approx(expected)


@pytest.mark.parametrize("unit", ["char", "morpheme"])
def test_score_matches_libraries_on_japanese(unit):
    assert_group_matches_libraries(JAPANESE_SUMMARIES, unit)


def test_score_matches_libraries_on_human_summaries(data):
    groups = load_human_summaries(data)
    assert len(groups) > 10
    for group in groups:
        assert_group_matches_libraries(group, "word")


@given(short_strings, st.lists(short_strings, min_size=1, max_size=3))
def test_score_matches_libraries_on_short_strings(candidate, references):
    assert_scores_match_libraries(list(candidate), list(map(list, references)))


@given(
    st.lists(st.lists(st.text("abc", min_size=1, max_size=9), min_size=1, max_size=3), min_size=2, max_size=2)
)
def test_rouge_lsum_breaks_ties_like_perl_script(texts):
    expected = compute_perl_rouge(list(map(list, texts[0])), [[[*sentence, "。"] for sentence in texts[1]]])[
        "rouge-l"
    ]
    actual = score(
        build_sentence_text(texts[0], ""), build_sentence_text(texts[1], "。"), "rouge-lsum", "char"
    )
    assert actual == pytest.approx(expected)


def test_score_with_best_matches_rouge_score():
    scorer = import_reference_library("rouge_score_rs.rouge_scorer").RougeScorer(
        ["rouge1", "rouge2", "rougeL"]
    )
    for candidate, *references in permutations(JAPANESE_SUMMARIES[:4]):
        lines = [" ".join(str(ord(character)) for character in text) for text in [candidate, *references]]
        for name, components in scorer.score_multi(lines[1:], lines[0]).items():
            expected = components.fmeasure, components.precision, components.recall
            assert score(candidate, references, name, "char", best=True) == pytest.approx(expected)


def assert_kernels_match_strkernels(texts, unit):
    strkernels = import_reference_library("strkernels")
    for pair in combinations([tokenize(text, unit) for text in texts], 2):
        ascii_codes = {token: chr(1 + i) for i, token in enumerate(dict.fromkeys(pair[0] + pair[1]))}
        assert len(ascii_codes) < 127
        strings = ["".join(map(ascii_codes.get, tokens)) for tokens in pair]
        for name, kernel in {
            "pmer-upto-4": strkernels.SubsequenceStringKernel(maxlen=4, ssk_lambda=1),
            "gap-pmer-upto-3": strkernels.SubsequenceStringKernel(maxlen=3, ssk_lambda=0.5),
        }.items():
            assert score_matrix(pair, name) == pytest.approx(kernel(strings, strings))


@given(st.lists(st.text("ACGT", min_size=3, max_size=30), min_size=2, max_size=3))
def test_spectrum_matches_strkernels_on_dna_alphabet(texts):
    kernel = import_reference_library("strkernels").SpectrumStringKernel(order=3)
    assert score_matrix(texts, "spectrum-upto-3", "char") == pytest.approx(kernel(texts, texts))


@pytest.mark.parametrize("unit", ["char", "morpheme"])
def test_pmer_matches_strkernels_on_japanese(unit):
    assert_kernels_match_strkernels(JAPANESE_SUMMARIES, unit)


def test_pmer_matches_strkernels_on_human_summaries(data):
    for group in load_human_summaries(data):
        assert_kernels_match_strkernels(group[:3], "word")
