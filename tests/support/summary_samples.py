"""Synthetic texts, factories and brute-force reference implementations for the scoring and annotation tests."""

import math
from collections import Counter
from importlib import import_module
from itertools import combinations

import pandas as pd
from hypothesis import strategies as st

from tests.support.dependencies import require_dependency
from yomiato.stimuli.text import Span, Text

JAPANESE_SUMMARIES = [
    "市立図書館は四月から開館時間を延ばす。仕事帰りの利用者が増えたためだ。",
    "仕事帰りの利用者が増えたため、図書館は四月から夜九時まで開く。",
    "図書館の開館時間が延びる。四月から夜九時まで本を借りられる。職員も増やす。",
    "四月から、市は図書館の職員を増やし、開館時間を夜九時まで延ばす。",
    "駅前の商店街で、古い時計を直す催しが開かれた。",
    "すもももももももものうち。",
]


short_strings = st.text("abc", max_size=7)


ALL_LENGTHS = range(1, 8)


ALIGNMENT_SOURCE = (
    "市立図書館は四月から開館時間を延ばす。仕事帰りの利用者が増えたためだ。"
    "夜間の職員を三人雇う。費用は年に八百万円と見込まれる。館長は<b>読書会</b>も開きたいと話す。"
)


ALIGNMENT_REFERENCE = "仕事帰りの利用者が増え、図書館は開館時間を延ばす。費用は八百万円だ。"


ALIGNMENT_SUMMARY = "市立図書館は四月から開館時間を延ばす。館長は<b>読書会</b>も開きたいと話す。明日は雨だ。"


def import_reference_library(module):
    require_dependency(module.partition(".")[0])
    return import_module(module)


def compute_feature_cosine(a, b):
    norms = math.hypot(*a.values()) * math.hypot(*b.values())
    return sum(a[key] * b[key] for key in a) / norms if norms else 0


def find_occurrences(text, substring):
    return [i for i in range(len(text) - len(substring) + 1) if text[i : i + len(substring)] == substring]


def align_by_brute_force(s, t):
    """Return the RIBES alignment, by testing every context of every token."""
    positions = []
    for i in range(len(s)):
        contexts = [
            (s[start : start + size], i - start)
            for size in range(1, len(s) + 1)
            for start in (i - size + 1, i)
            if 0 <= start <= len(s) - size
        ]
        unique = (
            find_occurrences(t, context)[0] + offset
            for context, offset in contexts
            if len(find_occurrences(s, context)) == len(find_occurrences(t, context)) == 1
        )
        positions.append(next(unique, -1))
    return positions


def build_sentence_text(sentences, ending):
    spans, string = [], ""
    for sentence in sentences:
        spans.append(Span(len(string), len(string + sentence + ending)))
        string += sentence + ending
    return Text(string, {"suw": tuple(spans), "sentence": tuple(spans)})


def count_kernel_features(text, sizes, weight, allow_gaps):
    """Sum `weight(span_length)` over the occurrences of each subsequence whose length is in `sizes`."""
    counts = Counter()
    for size in sizes:
        for indices in combinations(range(len(text)), size):
            span_length = indices[-1] - indices[0] + 1
            if allow_gaps or span_length == size:
                counts["".join(text[i] for i in indices)] += weight(span_length)
    return counts


def build_annotations(**annotators):
    rows = [(name, "1", "", k, k + 1, tag) for name, tags in annotators.items() for k, tag in enumerate(tags)]
    return pd.DataFrame(rows, columns=["annotator", "item", "condition", "start", "end", "tag"])
