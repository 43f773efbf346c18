"""Derive majority information-status tags, and count the tagged phrases that summaries retain."""

import pandas as pd

from yomiato.core.errors import YomiatoError
from yomiato.core.tables import require_columns
from yomiato.stimuli.text import Span, Text
from yomiato.summaries.annotation.alignment import SourceAligner
from yomiato.summaries.annotation.status_sheets import ITEM_KEY_COLUMNS, SPAN_KEY_COLUMNS, ItemTexts
from yomiato.summaries.annotation.tags import NO_TARGET
from yomiato.summaries.sheets import SUMMARIES_LOCATION, drop_empty_texts

LEVEL_COLUMNS = {"fine": "information_status_fine", "coarse": "information_status"}
MIN_RETAINED_FRACTION = 0.5


def convert_tag_level(tags: pd.Series, level: str) -> pd.Series:
    """Return `tags` at `level`. The coarse tag of "giv-active" is "giv"."""
    return tags if level == "fine" else tags.str.replace(r"(?<=\w)-.*", "", regex=True)


def agreed_status(tags: pd.DataFrame) -> pd.DataFrame:
    """Find each phrase's majority tag, separately at the coarse and the fine level.

    A majority is more than half of the annotators who tagged anything in the phrase's text.

    Parameters
    ----------
    tags : pandas.DataFrame
        The annotations, from `read_status`.

    Returns
    -------
    pandas.DataFrame
        One row per phrase with a coarse majority: `item`, `condition`, `start`, `end`, `information_status` and
        `information_status_fine` (missing if there is no fine majority). The table can be saved in a study's
        `covariates` directory.
    """
    annotator_counts = tags.groupby(ITEM_KEY_COLUMNS)["annotator"].transform("nunique")
    agreed = tags[SPAN_KEY_COLUMNS].drop_duplicates().sort_values(SPAN_KEY_COLUMNS)
    for level, column in reversed(LEVEL_COLUMNS.items()):
        votes = tags[SPAN_KEY_COLUMNS].assign(**{column: convert_tag_level(tags["tag"], level)})
        vote_counts = votes.groupby([*SPAN_KEY_COLUMNS, column])[column].transform("size")
        majority = votes[
            (2 * vote_counts > annotator_counts) & (votes[column] != NO_TARGET)
        ].drop_duplicates()
        agreed = agreed.merge(majority, how="left", on=SPAN_KEY_COLUMNS)
    return agreed.dropna(subset=LEVEL_COLUMNS["coarse"], ignore_index=True)


def with_status(
    text: Text, agreed: pd.DataFrame, item: str, condition: str = "", level: str = "coarse"
) -> Text:
    """Add the majority tags to a text as the layer "information_status".

    Parameters
    ----------
    text : Text
        The text, from `read_items`.
    agreed : pandas.DataFrame
        The majority tags, from `agreed_status`.
    item, condition : str
        The key of `text` in `agreed`.
    level : {"coarse", "fine"}
        The tag level.

    Returns
    -------
    Text
        A copy of `text` with the layer. Each span's `label` is its tag.

    Raises
    ------
    YomiatoError
        If `level` is unknown.
    """
    if level not in LEVEL_COLUMNS:
        raise YomiatoError(
            f'Unknown level "{level}". Use one of: {", ".join(LEVEL_COLUMNS)}.', "unknown-level"
        )
    phrases = _select_phrases(agreed, str(item), condition)[["start", "end", LEVEL_COLUMNS[level]]].dropna()
    spans = (Span(start, end, label=tag) for start, end, tag in phrases.itertuples(index=False))
    return text.replace_layer("information_status", spans)


def _select_phrases(agreed: pd.DataFrame, item: str, condition: str) -> pd.DataFrame:
    return agreed[(agreed["item"] == item) & (agreed["condition"] == condition)]


def count_retained_phrases(items: ItemTexts, agreed: pd.DataFrame, summaries: pd.DataFrame) -> pd.DataFrame:
    """Count the phrases of each information status that summaries retain.

    A phrase is retained if the summary is aligned with at least half of its content words, by weight.

    Parameters
    ----------
    items : mapping
        The source texts, from `read_items`.
    agreed : pandas.DataFrame
        The majority tags, from `agreed_status`.
    summaries : pandas.DataFrame
        The columns `item`, `text` and, optionally, `condition` and `system`.

    Returns
    -------
    pandas.DataFrame
        One row per `system`, `level` and `tag`, with the count of `phrases`, the count `kept` and their `share`.

    Raises
    ------
    YomiatoError
        If a column is missing, or a summary's item and condition are not in `items`.
    """
    require_columns(summaries, ["item", "text"], SUMMARIES_LOCATION)
    summaries = drop_empty_texts(summaries, SUMMARIES_LOCATION).assign(
        condition=lambda frame: frame.get("condition", ""), system=lambda frame: frame.get("system", "all")
    )
    # If the source texts have no conditions, a `condition` column of the summaries is unrelated to them.
    if not any(condition for _, condition in items):
        summaries = summaries.assign(condition="")
    rows = []
    for (item, condition), group in summaries.groupby(ITEM_KEY_COLUMNS, sort=False):
        if (item, condition) not in items:
            message = f'no source text has item "{item}" and condition "{condition}". Add it to the items.'
            raise YomiatoError(message, "unknown-item", SUMMARIES_LOCATION.narrow(row=group.index[0]))
        aligner = SourceAligner(items[item, condition])
        phrases = _select_phrases(agreed, item, condition)
        phrase_weights = [
            _get_word_weights(aligner, start, end)
            for start, end in zip(phrases["start"], phrases["end"], strict=True)
        ]
        for system, text in zip(group["system"], group["text"], strict=True):
            aligned_words = aligner.align_sentences(text).source_words
            is_retained = [_is_retained(weights, aligned_words) for weights in phrase_weights]
            for level, column in LEVEL_COLUMNS.items():
                rows += [(system, level, *row) for row in zip(phrases[column], is_retained, strict=True)]
    table = pd.DataFrame(rows, columns=["system", "level", "tag", "kept"]).dropna().astype({"kept": int})
    counts = table.groupby(["system", "level", "tag"])["kept"].agg(phrases="size", kept="sum", share="mean")
    return counts.reset_index()


def _get_word_weights(aligner: SourceAligner, start: int, end: int) -> dict[Span, float]:
    """Return the weight of each content word that overlaps the range from `start` to `end`."""
    return {
        span: aligner.sum_weights([lemma])
        for span, lemma in aligner.words.items()
        if start < span.end and span.start < end
    }


def _is_retained(word_weights: dict[Span, float], aligned_words: set[Span]) -> bool | None:
    """Return whether a phrase is retained, or None if it has no content words."""
    if not word_weights:
        return None
    aligned_weight = sum(word_weights[span] for span in word_weights.keys() & aligned_words)
    return aligned_weight >= MIN_RETAINED_FRACTION * sum(word_weights.values())
