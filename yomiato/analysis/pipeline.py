"""The analysis pipeline, and `analyze`, which runs it on a study.

Every source returns `ReadingData`, and these stages follow. Only the last two read files: the tables that the
earlier ones wrote, a few columns at a time.

    assign_fixation_lines -> mark_track_loss -> apply_edits -> clean_fixations -> map_fixations -> flag_exclusions
        -> compute_measures -> lags and residuals (`TimeTables`) -> fit_models -> write_report
"""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import chain
from pathlib import Path

import pandas as pd

from yomiato.analysis.cache import run_cached_analysis
from yomiato.analysis.fixations.stages import (
    apply_edits,
    assign_fixation_lines,
    clean_fixations,
    map_fixations,
)
from yomiato.analysis.fixations.track_loss import mark_track_loss
from yomiato.analysis.measures.cells import compute_cell_measures
from yomiato.analysis.measures.eye_movements import iterate_batches, iterate_fixation_parts
from yomiato.analysis.measures.metadata import add_trial_metadata
from yomiato.analysis.measures.registry import LazyParts, ResultTable
from yomiato.analysis.measures.time_tables import TimeTables
from yomiato.analysis.quality.exclusions import flag_exclusions
from yomiato.analysis.quality.metrics import compute_participant_quality
from yomiato.analysis.reading_data import ReadingData
from yomiato.analysis.results.store import (
    FIXATION_TABLE,
    STUDY_TABLES,
    Results,
    get_table_paths,
    write_result_tables,
)
from yomiato.analysis.study_data.hook_events import build_hook_table
from yomiato.analysis.study_data.sessions import StudySessions, load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.participants.profile import build_participant_table
from yomiato.participants.writings import read_public_writings
from yomiato.study.paradigms import MethodName
from yomiato.study.settings.cleaning import CleaningSettings
from yomiato.study.settings.study import StudySettings
from yomiato.study.study import Study


def analyze(study: Study, *, cells: bool = False) -> Results:
    """Write a study's result tables, as CSV and as Parquet, then its models and report.

    Nothing is written if the study, its results and the installed code are unchanged since the last call.

    Parameters
    ----------
    study
        The study, from `load_study`.
    cells
        Also write `eye-cells`: dwell time and passing saccades for each half-width cell.

    Returns
    -------
    Results
        The files in `results/`, and the problems. An unreadable recording is a problem, not an exception.

    Raises
    ------
    YomiatoError
        If no screen has been read, or a journal, build or table of edits is invalid.

    Examples
    --------
    >>> results = yomiato.analyze(yomiato.load_study("my-study"))  # doctest: +SKIP
    """
    return run_cached_analysis(study, cells, partial(_analyze_study, study, cells))


def run_stages(data: ReadingData, settings: StudySettings) -> ReadingData:
    """Run the stages that precede the measures."""
    data = assign_fixation_lines(data, use_model=settings.analysis.assign_lines)
    return process_fixations(data, settings.cleaning)


def process_fixations(data: ReadingData, settings: CleaningSettings) -> ReadingData:
    """Run the stages between line assignment and the measures."""
    data = mark_track_loss(data)
    data = apply_edits(data)
    data = clean_fixations(data, settings)
    data = map_fixations(data)
    return flag_exclusions(data, settings)


def compute_tables(
    data: ReadingData, settings: StudySettings, *, with_residuals: bool = True
) -> Iterator[ResultTable]:
    """Yield the result tables of `data`, which has been through `run_stages`.

    A table is computed when its parts are iterated. `cleaning` is last, since it reuses the others' counts.
    """
    if data.has_screens:
        get_screens = cache(lambda: add_trial_metadata(pd.concat(map(data.get_screens, data.methods)), data))
        yield "screens", LazyParts(lambda: iter([get_screens()]))
        yield (
            "quality",
            LazyParts(lambda: iter([compute_participant_quality(get_screens().query("not practice"))])),
        )
    if len(responses := data.responses):
        if "build" in responses:  # A study's responses name a screen only to identify their document.
            responses = add_trial_metadata(responses, data).drop(columns="screen")
        yield "questions", [responses]
    if not data.tracking.empty:
        yield FIXATION_TABLE, iterate_fixation_parts(data)
    time_tables = {}
    for method in data.methods:
        time_tables[method] = TimeTables(data, method, settings, with_residuals=with_residuals)
        yield from time_tables[method]
    yield "cleaning", LazyParts(partial(_count_exclusions, time_tables))


def _count_exclusions(time_tables: Mapping[MethodName, TimeTables]) -> Iterator[pd.DataFrame]:
    counts = {method: tables.count_exclusions() for method, tables in time_tables.items()}
    yield pd.concat(counts, names=["method"]).reset_index(["method", "rows"]).reset_index(drop=True)


def _analyze_study(study: Study, cells: bool, directory: Path) -> Results:
    sessions, settings = load_study_sessions(study), study.settings
    if sessions.screens.empty:
        message = "no screen has been read yet. Use `yomiato run` or `yomiato simulate` first."
        raise YomiatoError(message, "no-screens", Location(study.data_directory))
    names, problems = _write_study_tables(sessions, cells, directory)
    # Imported late, so that the models' libraries are not in memory while workers read recordings.
    from yomiato.analysis.report import write_report

    report = write_report(
        directory,
        names,
        title=settings.title,
        language=settings.language,
        models=settings.models,
        readability=settings.analysis.readability,
        study_sessions=sessions,
        problems=problems,
    )
    files = [path for name in names for path in get_table_paths(directory, name)]
    return Results(files + report.files, problems + report.problems)


def _write_study_tables(
    sessions: StudySessions, cells: bool, directory: Path
) -> tuple[list[str], list[Problem]]:
    """Write the tables. This is a separate function so that the fixations are freed before models are fitted."""
    study = sessions.study
    data = run_stages(load_study_data(sessions), study.settings)
    study_tables: list[ResultTable] = [("participants", [build_participant_table(study)])]
    if len(writings := read_public_writings(study)):
        study_tables.append(("writings", [writings]))
    if len(hook_events := build_hook_table(sessions.sessions)):
        study_tables.append(("hook-events", [hook_events]))
    if cells and not data.tracking.empty:
        cell_parts = (
            compute_cell_measures(sessions.builds[screens["build"].iloc[0]], screens, fixations)
            for screens, fixations in iterate_batches(data)
        )
        study_tables.append(("eye-cells", cell_parts))
    tables = chain(study_tables, compute_tables(data, study.settings))
    return write_result_tables(directory, tables, STUDY_TABLES), list(data.problems)
