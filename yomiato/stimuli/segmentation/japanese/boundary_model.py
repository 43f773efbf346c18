"""Decide the ambiguous boundaries between short units with a linear model. The rules' proposal is one feature.

training/train_boundary_model.py fits the weights to UD Japanese GSD.
"""

import gzip
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from pathlib import Path

from yomiato.stimuli.segmentation.japanese.boundaries import find_boundaries
from yomiato.stimuli.segmentation.japanese.boundary_features import Feature, iter_boundary_features
from yomiato.stimuli.segmentation.japanese.expressions import MultiwordExpression
from yomiato.stimuli.segmentation.japanese.morphemes import BUNSETSU, LONG, SHORT, Boundary, Morpheme

MODEL_PATH = Path(__file__).with_name("boundary_model.tsv.gz")
"""A row for each feature: the weights of LONG and BUNSETSU relative to SHORT, its template's index, its values."""


def predict_boundaries(
    morphemes: Sequence[Morpheme], expressions: Sequence[MultiwordExpression]
) -> list[Boundary]:
    """Return the boundary before each of `morphemes`, which must begin and end with `SENTINEL`."""
    tables, proposals = _load_weights(), find_boundaries(morphemes, expressions)
    boundaries = proposals.copy()
    for index, features in iter_boundary_features(morphemes, expressions, proposals):
        score = sum(map(dict.get, tables, features, repeat(0j)), 0j)
        boundaries[index] = BUNSETSU if score.imag > max(score.real, 0) else LONG if score.real > 0 else SHORT
    return boundaries


@cache
def _load_weights() -> list[dict[Feature, complex]]:
    """Return each template's weights. A complex number holds a feature's two, so that one sum adds both."""
    tables: list[dict[Feature, complex]] = []
    for line in gzip.decompress(MODEL_PATH.read_bytes()).decode().split("\n"):
        long_weight, bunsetsu_weight, template, *values = line.split("\t")
        while len(tables) <= int(template):
            tables.append({})
        tables[-1][tuple(values)] = complex(int(long_weight), int(bunsetsu_weight))
    return tables
