"""Determine which trials show the same item, and detect ids that differ only in spelling."""

import hashlib
import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from yomiato.core.errors import Location, YomiatoError, emit_warning
from yomiato.stimuli.segmentation.sentences import is_japanese

type ItemSource = Literal["auto", "input", "text"]
"""`input` accepts an item with several texts. `text` ignores the input's items."""

DESIGN_ALIASES = {
    "item": ["item", "item_number", "itemnumber", "item_no", "item_num", "item_id", "itemid"],
    "condition": ["condition", "cond"],
}
"""The names that programs log the design under, in order of preference."""
PARTICIPANT_ALIASES = ["participant", "participant_id", "subject", "subject_id", "subj"]
NAME, IS_POSITION, IS_COMPLETE = "<name>", "<is_position>", "<is_complete>"
"""Optional columns of a table of trials: the name to use in place of a missing item, whether that name may be
the presentation position, and whether every unit of the text is known."""
ITEM_CONFLICT_CODE = "item-has-several-texts"
VERSION_COLUMNS = ["experiment", "condition", "period", "page"]
"""The columns that state why the texts of one item differ."""
UNKNOWN_ITEMS_MESSAGE = (
    "the item of some trials is unknown, since they have no item variable and no complete text. "
    "Name the variable with --column item=NAME, or give labelled areas with --areas."
)
MAX_FACTOR_LEVELS = 16
MIN_CORRECTION_SIMILARITY = 0.85
MAX_NAME_LENGTH = 30
_NON_FACTORS = {"participant", "screen", "trial", "item", "correct", "response", "excluded"}


def resolve_items(trials: pd.DataFrame, units: pd.DataFrame, source: ItemSource = "auto") -> pd.Series:
    """Return the item of each trial: the input's, or else a name that the texts confirm, or else the text.

    Parameters
    ----------
    trials
        One row per trial, with a default index: `participant`, any trial variables, and optionally `item`,
        `NAME`, `IS_POSITION` and `IS_COMPLETE`.
    units
        The `text` of each unit in reading order, its `trial` (an index label of `trials`) and optionally `unit`.
    source
        Where items come from.

    Raises
    ------
    YomiatoError
        If an item of the input has several texts, and no trial variable accounts for that.
    """
    units = units[units["text"].notna() & (units["text"] != "")]
    items = pd.Series(index=trials.index, dtype="str")
    if "item" in trials and source != "text":
        items = trials["item"].astype("str")
    if source == "auto" and (is_checked := items.notna() & ~_mark_fillers(trials)).any():
        _reject_conflicts(trials[is_checked], units[is_checked.to_numpy()[units["trial"]]])
    if (unnamed := trials[items.isna()]).empty:
        return items
    units = units[items.isna().to_numpy()[units["trial"]]]
    if NAME in unnamed and source != "text":
        unnamed = unnamed.assign(item=unnamed[NAME])
        if source == "input" or _are_names_confirmed(unnamed, units):
            items = items.fillna(unnamed[NAME])
    if IS_COMPLETE in trials:
        units = units[trials[IS_COMPLETE].to_numpy(dtype=bool)[units["trial"]]]
    if not items.hasnans or units.empty:
        return items
    texts = join_unit_texts(units)
    return items.fillna(texts.map({text: _format_item_name(text) for text in texts.unique()}).astype("str"))


def join_unit_texts(units: pd.DataFrame) -> pd.Series:
    """Return the texts of each trial's units, joined by spaces and indexed by trial."""
    units = units.sort_values("trial", kind="stable")
    trial, starts = np.unique(units["trial"].to_numpy(), return_index=True)
    words = pa.chunked_array([pa.array(units["text"], pa.large_string())]).combine_chunks()
    lists = pa.LargeListArray.from_arrays(np.append(starts, len(units)), words)
    return pd.Series(pd.array(pc.binary_join(lists, pa.scalar(" ", pa.large_string())), "str"), trial)


def find_lookalike_ids(ids: Iterable[str]) -> tuple[str, str] | None:
    """Return the first two distinct `ids` that differ only in letter case or leading zeros."""
    spellings: dict[str, str] = {}
    for label in ids:
        key = re.sub(r"(?<![\d.])0+(?=\d)", "", label.casefold())
        if (first := spellings.setdefault(key, label)) != label:
            return first, label
    return None


def reject_lookalike_participants(participants: pd.Series, location: Location) -> None:
    """Raise `YomiatoError` if two ids look like one person. `participants` is indexed by row number."""
    ids = participants.dropna().drop_duplicates()
    if pair := find_lookalike_ids(ids):
        message = (
            f'"{pair[0]}" and "{pair[1]}" look like one person, since they differ only in case or leading zeros. '
            "Give one person one spelling, or give two people distinct ids."
        )
        row = (ids == pair[1]).idxmax() if location.path else None
        raise YomiatoError(message, "lookalike-ids", location.narrow(row=row, column="participant"))


def _format_item_name(text: str) -> str:
    """Return `text` or, if it is long, its start and a hash. The name is the same in every run."""
    words = text.split()
    name = ("" if is_japanese(text) or all(len(word) == 1 for word in words) else " ").join(words)
    if len(name) <= MAX_NAME_LENGTH:
        return name
    return f"{name[: MAX_NAME_LENGTH - 10].rstrip()}…{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _mark_fillers(trials: pd.DataFrame) -> pd.Series:
    """Return True for fillers and practice trials, whose versions are seldom named and enter no contrast."""
    labels = trials.filter(["role", "condition"]).astype("str").apply(lambda column: column.str.lower())
    return labels.isin(["filler", "practice"]).any(axis="columns")


