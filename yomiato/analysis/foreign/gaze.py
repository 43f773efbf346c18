"""Read other programs' recordings and fixation tables as `ReadingData`, and compute their measures."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from yomiato.analysis.fixations.manual_edits import EDITS_FILE_NAME, find_unread_copies, read_edits
from yomiato.analysis.fixations.stages import apply_line_model, map_fixations
from yomiato.analysis.fixations.track_loss import mark_track_loss
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.foreign.area_files import read_area_table
from yomiato.analysis.foreign.data_viewer import FIXATION_COLUMNS, ImportedTable
from yomiato.analysis.foreign.eye_doctor import DA1_SUFFIX, read_da1_file
from yomiato.analysis.foreign.eye_doctor_regions import RegionFile, is_region_file, read_region_file
from yomiato.analysis.foreign.file_merging import TrialPaths, combine_files, register_trials
from yomiato.analysis.foreign.file_tables import FileTables
from yomiato.analysis.foreign.fixation_tables import read_fixation_file
from yomiato.analysis.foreign.headers import describe_unusable_file
from yomiato.analysis.foreign.identity import ITEM_CONFLICT_CODE, ItemSource
from yomiato.analysis.foreign.recordings import build_recording_tables, reduce_trials
from yomiato.analysis.foreign.text_layers import add_text_layers
from yomiato.analysis.measures.layer_measures import compute_layer_measures
from yomiato.analysis.quality.exclusion_rules import match_keys
from yomiato.analysis.reading_data import AREA_LAYER, ReadingData
from yomiato.core.errors import Location, Problem, YomiatoError, get_problems
from yomiato.core.files import PathLike
from yomiato.recordings.batch import map_recordings
from yomiato.recordings.paths import collect_recording_paths
from yomiato.recordings.read import is_recording

GAZE_CACHE_DIRECTORY = ".yomiato-cache"


def read_gaze(
    paths: Iterable[PathLike],
    *,
    areas: PathLike | None = None,
    start: str | None = None,
    end: str | None = None,
    eye: str | None = None,
    words: bool = False,
    columns: Mapping[str, str] | None = None,
    items: ItemSource = "auto",
    by_position: bool = False,
    allow_units: bool = False,
    with_quality: bool = False,
    edits: PathLike | None = None,
    cache_folder: PathLike | None = None,
) -> ReadingData:
    """Read EyeLink recordings and tables of fixations that other programs made.

    Parameters
    ----------
    paths
        EDF, ASC or DA1 files, directories of them, Data Viewer fixation reports, or tables of fixations.
    areas
        A table of areas, an interest-area report, an .ias file or a directory of them, in place of the areas
        that the files name. For DA1 files, a .del, .reg or .cnt file.
    start, end
        The messages that bound each period of a trial. The default is the whole trial.
    eye
        The eye to prefer, "left" or "right". The default is the one with the smaller validation error.
    words
        Join the characters of EyeTrack's REGION CHAR messages into words.
    columns
        The input's trial variable or column for each of yomiato's columns, such as ``{"item": "sentence_id"}``.
    items
        With "auto", an item that has several texts in one condition is an error. "input" accepts that, and "text"
        identifies every item by its text.
    by_position
        Map a table's fixations by `x` and `y`, even if it gives each one's area.
    allow_units
        With `by_position`, accept a table that lacks positions or boxes, and use the areas that it gives.
    with_quality
        Also read the samples, and compute each trial's quality metrics.
    edits
        A table of edits from `yomiato review`. Only the edits of the participants in `paths` are read.
    cache_folder
        A directory in which to cache what is read from each recording.

    Returns
    -------
    ReadingData
        The input for `measure_gaze`. A file that cannot be read is listed in its `problems`.

    Raises
    ------
    YomiatoError
        If `areas` or `edits` cannot be read.

    Examples
    --------
    >>> gaze = read_gaze(["results"], start="SENTENCE")  # doctest: +SKIP
    """
    columns = columns or {}
    if columns:
        # Imported late, since its package loads every reader of reading times.
        from yomiato.analysis.foreign.reading_times.columns import normalize_column_mapping

        columns = normalize_column_mapping(columns, FIXATION_COLUMNS)
    regions = read_region_file(Path(areas)) if areas and is_region_file(Path(areas)) else None
    area_table = read_area_table(Path(areas), columns) if areas and not regions else None
    files, problems = collect_gaze_paths(paths, regions is not None)
    recordings = [path for path in files if is_recording(path)]
    if recordings and not area_table and (names := columns.keys() & FIXATION_COLUMNS):
        message = f"{', '.join(sorted(names))} can be mapped only in a table, so recordings ignore that."
        problems.append(Problem("ignored-column", Location(name="columns"), message, "warning"))
    calls = [(path, start, end, eye, with_quality) for path in recordings]
    results = map_recordings(reduce_trials, calls, cache_folder, reads_samples=with_quality)
    reduced = dict(zip(recordings, results, strict=True))
    parts: list[FileTables] = []
    trial_paths: TrialPaths = {}
    for path in files:
        if isinstance(result := reduced.get(path), Problem):
            problems.append(result)
            continue
        try:
            _validate_options(path, result is not None, regions, area_table, bool(start or end or eye))
            if result is not None:
                period_messages = [message for message in (start, end) if message]
                part = build_recording_tables(path, result, area_table, words, period_messages, columns)
            elif path.suffix.lower() == DA1_SUFFIX:
                part = read_da1_file(path, regions)
            else:
                part = read_fixation_file(path, area_table, by_position, columns)
                if by_position and not allow_units and part.screens["has_units"].any():
                    message = "lines can be assigned only from x, y and the areas' boxes. Export those too."
                    raise YomiatoError(message, "missing-positions", Location(path))
            part = register_trials(part, path, trial_paths)
        except YomiatoError as error:
            problems += [
                _add_path(problem, path) for problem in get_problems(describe_unusable_file(path, error))
            ]
            continue
        problems += part.problems
        if len(part.screens):
            parts.append(part)
    data = combine_files(parts, problems, columns, items)
    return _add_edits(data, Path(edits)) if edits else data


def measure_gaze(gaze: ReadingData, *, assign_lines: bool = False, layer: str = AREA_LAYER) -> pd.DataFrame:
    """Compute the reading measures of every interest area, with no edits or cleaning.

    Parameters
    ----------
    gaze
        The result of `read_gaze`.
    assign_lines
        Correct vertical drift first, by assigning each fixation to a line.
    layer
        "areas" or, where the areas are the characters of Japanese texts, "bunsetsu", "suw", "luw" or "sentence".

    Returns
    -------
    pandas.DataFrame
        One row per participant, screen and unit: the measures, then the trial's eye, item and variables.

    Raises
    ------
    YomiatoError
        If `gaze` has no trial, has both simulated and real participants, has an item with several texts, or
        cannot be segmented into `layer`.

    Examples
    --------
    >>> times = measure_gaze(read_gaze(["results"]), assign_lines=True)  # doctest: +SKIP
    """
    validate_trials(gaze)
    if layer != AREA_LAYER:
        gaze = add_text_layers(gaze)
    if layer not in gaze.areas:
        message = f'there is no layer "{layer}". Japanese layers need one labelled area for each character.'
        raise YomiatoError(message, "unknown-layer", Location(name="layer"))
    gaze = mark_track_loss(gaze)
    if assign_lines:
        gaze = apply_line_model(gaze, replace_lines=True)
    gaze, screens = map_fixations(gaze), gaze.tracked_screens
    screens = screens[match_keys(screens, gaze.areas[layer][TRIAL_KEYS].drop_duplicates())]
    fixations = gaze.fixations if layer == AREA_LAYER else gaze.fixations[match_keys(gaze.fixations, screens)]
    times = compute_layer_measures(screens, fixations, gaze.areas[layer], layer)
    trial_columns = screens.filter([*TRIAL_KEYS, "simulated", "eye"]).join(gaze.documents, on=TRIAL_KEYS)
    return times.merge(trial_columns, "left", on=TRIAL_KEYS)


def validate_trials(gaze: ReadingData) -> None:
    """Raise `YomiatoError` if `gaze` has no trial, has ambiguous items, or pools simulated and real readers."""
    if not gaze.has_screens:
        raise YomiatoError("\n".join(["No trial could be read.", *map(str, gaze.problems)]), "no-trials")
    for problem in gaze.problems:
        if problem.code == ITEM_CONFLICT_CODE:
            raise YomiatoError(problem.message, problem.code, problem.location)
    if gaze.screens["simulated"].nunique() > 1:
        name = gaze.screens.loc[gaze.screens["simulated"], "participant"].iloc[0]
        message = f"{name} is a simulated reader, among real ones. Measure the two kinds separately."
        raise YomiatoError(message, "simulated-and-real")


def collect_gaze_paths(
    paths: Iterable[PathLike], prefers_da1: bool = False
) -> tuple[list[Path], list[Problem]]:
    """Replace each directory by its recordings or, if it has none or `prefers_da1`, by its DA1 files."""
    expanded: list[Path] = []
    for path in map(Path, paths):
        da1_paths = []
        if path.is_dir() and (prefers_da1 or not collect_recording_paths([path])[0]):
            da1_paths = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() == DA1_SUFFIX)
        expanded += da1_paths or [path]
    return collect_recording_paths(expanded)


def get_default_edits_path(paths: Sequence[Path]) -> Path:
    """Return where `yomiato review` saves its edits of `paths`: under the first directory, or the first file's."""
    return (paths[0] if paths[0].is_dir() else paths[0].parent) / "edits" / EDITS_FILE_NAME


