"""The held-out sentences of an annotated corpus, and the F1 score of a segmentation."""

from functools import cache

from yomiato.stimuli.annotation import read_annotated
from yomiato.stimuli.segmentation import segment
from yomiato.stimuli.text import Span, Text

UNIT_LAYERS = ("suw", "luw", "bunsetsu")


@cache
def load_held_out_sentences(path):
    """Return every third sentence of a corpus. These sentences were not used to develop the rules."""
    sentences = [(text, span) for text in read_annotated(path).values() for span in text.layer("sentence")]
    return [_extract_sentence(text, span) for text, span in sentences[2::3]]


def _extract_sentence(text, sentence):
    start, end = sentence[:2]
    layers = {
        name: tuple(Span(i - start, j - start) for i, j in text.spans(name) if start <= i < end)
        for name in UNIT_LAYERS
    }
    return Text(text.string[start:end], layers)


def predict_spans(string):
    text = segment(string)
    return {name: text.spans(name) for name in UNIT_LAYERS}


def compute_f1(gold, predictions, layer):
    """Return the exact-span F1 of `layer` in percent, micro-averaged over the sentences."""
    pairs = [
        (set(text.spans(layer)), set(map(tuple, spans[layer])))
        for text, spans in zip(gold, predictions, strict=True)
    ]
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
