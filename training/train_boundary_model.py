"""Fit the model of long-unit and bunsetsu boundaries, and replace its weights in the package.

python training/train_boundary_model.py ja_gsd-ud-train.conllu
"""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import LinearSVC

from yomiato.stimuli.annotation import read_annotated
from yomiato.stimuli.segmentation.graphemes import GraphemeString
from yomiato.stimuli.segmentation.japanese.boundaries import find_boundaries
from yomiato.stimuli.segmentation.japanese.boundary_features import iter_boundary_features
from yomiato.stimuli.segmentation.japanese.boundary_model import MODEL_PATH
from yomiato.stimuli.segmentation.japanese.expressions import find_expressions
from yomiato.stimuli.segmentation.japanese.morphemes import BUNSETSU, LONG, SENTINEL, SHORT, Boundary
from yomiato.stimuli.segmentation.japanese.short_units import find_short_units

WEIGHT_SCALE = 100
"""Weights are stored as integers, in this fraction of the margin."""


def iter_examples(path: Path) -> Iterator[tuple[dict[str, int], Boundary]]:
    """Yield the features and the annotated class of each boundary between the tagger's own short units."""
    for text in read_annotated(path).values():
        classes = {start: LONG for start, _ in text.spans("luw")}
        classes |= {start: BUNSETSU for start, _ in text.spans("bunsetsu")}
        for start, end in text.spans("sentence"):
            graphemes = GraphemeString(text.string[start:end])
            morphemes, starts = find_short_units(graphemes.normalized, [])
            padded = [SENTINEL, *morphemes, SENTINEL]
            expressions = list(find_expressions(padded))
            proposals = find_boundaries(padded, expressions)
            for index, features in iter_boundary_features(padded, expressions, proposals):
                names = ("\t".join([f"{template:02}", *values]) for template, values in enumerate(features))
                yield (
                    dict.fromkeys(names, 1),
                    classes.get(start + graphemes.offsets[starts[index - 1]], SHORT),
                )


def train_model(path: Path) -> None:
    """Fit a multiclass support vector machine to the corpus at `path`, and write MODEL_PATH."""
    features, classes = zip(*iter_examples(path), strict=True)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(features)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    classifier = LinearSVC(
        C=0.03, multi_class="crammer_singer", fit_intercept=False, tol=0.01, random_state=0
    )
    coefficients = classifier.fit(matrix, classes).coef_
    weights = np.rint(WEIGHT_SCALE * (coefficients[1:] - coefficients[0])).astype(int).T
    lines = [
        f"{long_weight}\t{bunsetsu_weight}\t{name}"
        for (long_weight, bunsetsu_weight), name in zip(weights, vectorizer.feature_names_, strict=True)
        if max(abs(long_weight), abs(bunsetsu_weight)) > 1
    ]
    MODEL_PATH.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    train_model(Path(sys.argv[1]))
