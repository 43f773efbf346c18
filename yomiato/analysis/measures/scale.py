"""Tabulate ratings, and standardize them by participant. Implements `registry.QuestionMeasures`."""

import pandas as pd

from yomiato.core.journal import Entry
from yomiato.stimuli.documents import Question


def score_response(question: Question, entry: Entry) -> dict[str, object]:
    """Return the rating in `entry`. It has no key, and so is never correct or wrong."""
    rating, labels = entry["response"], question.scale_labels
    return {
        "response": rating,
        "rating": rating,
        "scale": question.scale,
        "scale_labels": "|".join(labels) or None,
    }


def compute_rating_z(responses: pd.DataFrame, is_practice: pd.Series) -> pd.Series:
    """Return each rating's z-score among the ratings that its participant gave on the same scale in that session.

    A scale is identified by its points, its labels and, if a trial has several such scales, its position among them.
    Practice trials are omitted. The score is missing if the participant's ratings do not vary.
    """
    scale_keys = [responses[name] for name in ["participant", "method", "scale", "scale_labels"]]
    position = responses.groupby([*scale_keys, "trial"], dropna=False).cumcount()
    ratings = responses["rating"].astype(float).mask(is_practice)
    groups = ratings.groupby([*scale_keys, position], dropna=False)
    sd = groups.transform("std")
    return (ratings - groups.transform("mean")) / sd.where(sd > 0)
