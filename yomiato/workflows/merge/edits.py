"""Merge another copy's manual edits into a study's."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from yomiato.analysis.fixations.manual_edits import EDIT_COLUMNS, EDITS_FILE_NAME, read_edits, write_edits
from yomiato.core.errors import Location, Problem
from yomiato.core.journal import iter_entries, open_journal
from yomiato.study.session_record import read_sessions
from yomiato.study.study import Study


@dataclass(frozen=True)
class EditMerge:
    """The study's edits after a merge."""

    edits: pd.DataFrame
    added_count: int
    new_hashes: Sequence[str]
    """The other copy's edits that no earlier merge has seen. Logging them lets an undone edit stay undone."""
    problems: Sequence[Problem]


def compute_edit_merge(study: Study, other: Study, target_ids: Mapping[str, str]) -> EditMerge:
    """Add the edits of `other` under `target_ids`. Where both copies edited one fixation, `study` prevails."""
    own_edits, other_edits = _read_study_edits(study), _read_study_edits(other)
    other_edits = other_edits[other_edits["participant"].isin(target_ids)]
    other_edits = other_edits.assign(participant=other_edits["participant"].map(target_ids).astype("str"))
    seen_hashes = {
        digest for entry in iter_entries(_get_log_path(study)) for digest in entry.get("edits", ())
    }
    hashes = _hash_edits(other_edits)
    is_unseen = ~hashes.isin(seen_hashes)
    new_edits = other_edits[is_unseen & ~hashes.isin(_hash_edits(own_edits))]
    is_conflict = new_edits["start_ms"].notna() & _hash_fixations(new_edits).isin(_hash_fixations(own_edits))
    message = f"{study.directory} has another edit of this fixation, which is kept."
    problems = [
        Problem(
            "edit-conflict", Location(other.edits_directory / EDITS_FILE_NAME, row=row), message, "warning"
        )
        for row in new_edits.index[is_conflict]
    ]
    edits = pd.concat([own_edits, new_edits[~is_conflict]], ignore_index=True)
    return EditMerge(edits, len(edits) - len(own_edits), hashes[is_unseen].tolist(), problems)


def apply_edit_merge(study: Study, merge: EditMerge) -> None:
    """Write the merged edits, then log them as seen."""
    if merge.added_count:
        write_edits(merge.edits, study.edits_directory / EDITS_FILE_NAME)
    if merge.new_hashes:
        with open_journal(_get_log_path(study)) as journal:
            journal.append("merged", edits=merge.new_hashes)


def _read_study_edits(study: Study) -> pd.DataFrame:
    rows = [
        (session.plan.participant, entry["step"])
        for session in read_sessions(study)
        for entry in session.screens
    ]
    return read_edits(
        study.edits_directory / EDITS_FILE_NAME, pd.DataFrame(rows, columns=["participant", "screen"])
    )


def _hash_edits(edits: pd.DataFrame, columns: Sequence[str] = tuple(EDIT_COLUMNS[1:])) -> pd.Series:
    """Hash each row. Numbers are rounded, as a spreadsheet may have saved them."""
    rows = edits[list(columns)].round().astype(object).to_numpy().tolist()
    return pd.Series(
        [hashlib.sha256(repr(row).encode()).hexdigest()[:16] for row in rows], edits.index, dtype="str"
    )


def _hash_fixations(edits: pd.DataFrame) -> pd.Series:
    return _hash_edits(edits, ["participant", "screen", "start_ms"])


def _get_log_path(study: Study) -> Path:
    return study.edits_directory / "merged.jsonl"
