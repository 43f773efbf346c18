"""Erase a withdrawn participant from every file in the study directory."""

import re
import shutil
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

from yomiato.analysis.results.directory import list_unlisted_results
from yomiato.analysis.results.store import CACHE_DIRECTORY
from yomiato.core.errors import YomiatoError
from yomiato.core.journal import iter_entries, lock_journal
from yomiato.core.normalization import normalize_keyword
from yomiato.core.output_directory import MANIFEST_NAME, list_files, list_unedited_outputs
from yomiato.core.tables import read_table, write_table
from yomiato.core.tables.candidate import MAX_HEADER_ROW
from yomiato.core.tables.workbook_saving import save_workbook
from yomiato.participants.assessment_record import get_private_directory, list_private_ids
from yomiato.participants.erasure_log import hash_enrolments, log_erasure
from yomiato.participants.roster import (
    build_unknown_participant_error,
    list_participant_ids,
    normalize_participant_id,
    parse_participant_id,
    read_enrolment_keys,
)
from yomiato.participants.sheet_import import PARTICIPANT_ALIASES
from yomiato.study.study import Study

TABLE_SUFFIXES = {".csv", ".tsv", ".parquet"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
READ_ONLY_TABLE_SUFFIXES = {".xls", ".ods", ".gz", ".txt"}
MAX_SEARCHED_BYTES = 100_000_000

_CANDIDATE_ID_COLUMNS = [
    *["participant", "participant_1", "participant_2"],
    *map(normalize_keyword, PARTICIPANT_ALIASES),
]
# In a covariate table, "subject" is a grammatical role, and a 1 under it is not participant 001.
_ID_COLUMNS = [name for name in _CANDIDATE_ID_COLUMNS if name != "subject"]
# The caches of `measure` and `analyze-files`, and the temporary files and directories that a crash leaves.
_DISPOSABLE_NAME = re.compile(r"\.yomiato-cache|\.[0-9a-f]{8}(\.\w+)?|(\..+)?\.unfinished(-[0-9a-f]{8})?")

type IdTest = Callable[[object], bool]


@dataclass(frozen=True)
class ErasurePlan:
    """The changes that erase one participant, and the data that must be erased manually."""

    study: Study
    participant: str
    paths_to_delete: Sequence[Path]
    """Directories and files to delete."""
    tables_to_filter: Sequence[Path]
    """Tables from which to remove the participant's rows."""
    paths_to_review: Sequence[Path]
    """Other files that contain the participant's id, which the user must inspect."""
    host_files: Sequence[str]
    """The names of the participant's recordings on the tracker's host computer."""


def plan_erasure(study: Study, participant_id: str) -> ErasurePlan:
    """Return the plan for erasing `participant_id`, without changing any file."""
    participant = parse_participant_id(participant_id)
    existing_ids = [*list_participant_ids(study), *list_private_ids(study)]
    if participant not in existing_ids:
        raise build_unknown_participant_error(study, participant, existing_ids)
    generated_paths = _list_generated_results(study.results_directory)
    paths_to_delete, tables_to_filter, paths_to_review = [], [], []
    for path in _iter_shared_paths(study):
        if path in generated_paths or _DISPOSABLE_NAME.fullmatch(path.name):
            paths_to_delete.append(path)
        elif not _is_link(path) and _prepare_row_removal(study, path, participant):
            tables_to_filter.append(path)
        elif _contains_participant_id(study, path, participant):
            paths_to_review.append(path)
    if _is_link(study.results_directory):
        paths_to_review.append(study.results_directory.resolve())
    # The participant's directories are deleted last, so that an erasure that fails midway can be repeated.
    data_directory = study.data_directory / participant
    for directory in [get_private_directory(study) / participant, data_directory]:
        if _is_link(directory):
            paths_to_review.append(directory.resolve())
        elif directory.exists():
            paths_to_delete.append(directory)
    host_files = _list_host_files(data_directory)
    return ErasurePlan(study, participant, paths_to_delete, tables_to_filter, paths_to_review, host_files)


def apply_erasure(plan: ErasurePlan) -> None:
    """Filter and delete the files in `plan`. Raise `YomiatoError` first if the participant has a running session."""
    for path in plan.paths_to_delete:
        if path.name == plan.participant:
            for lock_path in path.glob("**/.*.lock"):
                with lock_journal(lock_path.with_name(f"{lock_path.stem[1:]}.jsonl")):
                    pass
    with suppress(YomiatoError):  # A damaged journal must not prevent the erasure.
        log_erasure(
            plan.study, hash_enrolments(plan.participant, read_enrolment_keys(plan.study, plan.participant))
        )
    for path in plan.tables_to_filter:
        if remove_rows := _prepare_row_removal(plan.study, path, plan.participant):
            remove_rows()
    for path in plan.paths_to_delete:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    results_directory = plan.study.results_directory
    if results_directory.is_dir() and not _is_link(results_directory) and not list_files(results_directory):
        shutil.rmtree(results_directory)


def _list_generated_results(directory: Path) -> set[Path]:
    """Return the files and the cache that `analyze` can recreate."""
    names = [
        *list_unedited_outputs(directory),
        *list_unlisted_results(directory),
        MANIFEST_NAME,
        CACHE_DIRECTORY,
    ]
    return {directory / name for name in names}


def _is_link(path: Path) -> bool:
    """Return whether `path` is a symbolic link or a Windows junction, whose target may not belong to the study."""
    return path.resolve() != path.parent.resolve() / path.name


def _iter_shared_paths(study: Study) -> Iterator[Path]:
    """Yield every cache and every other file, except the stimuli and those in the participants' directories."""
    skipped_directories = [
        *[study.builds_directory, study.directory / ".git"],
        *[get_private_directory(study), *study.data_directory.glob("[!.]*/")],
    ]
    followed_links = {study.data_directory, study.edits_directory, study.private_directory}
    pending_directories = [study.directory]
    while pending_directories:
        for path in sorted(pending_directories.pop().iterdir()):
            if not path.is_dir():
                if path.is_file() and not (path.parent == study.directory and path.stem.lower() == "items"):
                    yield path
            elif path in skipped_directories or (_is_link(path) and path not in followed_links):
                continue
            elif _DISPOSABLE_NAME.fullmatch(path.name) or path == study.results_directory / CACHE_DIRECTORY:
                yield path
            else:
                pending_directories.append(path)


def _build_id_test(participant: str, normalize: Callable[[str], str]) -> IdTest:
    """Return a test of whether a cell's value and `participant` are equal under `normalize`."""
    return lambda value: (
        normalize(unicodedata.normalize("NFKC", str(value)).strip()) == normalize(participant)
    )


def _undo_spreadsheet_changes(participant_id: str) -> str:
    """Remove the differences that Excel makes: 007 becomes 7 or 7.0, and autocorrection changes letter case."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", participant_id.lower())


def _prepare_row_removal(study: Study, path: Path, participant: str) -> Callable[[], None] | None:
    """Return a function that rewrites the table at `path` without the participant's rows, or None if it has none.

    Outside private/ and edits/, a table may be another study's, so only the exact id counts.
    """
    is_own_table = path.is_relative_to(study.private_directory) or path.is_relative_to(study.edits_directory)
    is_id = _build_id_test(participant, _undo_spreadsheet_changes if is_own_table else str)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _prepare_workbook_row_removal(path, is_id)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return None
    rows = _read_id_table(path, _ID_COLUMNS)
    if not (is_participant := _mark_participant_rows(rows, _ID_COLUMNS, is_id)).any():
        return None
    if path.suffix.lower() == ".parquet":
        # `read_table` gives text, which would lose the column types.
        rows = pd.read_parquet(path)
    return lambda: write_table(rows[~is_participant.to_numpy()], path)


def _read_id_table(path: Path, id_columns: Sequence[str]) -> pd.DataFrame:
    """Return the table at `path` if it has any of `id_columns`, or else an empty table."""
    for column in id_columns:
        with suppress(YomiatoError):
            return read_table(path, [column]).rows
    return pd.DataFrame()


def _mark_participant_rows(rows: pd.DataFrame, id_columns: Sequence[str], is_id: IdTest) -> pd.Series:
    ids = rows[[column for column in rows if normalize_keyword(column) in id_columns]]
    matching_ids = [value for value in pd.unique(ids.to_numpy().ravel()) if is_id(value)]
    return ids.isin(matching_ids).any(axis=1)


def _prepare_workbook_row_removal(path: Path, is_id: IdTest) -> Callable[[], None] | None:
    """Like `_prepare_row_removal`, but clear the rows, so that other sheets, formats and formulas are preserved."""
    from openpyxl import load_workbook

    try:
        workbook = load_workbook(path, keep_vba=path.suffix.lower() == ".xlsm")
    except (BadZipFile, KeyError, ValueError):
        return None
    cells = []
    for sheet in workbook.worksheets:
        header_rows = sheet.iter_rows(max_row=min(MAX_HEADER_ROW, sheet.max_row))
        id_columns = {
            cell.column
            for row in header_rows
            for cell in row
            if normalize_keyword(str(cell.value)) in _ID_COLUMNS
        }
        if not id_columns:
            continue
        merged_ids: dict[int, object] = {
            row_number: sheet.cell(cell_range.min_row, cell_range.min_col).value
            for cell_range in sheet.merged_cells.ranges
            for row_number in range(cell_range.min_row, cell_range.max_row + 1)
            if cell_range.min_col in id_columns
        }
        for row_number, row in enumerate(sheet.iter_rows(), 1):
            ids = [merged_ids.get(row_number), *(cell.value for cell in row if cell.column in id_columns)]
            if any(value is not None and is_id(value) for value in ids):
                cells += [cell for cell in row if cell.value is not None or cell.comment]

    def clear_cells() -> None:
        for cell in cells:
            cell.value = cell.comment = None
        save_workbook(workbook, path)

    return clear_cells if cells else None


def _contains_participant_id(study: Study, path: Path, participant: str) -> bool:
    """Return whether the id is in the file's path or contents. An all-digit id counts only in an id column."""
    pattern = re.compile(rf"(?<![A-Za-z0-9]){re.escape(participant)}(?![A-Za-z0-9])".encode(), re.IGNORECASE)
    if pattern.search(bytes(path.relative_to(study.directory))):
        return True
    if path.stat().st_size > MAX_SEARCHED_BYTES:
        return False
    if path.suffix.lower() in TABLE_SUFFIXES | WORKBOOK_SUFFIXES | READ_ONLY_TABLE_SUFFIXES:
        rows = _read_id_table(path, _CANDIDATE_ID_COLUMNS)
        is_similar_id = _build_id_test(
            participant, lambda text: normalize_participant_id(text.removesuffix(".0"))
        )
        if _mark_participant_rows(rows, _CANDIDATE_ID_COLUMNS, is_similar_id).any():
            return True
    # Removing null bytes lets the pattern match UTF-16 text.
    return not participant.isdigit() and bool(pattern.search(path.read_bytes().replace(b"\0", b"")))


def _list_host_files(participant_directory: Path) -> list[str]:
    names = []
    for journal_path in sorted(participant_directory.glob("*/journal.jsonl")):
        with suppress(YomiatoError):
            for entry in iter_entries(journal_path):
                if entry["event"] == "recording_opened":
                    names.append(f"{entry['name']}.edf")
    return names
