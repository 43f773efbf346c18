"""The invariants of a segmented text."""

from itertools import pairwise

import regex

from yomiato.stimuli.segmentation import LAYERS


def assert_valid_layers(text):
    clusters = list(regex.finditer(r"\X", text.string))
    boundaries = {0, *(cluster.end() for cluster in clusters)}
    letters = {cluster.start() for cluster in clusters if cluster[0].strip(" \t\r\n")}
    for name in LAYERS:
        spans = text.spans(name)
        assert all(start in letters and start < end and end in boundaries for start, end in spans)
        assert all(left[1] <= right[0] for left, right in pairwise(spans))
        assert letters <= {i for start, end in spans for i in range(start, end)}
        assert not any("\n" in unit for unit in text.units(name))
    for finer, coarser in pairwise(LAYERS):
        assert {start for start, _ in text.spans(coarser)} <= {start for start, _ in text.spans(finer)}
        assert {end for _, end in text.spans(coarser)} <= {end for _, end in text.spans(finer)}
