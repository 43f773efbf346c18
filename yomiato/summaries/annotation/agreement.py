"""Measure inter-annotator agreement on information status."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from statsmodels.stats import inter_rater

from yomiato.core.errors import YomiatoError
from yomiato.summaries.annotation.information_status import LEVEL_COLUMNS, convert_tag_level
from yomiato.summaries.annotation.status_sheets import SPAN_KEY_COLUMNS
from yomiato.summaries.annotation.tags import NO_TARGET, STATUS_TAGS

KAPPA_COLUMNS = ["level", "statistic", "annotators", "phrases", "left_out", "observed", "kappa", "se"]


@dataclass(frozen=True)
class Agreement:
    """The result of `measure_agreement`.

    Attributes
    ----------
    kappas : pandas.DataFrame
        `level`, `statistic` ("cohen" or "fleiss"), `annotators`, `phrases`, `left_out`, `observed`, `kappa`, and
        `se` for Cohen's kappa. `left_out` counts the phrases that only some of the annotators tagged.
    confusions : dict
        Confusion tables keyed by (level, first annotator, second annotator). The first's tags are the rows.
    """

    kappas: pd.DataFrame
    confusions: dict[tuple[str, str, str], pd.DataFrame]

    def stack_confusions(self) -> pd.DataFrame:
        """Return all confusion tables as one table, with the second annotator's tags as columns."""
        tables = pd.concat(self.confusions, names=["level", "row_annotator", "column_annotator", "tag"])
        return tables[[tag for tag in STATUS_TAGS.names if tag in tables]].astype("Int64").reset_index()


def measure_agreement(tags: pd.DataFrame) -> Agreement:
    """Compute Cohen's kappa for each pair of annotators and Fleiss' kappa for all, at both tag levels.

    Each kappa uses the phrases that all of its annotators tagged, and is missing if only one tag is in use.

    Parameters
    ----------
    tags : pandas.DataFrame
        The annotations, from `read_status`.

    Returns
    -------
    Agreement
        The kappas and the confusion tables.

    Raises
    ------
    YomiatoError
        If there are fewer than two annotators.
    """
    annotators = list(tags["annotator"].unique())
    if len(annotators) < 2:
        message = f"Agreement requires at least two annotators, got {len(annotators)}. Give a sheet for each."
        raise YomiatoError(message, "too-few-annotators")
    fine_labels = tags.pivot(index=SPAN_KEY_COLUMNS, columns="annotator", values="tag")[annotators]
    fine_labels = fine_labels.mask(fine_labels == NO_TARGET).astype("str")
    rows, confusions = [], {}
    for level in LEVEL_COLUMNS:
        labels = fine_labels.apply(convert_tag_level, level=level)
        used_tags = [tag for tag in STATUS_TAGS.names if (labels == tag).any(axis=None)]
        for first, second in combinations(annotators, 2):
            pair_labels = labels[[first, second]]
            complete = pair_labels.dropna()
            table = pd.crosstab(complete[first], complete[second])
            table = table.reindex(index=used_tags, columns=used_tags, fill_value=0)
            confusions[level, first, second] = table
            rows.append(
                _describe_labels(level, "cohen", pair_labels) | _compute_cohen_kappa(table.to_numpy(float))
            )
        rows.append(_describe_labels(level, "fleiss", labels) | _compute_fleiss_kappa(labels.dropna()))
    return Agreement(pd.DataFrame(rows, columns=KAPPA_COLUMNS), confusions)


def _describe_labels(level: str, statistic: str, labels: pd.DataFrame) -> dict[str, object]:
    complete = labels.dropna()
    pairwise_agreement = [(complete[a] == complete[b]).mean() for a, b in combinations(labels.columns, 2)]
    return {
        "level": level,
        "statistic": statistic,
        "annotators": ", ".join(labels.columns),
        "phrases": len(complete),
        "left_out": len(labels.dropna(how="all")) - len(complete),
        "observed": np.mean(pairwise_agreement),
    }


def _compute_cohen_kappa(counts: np.ndarray) -> dict[str, object]:
    # With one tag in use, chance agreement is 1 and kappa is undefined.
    if np.count_nonzero(counts.sum(axis=0) + counts.sum(axis=1)) < 2:
        return {}
    with np.errstate(divide="ignore", invalid="ignore"):
        result = inter_rater.cohens_kappa(counts)
    return {"kappa": result.kappa, "se": result.std_kappa}


def _compute_fleiss_kappa(labels: pd.DataFrame) -> dict[str, object]:
    codes, used_tags = pd.factorize(labels.to_numpy().ravel())
    if len(used_tags) < 2:
        return {}
    return {"kappa": inter_rater.fleiss_kappa(inter_rater.aggregate_raters(codes.reshape(labels.shape))[0])}
