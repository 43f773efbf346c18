import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato.core.errors import YomiatoError
from yomiato.summaries import Stream, summarize
from yomiato.summaries.summarizers.lexrank import SentenceGraph, parse_document_date


@given(st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=5), min_size=1, max_size=8))
def test_compute_centrality_matches_dense_solution(sentences):
    counts = np.array([[sentence.count(term) for term in "abcdefgh"] for sentence in sentences])
    vectors = counts * np.log1p(len(counts) / (counts > 0).sum(axis=0).clip(1))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    adjacency = vectors @ vectors.T * (1 - np.eye(len(counts)))
    rank = np.linalg.solve(
        np.eye(len(counts)) - 0.85 * adjacency / adjacency.sum(axis=0).clip(1e-9), np.ones(len(counts))
    )
    assert SentenceGraph(sentences).compute_centrality() == pytest.approx(rank / rank.max(), abs=1e-4)


@pytest.mark.parametrize(
    ("text", "budget"),
    [
        ("Snow fell at night. Our cats sleep well. All dogs bark loudly. Cat meets a dog.", {"max_words": 4}),
        ("雪が夜に降った。猫がよく眠る。犬が外でほえる。猫と犬が会う。", {"max_chars": 8}),
    ],
)
def test_lexrank_selects_most_central_sentence_first(text, budget):
    assert summarize(text, **budget).units == (3,)


def test_lexrank_mmr_penalizes_near_duplicates():
    text = "Oil leaked offshore. Oil leaked again. Oil leaked again. Oil leaked today. Birds were rescued."
    assert 4 not in summarize(text, max_words=6).units
    assert 4 in summarize(text, max_words=6, mmr=3).units
    assert str(summarize(text, max_words=99)).count("again") == 1


def test_lexrank_does_not_fill_budget_with_fragment():
    text = "The harbour market opened again. Yes. The harbour market sells fresh fish daily."
    assert "Yes" not in str(summarize(text, max_words=8))
    assert str(summarize(text, max_words=2)) == "Yes."
    assert str(summarize(text, max_words=13)) == text


def test_stream_evicts_off_topic_sentences_at_graph_size():
    stream = Stream(graph_size=6)
    for day, off_topic in enumerate(
        ["Owls hoot", "Bread rises", "Violins sing", "Glaciers melt", "Trains wait"], 1
    ):
        stream.add(f"The oil spill reached beach {day}0. {off_topic}.", datetime.date(2024, 5, day))
        assert len(stream.sentences) <= 6
    summary = stream.summary(max_words=99)
    assert [source for source, _, _ in summary.spans] == [0, 1, 2, 3, 4, 4]
    assert str(summary).count("oil") == 5


def test_stream_below_graph_size_equals_lexrank():
    texts, stream = ["Oil leaked. Boats left.", "Oil reached boats. Owls hoot."], Stream()
    for text in texts:
        stream.add(text, "2024-05-01")
    assert stream.summary(max_words=5) == summarize(texts, max_words=5)
    with pytest.raises(YomiatoError, match="in order of date"):
        stream.add("Late news.", "2024-04-30")


@pytest.mark.parametrize(
    "date", ["2024/5/1", "２０２４年５月１日", "2024-05-01 0:00", "2024-05-01T09:00+09:00", "20240501"]
)
def test_parse_document_date_accepts_common_formats(date):
    assert parse_document_date(date) == datetime.datetime(2024, 5, 1, tzinfo=datetime.UTC)


def test_parse_document_date_rejects_ambiguous_date():
    with pytest.raises(YomiatoError, match="year first"):
        parse_document_date("01/05/2024")