def _compute_version_index(trials: pd.DataFrame, factors: Iterable[str] = ()) -> pd.Series:
    """Return a number for each group of `trials` that should have one text."""
    keys = [name for name in dict.fromkeys(["item", *VERSION_COLUMNS, *factors]) if name in trials]
    return trials.groupby(keys, dropna=False, sort=False).ngroup()


def _find_conflicts(trials: pd.DataFrame, units: pd.DataFrame, factors: Iterable[str] = ()) -> pd.DataFrame:
    """Return the `trial` and `other` trial of pairs that should have one text, and do not."""
    version = _compute_version_index(trials, factors).reindex(units["trial"]).to_numpy()
    rows = units.assign(version=version, text=pd.factorize(units["text"])[0]).dropna(subset="version")
    if "unit" not in rows:
        return _find_dissimilar_trials(rows)
    keys = ["version", "unit"]
    labels = rows.drop_duplicates([*keys, "text"])
    if not (is_conflict := labels.duplicated(keys)).any():
        return pd.DataFrame(columns=["trial", "other"])
    # If one participant reads several texts of an item, they are its pages or sentences.
    participant = pd.Series(pd.factorize(trials["participant"])[0], trials.index)
    readings = rows.assign(participant=participant[rows["trial"]].to_numpy())
    readings = readings.drop_duplicates(["participant", *keys, "text"])
    paged_versions = readings.loc[readings.duplicated(["participant", *keys]), "version"]
    labels = labels.assign(other=labels.groupby(keys, dropna=False)["trial"].transform("first"))
    return labels.loc[is_conflict & ~labels["version"].isin(paged_versions), ["trial", "other"]]


def _find_dissimilar_trials(rows: pd.DataFrame) -> pd.DataFrame:
    """Compare sets of words, since without unit numbers a removed row would shift the following ones."""
    sizes = rows.groupby(["version", "trial"], as_index=False).size()
    longest = sizes.sort_values("size", ascending=False, kind="stable").drop_duplicates("version")
    reference = rows.loc[rows["trial"].isin(longest["trial"]), ["version", "text"]].drop_duplicates()
    is_shared = rows.merge(reference.assign(is_shared=1.0), "left")["is_shared"].fillna(0)
    shares = is_shared.groupby(rows["trial"].to_numpy()).mean()
    pairs = sizes[sizes["trial"].map(shares) < 0.5]
    return pairs[["trial"]].assign(other=pairs["version"].map(longest.set_index("version")["trial"]))


def _remove_corrections(conflicts: pd.DataFrame, trials: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """Warn of nearly equal texts, and return the other `conflicts`.

    A corrected typing error affects a few items. If most items have such texts, they are unnamed conditions.
    """
    if conflicts.empty:
        return conflicts
    items = trials["item"][conflicts["trial"]].unique()
    if len(items) > trials["item"].nunique() / 2:
        return conflicts
    conflicts, texts = conflicts.drop_duplicates(), join_unit_texts(units)
    for index, pair in enumerate(conflicts.itertuples(index=False)):
        if (
            SequenceMatcher(None, *(texts[trial].replace(" ", "") for trial in pair)).ratio()
            < MIN_CORRECTION_SIMILARITY
        ):
            return conflicts.iloc[index:]
    emit_warning(
        f"the text of item {', '.join(items[:20])} differs slightly between participants in one condition. "
        "It is taken as a correction, so each stays one item."
    )
    return conflicts.iloc[:0]


def _mark_shared_texts(trials: pd.DataFrame, texts: pd.Series) -> pd.Series:
    """Return True for each trial of `texts` whose text is also that of another item."""
    return trials["item"].reindex(texts.index).groupby(texts).transform("nunique") > 1


def _list_factors(trials: pd.DataFrame) -> list[str]:
    return [
        name
        for name in trials
        if name not in _NON_FACTORS
        and not name.endswith(("_ms", "_accuracy", ">"))
        and 1 < trials[name].nunique() <= min(MAX_FACTOR_LEVELS, len(trials) // 2)
    ]


def _reject_conflicts(trials: pd.DataFrame, units: pd.DataFrame) -> None:
    if (conflicts := _find_conflicts(trials, units)).empty:
        return
    texts = join_unit_texts(units)
    # Texts that move between items show that the item is a position, whatever other variables separate them.
    is_position = _mark_shared_texts(trials, texts)[conflicts["trial"]].mean() > 0.5
    if not is_position and (conflicts := _find_conflicts(trials, units, _list_factors(trials))).empty:
        return
    if (conflicts := _remove_corrections(conflicts, trials, units)).empty:
        return
    second, first = conflicts.iloc[0]
    examples = " and ".join(
        f'"{texts[trial][:80]}" for participant {trials.at[trial, "participant"]}'
        for trial in (first, second)
    )
    message = (
        f"item {trials.at[first, 'item']} has different texts in one condition: {examples}. "
        "Name the right variable, as in --column item=NAME or --column condition=NAME. Otherwise use "
        "--items text to identify items by their texts, or --items input if the difference is intended."
    )
    raise YomiatoError(message, ITEM_CONFLICT_CODE)


def _are_names_confirmed(trials: pd.DataFrame, units: pd.DataFrame) -> bool:
    """Return whether `item` identifies the texts. A position must be shown to, by several participants."""
    if len(_remove_corrections(_find_conflicts(trials, units), trials, units)):
        return False
    if IS_POSITION not in trials or not trials[IS_POSITION].any():
        return True
    texts = join_unit_texts(units)
    reader_counts = trials["participant"][texts.index].groupby(_compute_version_index(trials)).nunique()
    return bool((reader_counts > 1).any() and not _mark_shared_texts(trials, texts).any())
