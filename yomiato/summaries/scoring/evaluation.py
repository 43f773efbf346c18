"""Score a table of summaries against a table of references, and store composite weights."""

from collections.abc import Mapping, Sequence

import pandas as pd

from yomiato.core.errors import emit_warning
from yomiato.core.files import PathLike
from yomiato.core.tables import require_columns, write_table
from yomiato.summaries.scoring.api import score_table
from yomiato.summaries.scoring.composite import geometric_mean
from yomiato.summaries.sheets import (
    REFERENCES_LOCATION,
    SUMMARIES_LOCATION,
    match_document_texts,
    read_input_table,
)

WEIGHTS_VERSION = 1


def score_summaries(
    summaries: pd.DataFrame,
    references: pd.DataFrame,
    names: Sequence[str] = ("rouge-1", "rouge-2", "rouge-l"),
    unit: str = "word",
    *,
    best: bool = False,
    weights: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Score each summary against the references of its document.

    An empty summary scores 0, with a warning, so that a system cannot raise its mean by failing.

    Parameters
    ----------
    summaries : pandas.DataFrame
        The columns `document`, `text` and, optionally, `system`.
    references : pandas.DataFrame
        The columns `document` and `text`. A document may have several rows.
    names : sequence of str
        The scores, named as in `score`.
    unit : {"char", "morpheme", "word", "lemma"}
        The token unit.
    best : bool
        If true, use only each summary's highest-scoring reference.
    weights : mapping of str to float, optional
        Weights by score name. Adds those scores, and their geometric mean as the column `composite`.

    Returns
    -------
    pandas.DataFrame
        `summaries` without `text`, with `unit` and the columns of `score_table`.

    Raises
    ------
    YomiatoError
        If a column is missing, or a summary's document has no reference.
    """
    require_columns(summaries, ["document", "text"], SUMMARIES_LOCATION)
    require_columns(references, ["document", "text"], REFERENCES_LOCATION)
    texts = summaries["text"].fillna("")
    if empty_count := (texts.str.strip() == "").sum():
        emit_warning(f"{empty_count} row(s) have no text, and score 0.", SUMMARIES_LOCATION)
    if "system" in summaries:
        _warn_about_incomplete_systems(summaries)
    names = list(dict.fromkeys([*names, *(weights or {})]))
    reference_texts = match_document_texts(summaries, references, REFERENCES_LOCATION)
    scores = score_table(texts, reference_texts, names, unit, best=best)
    if weights:
        scores["composite"] = geometric_mean(scores, weights)
    return summaries.drop(columns="text").assign(unit=unit, **scores)


def _warn_about_incomplete_systems(summaries: pd.DataFrame) -> None:
    counts, document_count = (
        summaries.groupby("system")["document"].nunique(),
        summaries["document"].nunique(),
    )
    if counts.min() < document_count:
        emit_warning(
            f'system "{counts.idxmin()}" has {counts.min()} of the {document_count} documents, so the means of the '
            "systems are not comparable. Add its missing rows, with an empty text where it failed.",
            SUMMARIES_LOCATION,
        )


def write_weights(weights: Mapping[str, float], unit: str, path: PathLike) -> None:
    """Write composite weights, with the token unit that they were fitted for."""
    table = pd.DataFrame({"score": list(weights), "unit": unit, "weight": list(weights.values())})
    write_table(table.assign(version=WEIGHTS_VERSION), path)


def read_weights(path: PathLike, unit: str) -> dict[str, float]:
    """Read composite weights. Raise if they were fitted for a token unit other than `unit`."""
    table = read_input_table(path, ["score", "weight"], ["unit", "version"])
    if "version" in table.rows:
        is_newer = table.parse_numbers("version") > WEIGHTS_VERSION
        table.reject_invalid_rows(
            "version", is_newer, f"is newer than version {WEIGHTS_VERSION}. Update yomiato"
        )
    if "unit" in table.rows:
        is_other_unit = table.parse_labels("unit").str.lower() != unit
        table.reject_invalid_rows(
            "unit", is_other_unit, f"is not {unit}. Score with the unit that was fitted"
        )
    names, weights = table.parse_labels("score"), table.parse_numbers("weight")
    table.reject_invalid_rows("weight", ~(weights >= 0), "is not a valid weight. Enter 0 or more")
    table.reject_invalid_rows("score", names.duplicated(), "already has a weight. Keep one row")
    return dict(zip(names, weights, strict=True))
