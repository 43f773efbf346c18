"""Read, write and replay the table of manual edits. docs/how-to/review.md defines its format."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.quality.exclusion_rules import DISCARDED, flag_rows, match_keys
from yomiato.core.errors import Location, Problem
from yomiato.core.normalization import normalize_keyword
from yomiato.core.paths import SHEET_SUFFIXES
from yomiato.core.tables import read_table, write_table

EDITS_VERSION = 1
EDITS_FILE_NAME = "review.csv"
NUMERIC_COLUMNS = ["start_ms", "x", "y", "line"]
EDIT_COLUMNS = ["version", *TRIAL_KEYS, "action", *NUMERIC_COLUMNS]
FIXATION_ACTIONS = ["move", "discard"]
SCREEN_ACTIONS = ["exclude", "checked"]
EXCLUDED_IN_REVIEW = "excluded in review"
# A spreadsheet saves numbers as it displays them, which may be rounded to integers.
MATCH_TOLERANCE = 0.51


class ReplayResult(NamedTuple):
    """The result of `replay_edits`."""

    fixations: pd.DataFrame
    """With the edited `line`, `excluded` for discarded fixations, and `edited` for both kinds."""
    edits: pd.DataFrame
    """The edits that were applied, with the index label of each one's `fixation`."""
    problems: list[Problem]


def read_edits(path: Path, screens: pd.DataFrame) -> pd.DataFrame:
    """Read the edits in `path`, indexed by row number, with identifiers spelled as in `screens`.

    A missing file has no edits. Additional columns are kept as text.
    """
    if not path.exists():
        dtypes = dict.fromkeys(EDIT_COLUMNS, "str") | dict.fromkeys(["version", *NUMERIC_COLUMNS], float)
        return pd.DataFrame(columns=EDIT_COLUMNS).astype(dtypes)
    table = read_table(path, EDIT_COLUMNS)
    edits = table.rows.assign(
        **{name: table.parse_numbers(name) for name in ["version", *NUMERIC_COLUMNS]},
        **{name: _restore_identifiers(table.parse_labels(name), screens[name]) for name in TRIAL_KEYS},
        action=table.parse_labels("action").map(normalize_keyword).astype("str"),
    )
    actions = [*FIXATION_ACTIONS, *SCREEN_ACTIONS]
    is_fixation_edit, has_start = edits["action"].isin(FIXATION_ACTIONS), edits["start_ms"].notna()
    table.reject_invalid_rows(
        "version", edits["version"] > EDITS_VERSION, "is from a newer yomiato. Upgrade yomiato"
    )
    table.reject_invalid_rows(
        "action", ~edits["action"].isin(actions), f"is not an action. Write one of {', '.join(actions)}"
    )
    table.reject_invalid_rows(
        "start_ms", is_fixation_edit & ~has_start, "is empty. Give the fixation's start time"
    )
    table.reject_invalid_rows(
        "action",
        ~is_fixation_edit & has_start,
        "applies to a whole screen, but the row names a fixation. Write discard, or clear start_ms",
    )
    return edits


def write_edits(edits: pd.DataFrame, path: Path) -> None:
    """Write `edits` to `path`, with the additional columns last."""
    columns = [*EDIT_COLUMNS, *edits.columns.difference(EDIT_COLUMNS, sort=False)]
    write_table(edits.assign(version=EDITS_VERSION)[columns], path)


def find_unread_copies(path: Path) -> list[Problem]:
    """Warn of copies of `path` that a spreadsheet saved under another name or format, which are not replayed."""
    message = f"only {path.name} is replayed. Move the edits there."
    return [
        Problem("edits-unread", Location(copy), message, "warning")
        for copy in sorted(path.parent.glob("*"))
        if copy.name.lower().startswith(path.stem.lower())
        and copy.suffix.lower() in {*SHEET_SUFFIXES, ".txt"}
        and not (path.exists() and copy.samefile(path))
    ]


