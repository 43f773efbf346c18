"""Select the rows of a result table that a study's model uses, and count the others by reason."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.analysis.models.formula.parser import parse_formula
from yomiato.analysis.models.formula.row_selection import SEPARATE_COLUMNS
from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.analysis.quality.trimming import TRIMMED, find_trimmed_values
from yomiato.analysis.results.store import SELECTION_COLUMNS, is_analyzed
from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import match_rows, select_rows
from yomiato.study.settings.models import ModelSettings


class RowCount(NamedTuple):
    """The number of a model's rows with one outcome."""

    outcome: str
    """practice, filler, excluded, a kind of `DropReason`, or fitted."""
    detail: str
    """The reason for an exclusion, or the column or variable at fault."""
    rows: int


@dataclass(frozen=True)
class Partition:
    """The rows of one method and experiment that a model's `where` selects."""

    key: dict[str, str]
    """The value of each of `SEPARATE_COLUMNS` by which the rows were split."""
    rows: pd.DataFrame
    omitted: list[RowCount]
    """The rows that match `where` but are practice, fillers or excluded."""


def get_required_columns(settings: ModelSettings) -> list[str]:
    """Return the columns that selecting the rows of a model and fitting it may read."""
    columns = [
        *parse_formula(settings.formula).columns,
        *settings.where,
        *SELECTION_COLUMNS,
        *SEPARATE_COLUMNS,
    ]
    return list(dict.fromkeys(columns))


def select_model_rows(table: pd.DataFrame, settings: ModelSettings) -> pd.DataFrame:
    """Return the analyzed rows that `settings.where` selects. Raise `YomiatoError` if they need separate fits."""
    is_selected = _mark_selected_rows(table, settings)
    keys = [key for key, _ in _split_rows(table, is_selected, _list_separate_columns(table, settings))]
    if len(keys) > 1:
        name, value = next(iter(keys[0].items()))
        raise YomiatoError(
            f'model "{settings.name}" has rows with several values of {name}. Choose one, as in '
            f'where = {{ {name} = "{value}" }}, or add {name} to the formula.',
            "pooled-experiments",
        )
    return table[is_selected]


def partition_model_rows(table: pd.DataFrame, settings: ModelSettings) -> Iterator[Partition]:
    """Yield the model's rows for each method and experiment, unless its formula or `where` names that column."""
    is_selected = _mark_selected_rows(table, settings)
    is_match = match_rows(table, settings.where, Location(name=settings.table))
    for key, is_member in _split_rows(table, is_selected, _list_separate_columns(table, settings)):
        omitted_rows = table.filter(SELECTION_COLUMNS)[is_member & is_match & ~is_selected]
        yield Partition(key, table[is_member & is_selected], _count_omitted_rows(omitted_rows))


def count_model_rows(partition: Partition, design: ModelDesign) -> list[RowCount]:
    """Account for every row of `partition`, to which the model `design` was fitted."""
    counts = {(reason.kind, reason.name): count for reason, count in design.drop_counts.items()}
    excluded = []
    # An eye measure that was trimmed by SD is missing, like that of a skipped unit.
    [measure, *_] = design.formula.response.columns
    reason = f"{measure} {TRIMMED}"
    if (is_trimmed := find_trimmed_values(partition.rows).get(reason)) is not None and (
        "missing",
        measure,
    ) in counts:
        counts["missing", measure] -= int(is_trimmed.sum())
        excluded.append(RowCount("excluded", reason, int(is_trimmed.sum())))
    dropped = [RowCount(kind, name, count) for (kind, name), count in counts.items()]
    omitted = [count for count in [*partition.omitted, *excluded, *dropped] if count.rows]
    return [*omitted, RowCount("fitted", "", len(design.response))]


def _mark_selected_rows(table: pd.DataFrame, settings: ModelSettings) -> np.ndarray:
    """Fillers are selected only if `settings.where` names `role`."""
    is_candidate = is_analyzed(table, include_fillers="role" in settings.where)
    if not is_candidate.any():
        raise YomiatoError(f"Every row of {settings.table} is practice or excluded.", "too-few-rows")
    return select_rows(table, settings.where, Location(name=settings.table), is_candidate)


def _list_separate_columns(table: pd.DataFrame, settings: ModelSettings) -> list[str]:
    named_columns = {*parse_formula(settings.formula).columns, *settings.where}
    return [name for name in SEPARATE_COLUMNS if name in table and name not in named_columns]


def _split_rows(
    table: pd.DataFrame, is_selected: np.ndarray, columns: list[str]
) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    """Yield each combination of `columns` among the selected items, and a mask of its rows in `table`.

    Rows with a value that only fillers have belong to every combination.
    """
    if not columns:
        yield {}, np.ones(len(table), dtype=bool)
        return
    name, *other_columns = columns
    codes, labels = pd.factorize(table[name], sort=True, use_na_sentinel=False)
    is_filler = (
        table["role"].isin(["filler"]).to_numpy() if "role" in table else np.zeros(len(table), dtype=bool)
    )
    item_codes = np.flatnonzero(np.bincount(codes[is_selected & ~is_filler], minlength=len(labels)))
    if len(item_codes) < 2:
        yield from _split_rows(table, is_selected, other_columns)
        return
    is_shared = is_filler & ~np.isin(codes, item_codes)
    for code in item_codes:
        is_member = (codes == code) | is_shared
        for key, is_inner_member in _split_rows(table, is_selected & is_member, other_columns):
            yield (
                {name: "" if pd.isna(labels[code]) else str(labels[code])} | key,
                is_member & is_inner_member,
            )


def _count_omitted_rows(rows: pd.DataFrame) -> list[RowCount]:
    is_practice = ~mark_usable_rows(rows.drop(columns="excluded", errors="ignore"))
    rows = rows[~is_practice]
    is_filler = mark_usable_rows(rows)
    if is_filler.any():  # Fillers were omitted as such, so the excluded ones count as fillers too.
        is_filler |= rows["role"].isin(["filler"]).to_numpy()
    counts = [RowCount("practice", "", int(is_practice.sum())), RowCount("filler", "", int(is_filler.sum()))]
    if "excluded" in rows:
        reasons = rows["excluded"][~is_filler].value_counts()
        counts += [RowCount("excluded", str(reason), int(count)) for reason, count in reasons.items()]
    return [count for count in counts if count.rows]