def find_other_edit_files(files: Sequence[Path], edits_path: Path) -> list[Problem]:
    """Warn of the edits that `yomiato review` saved for `files` when they were named in another way."""
    directories = {file.resolve().parent for file in files}
    if len({directory.anchor for directory in directories}) == 1:
        directories.add(Path(os.path.commonpath(directories)))
    message = f"not applied: edits are read from {edits_path}. Give this file with --edits to apply it."
    return [
        Problem("edits-unread", Location(path), message, "warning")
        for directory in sorted(directories)
        if (path := get_default_edits_path([directory])).is_file() and path != edits_path.resolve()
    ]


def _validate_options(
    path: Path,
    is_recorded: bool,
    regions: RegionFile | None,
    area_table: ImportedTable | None,
    has_period: bool,
) -> None:
    is_da1 = path.suffix.lower() == DA1_SUFFIX
    if has_period and not is_recorded:
        message = "a table has no messages and only one eye. Leave out --start, --end and --eye."
        raise YomiatoError(message, "recording-option", Location(path))
    if area_table and is_da1:
        message = (
            "a DA1 file has characters and lines, not pixels. Give a .del, .reg or .cnt file with --areas."
        )
        raise YomiatoError(message, "incompatible-areas", Location(path))
    if regions and not is_da1:
        message = f"the regions in {regions.path} apply only to DA1 files. Pass those, or leave out --areas."
        raise YomiatoError(message, "incompatible-areas", Location(path))


def _add_path(problem: Problem, path: Path) -> Problem:
    """Locate in `path` a problem that was found in a table read from it."""
    if problem.location.path:
        return problem
    return replace(problem, location=problem.location.narrow(path=path, name=None))


def _add_edits(data: ReadingData, path: Path) -> ReadingData:
    edits = read_edits(path, data.screens)
    # The table may also have the edits of files that are not among the inputs.
    edits = edits[edits["participant"].isin(data.screens["participant"])]
    return replace(data, edits=edits, edits_path=path).add_problems(*find_unread_copies(path))