def replay_edits(
    edits: pd.DataFrame, fixations: pd.DataFrame, lines: pd.DataFrame, path: Path | None
) -> ReplayResult:
    """Apply the `edits` that match a fixation or screen, and report the others. A fixation's last edit wins.

    `fixations` have `line`. `lines` has the participant, screen and line of every presented line. `path` is the
    location of `edits`, for messages.
    """
    if edits.empty:
        return ReplayResult(flag_rows(fixations, {}).assign(edited=False), edits.assign(fixation=np.nan), [])
    edits = edits.assign(fixation=find_edited_fixations(edits, fixations))
    is_fixation_edit = edits["action"].isin(FIXATION_ACTIONS)
    has_target_line = (edits["action"] == "move") & edits["line"].notna()
    is_known_line = match_keys(edits, lines.astype({"line": float}), [*TRIAL_KEYS, "line"])
    mismatches = {
        "there is no such participant and screen with eye tracking": ~match_keys(edits, lines),
        "no fixation has this start_ms, x and y": is_fixation_edit & edits["fixation"].isna(),
        "the screen has no such line": has_target_line & ~is_known_line,
    }
    reasons = flag_rows(edits[TRIAL_KEYS], mismatches)["excluded"]
    hint = "so this edit is not applied. Correct the row, or remove it and edit again in `yomiato review`."
    problems = [
        Problem("edit-unmatched", Location(path, row=row), f"{reason}, {hint}", "warning")
        for row, reason in reasons.dropna().items()
    ]
    edits = edits[reasons.isna()]
    last_edits = edits.dropna(subset="fixation").drop_duplicates("fixation", keep="last")
    last_edits = last_edits.set_index(last_edits["fixation"].astype(int))
    action, line = (last_edits[name].reindex(fixations.index) for name in ["action", "line"])
    fixations = fixations.assign(
        line=fixations["line"].mask(action == "move", line.astype("Int64")), edited=action.notna()
    )
    return ReplayResult(flag_rows(fixations, {DISCARDED: action == "discard"}), edits, problems)


def find_edited_fixations(edits: pd.DataFrame, fixations: pd.DataFrame) -> pd.Series:
    """Return the index label of the fixation with each edit's `start_ms`, `x` and `y`, or NaN."""
    dtypes = {"participant": "str", "screen": "str", "start_ms": float, "x": float, "y": float}
    edit_keys, fixation_keys = (
        table.reindex(columns=list(dtypes))
        .astype(dtypes)
        .dropna(subset="start_ms")
        .sort_values("start_ms")
        .reset_index(names=index_name)
        for table, index_name in [(edits, "row"), (fixations, "fixation")]
    )
    pairs = pd.merge_asof(
        edit_keys,
        fixation_keys,
        on="start_ms",
        by=TRIAL_KEYS,
        suffixes=("_edit", ""),
        tolerance=MATCH_TOLERANCE,
        direction="nearest",
    )
    is_close = np.isclose(
        pairs[["x_edit", "y_edit"]], pairs[["x", "y"]], rtol=0, atol=MATCH_TOLERANCE, equal_nan=True
    )
    return pairs[is_close.all(axis=1)].set_index("row")["fixation"].astype(float).reindex(edits.index)


def _restore_identifiers(identifiers: pd.Series, valid_identifiers: pd.Series) -> pd.Series:
    """Undo a spreadsheet's conversion of `007` to `7`, where only one of `valid_identifiers` matches."""

    def normalize_identifiers(text: pd.Series) -> pd.Series:
        return text.str.normalize("NFKC").str.strip().str.lower().str.replace(r"^0+(\d)", r"\1", regex=True)

    valid_identifiers = valid_identifiers.drop_duplicates().astype("str")
    normalized = normalize_identifiers(valid_identifiers)
    originals = valid_identifiers.set_axis(normalized)[~normalized.duplicated(keep=False).to_numpy()]
    restored = normalize_identifiers(identifiers).map(originals).fillna(identifiers)
    return identifiers.where(identifiers.isin(valid_identifiers), restored).astype("str")
