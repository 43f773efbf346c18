from itertools import combinations

import numpy as np
import pytest

from tests.support.summarizer_texts import ENGLISH_ARTICLE
from yomiato.summaries import summarize
from yomiato.summaries.summarizers.document import Budget, SummaryDocument
from yomiato.summaries.summarizers.nsga2 import SentenceSelectionProblem


def test_nsga2_objectives_match_worked_example():
    summary = summarize(
        "Fish fish sold. Rain fell. Boats left. Fish ran.", "nsga2", max_words=99, generations=1
    )
    frequency = (7 / 3 + 1 + 1 + 2) / 9
    assert summary.objectives == pytest.approx(
        {"position": 3, "frequency": frequency, "distinct_words": 7 / 9}
    )


def test_nsga2_finds_full_front_and_returns_point_nearest_ideal():
    texts = [
        ENGLISH_ARTICLE,
        "Boats left early. Gulls circled above the grey pier all morning. The market closed.",
    ]
    document = SummaryDocument.from_texts(texts, Budget(18, "words"))
    subsets = (
        list(subset) for measure_length in range(1, 6) for subset in combinations(range(9), measure_length)
    )
    problem = SentenceSelectionProblem(document)
    points = np.round([problem.compute_objectives(s) for s in subsets if document.costs[s].sum() <= 18], 12)
    front = {tuple(p) for p in points if not ((points >= p).all(axis=1) & (points > p).any(axis=1)).any()}
    summary = summarize(texts, "nsga2", max_words=18)
    assert len(front) > 2
    assert {tuple(point.objectives.values()) for point in summary.front} == front
    nearest = min(front, key=lambda point: np.linalg.norm(1 - point / points.max(axis=0)))
    assert tuple(summary.objectives.values()) == nearest
