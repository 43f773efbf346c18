import pytest

from tests.support.segmentation_corpus import compute_f1, load_held_out_sentences, predict_spans

# Slightly below the figures in docs/validation/segmentation.md.
MIN_F1 = [
    ("gsd-dev", "suw", 98.9),
    ("gsd-dev", "luw", 98.4),
    ("gsd-dev", "bunsetsu", 97.6),
    ("pud-luw", "luw", 99.4),
    ("pud-luw", "bunsetsu", 98.0),
]


@pytest.mark.parametrize(("corpus", "layer", "min_f1"), MIN_F1)
def test_segment_reaches_the_minimum_f1_on_held_out_sentences(data, corpus, layer, min_f1):
    gold = load_held_out_sentences(data / f"japanese/{corpus}.conllu")
    assert compute_f1(gold, [predict_spans(text.string) for text in gold], layer) > min_f1
