"""Apply the study-wide order of levels, so that models, tables and figures agree on signs and sequence."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

type Levels = Mapping[str, Sequence[str]]
"""The `[levels]` setting."""


def match_labels(listed: Iterable[str], labels: Iterable[str]) -> list[str]:
    """Return those of `labels` that are `listed`, in the listed order. Full-width characters match half-width."""
    labels_by_key = {unicodedata.normalize("NFKC", label): label for label in labels}
    keys = dict.fromkeys(unicodedata.normalize("NFKC", name) for name in listed)
    return [labels_by_key[key] for key in keys if key in labels_by_key]


def sort_levels(values: pd.Series, listed: Sequence[str]) -> list[str]:
    """Return the distinct `values`: the `listed` ones first, then the others sorted."""
    labels = sorted(values.dropna().astype("str").unique())
    return list(dict.fromkeys([*match_labels(listed, labels), *labels]))


def order_levels(rows: pd.DataFrame, levels: Levels) -> pd.DataFrame:
    """Return `rows` with each text column that `levels` names as a categorical in that order."""
    columns = {
        name: pd.Categorical(rows[name].astype("str"), sort_levels(rows[name], listed))
        for name, listed in levels.items()
        if name in rows and rows[name].dtype.kind in "OU"
    }
    return rows.assign(**columns) if columns else rows
