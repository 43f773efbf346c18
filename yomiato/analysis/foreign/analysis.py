"""Run the pipeline on other programs' files, as `yomiato analyze-files` does."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from yomiato.analysis.foreign.eye_doctor import DA1_SUFFIX
from yomiato.analysis.foreign.eye_doctor_regions import is_region_file
from yomiato.analysis.foreign.fixation_tables import is_fixation_table
from yomiato.analysis.foreign.gaze import (
    GAZE_CACHE_DIRECTORY,
    collect_gaze_paths,
    find_other_edit_files,
    get_default_edits_path,
    read_gaze,
    validate_trials,
)
from yomiato.analysis.foreign.identity import ItemSource
from yomiato.analysis.foreign.model_selection import select_models
from yomiato.analysis.foreign.reading_times.read import InputPaths, collect_result_paths
from yomiato.analysis.foreign.reading_times.source import COLUMN_DEFINITIONS, load_reading_times
from yomiato.analysis.foreign.surprisal import add_surprisal
from yomiato.analysis.foreign.text_layers import TEXT_LAYERS, add_area_attributes, add_text_layers
from yomiato.analysis.foreign.trial_variables import add_trial_design
from yomiato.analysis.models import parse_formula
from yomiato.analysis.pipeline import compute_tables, run_stages
from yomiato.analysis.quality.exclusions import UNAPPLIED_RULE_CODE, select_applicable_rules
from yomiato.analysis.reading_data import AREA_LAYER, ReadingData
from yomiato.analysis.results.directory import replace_results
from yomiato.analysis.results.store import FIXATION_TABLE, Results, get_table_paths, write_result_tables
from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.files import read_text, write_text
from yomiato.core.normalization import normalize_keyword
from yomiato.core.paths import reject_overwriting
from yomiato.recordings.read import is_recording
from yomiato.stimuli.covariates.surprisal import get_surprisal_options
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.study.settings.models import ModelSettings
from yomiato.study.settings.study import StudySettings

LAYER_TABLES = {"eye": AREA_LAYER, **{f"eye-{layer}": layer for layer in TEXT_LAYERS}}
TIME_TABLES = ["self-paced", "eye-bunsetsu", "eye", "self-paced-region"]
"""The tables that `--model` can use, in order of preference."""
TABLE_NAMES = [
    *dict.fromkeys([*TIME_TABLES, *LAYER_TABLES]),
    *["questions", "screens", "quality", "cleaning", FIXATION_TABLE],
]
MARKER_NAME, MARKER_TEXT = ".yomiato-results", "version 1\n"
"""The file that marks a directory whose results may be replaced."""


@dataclass(frozen=True)
class GazeOptions:
    """How recordings and fixation tables are read. `read_gaze` defines the first six fields."""

    areas: Path | None = None
    start: str | None = None
    end: str | None = None
    eye: str | None = None
    words: bool = False
    edits: Path | None = None
    """The default is the file that `yomiato review` writes for the same paths."""
    cache: bool = True
    """Whether to cache the parsed recordings in the output directory."""


def analyze_files(
    files: InputPaths,
    output_directory: Path,
    *,
    columns: Mapping[str, str] | None = None,
    items: ItemSource = "auto",
    key_elements: Sequence[str] = (),
    settings: StudySettings | None = None,
    formulas: Sequence[str] = (),
    where: Mapping[str, Sequence[str]] | None = None,
    gaze_options: GazeOptions | None = None,
    is_gaze: bool = False,
) -> Results:
    """Write the tables, models and report of other programs' files.

    Parameters
    ----------
    files
        Recordings and fixation tables, or else files of reading times.
    output_directory
        A directory that has no results, or only those of an earlier call.
    columns
        The input's name for each of yomiato's columns, such as ``{"reading_ms": "RT"}``.
    items, key_elements
        As for `read_results`.
    settings
        Line assignment, cleaning rules, residuals and models, as for a study.
    formulas
        The formulas of additional models.
    where
        The values of each column that select the rows for `formulas`.
    gaze_options
        How gaze data is read. Any option but `cache` implies `is_gaze`.
    is_gaze
        Read `files` as gaze data. By default, their suffixes and headers determine that.

    Returns
    -------
    Results
        The files written, and the problems. Each setting that the input cannot support is a warning.

    Raises
    ------
    YomiatoError
        If no input can be read, a formula is invalid, or a file in `output_directory` would be lost.
    """
    paths = [Path(path) for path in ([files] if isinstance(files, str | os.PathLike) else files)]
    settings = settings or StudySettings()
    for formula in formulas:
        parse_formula(formula)
    options = gaze_options or GazeOptions()
    columns = {normalize_keyword(name): source for name, source in (columns or {}).items()}
    is_gaze = is_gaze or options != GazeOptions(cache=options.cache) or "duration_ms" in columns
    if is_gaze := is_gaze or any(map(_is_gaze_input, paths)):
        data, sources = _load_gaze(paths, output_directory, options, settings, columns, items)
        data = add_text_layers(add_trial_design(data, columns))
    else:
        sources = collect_result_paths(paths)
        _validate_output_directory(output_directory, sources)
        data = load_reading_times(sources, columns, items, key_elements)

    cleaning, rule_problems = select_applicable_rules(data, settings.cleaning)
    data = data.add_problems(*rule_problems, *_check_analysis_settings(data, settings))
    surprisal = settings.analysis.surprisal if data.times else None
    analysis = settings.analysis.model_copy(update={"frequency": None, "surprisal": surprisal})
    if surprisal:
        surprisal_options = get_surprisal_options(analysis, None)
        data = replace(
            data,
            times={method: add_surprisal(times, surprisal_options) for method, times in data.times.items()},
        )
    settings = settings.model_copy(update={"cleaning": cleaning, "analysis": analysis})
    data = run_stages(data, settings)
    # The pipeline adds the lagged predictors that a formula names.
    formula_models = [
        ModelSettings(name=name, table=name, formula=text) for name in TIME_TABLES for text in formulas
    ]
    tables = dict(
        compute_tables(data, settings.model_copy(update={"models": [*settings.models, *formula_models]}))
    )
    for name, layer in LAYER_TABLES.items():
        if layer in data.areas:
            tables[name] = [
                add_area_attributes(pd.concat(tables[name], ignore_index=True), data.areas[layer])
            ]
    # The models are validated against the complete tables of times before any file is replaced.
    time_tables = {name: pd.concat(tables[name], ignore_index=True) for name in TIME_TABLES if name in tables}
    tables |= {name: [table] for name, table in time_tables.items()}
    models, model_problems = select_models(settings.models, formulas, where or {}, time_tables, list(tables))
    problems = [*data.problems, *model_problems]

    def write_results(directory: Path) -> Results:
        write_text(directory / MARKER_NAME, MARKER_TEXT)
        names = write_result_tables(directory, tables.items(), TABLE_NAMES)
        from yomiato.analysis.report import write_report

        report = write_report(
            directory,
            names,
            title=settings.title or _get_default_title(paths if is_gaze else sources),
            language=_detect_language(next(iter(time_tables.values()))),
            models=models,
            readability=settings.analysis.readability,
            settings=settings,
            areas=data.areas.get(AREA_LAYER),
            sources=sources,
            meanings=COLUMN_DEFINITIONS,
            problems=problems,
        )
        table_paths = [path for name in names for path in get_table_paths(directory, name)]
        return Results(table_paths + report.files, problems + report.problems)

    return replace_results(output_directory, write_results)


def _is_gaze_input(path: Path) -> bool:
    if not path.is_dir():
        return is_recording(path) or path.suffix.lower() == DA1_SUFFIX or is_fixation_table(path)
    try:
        collect_result_paths(path)
    except YomiatoError:
        return bool(collect_gaze_paths([path])[0])
    return False


def _load_gaze(
    paths: list[Path],
    directory: Path,
    options: GazeOptions,
    settings: StudySettings,
    columns: Mapping[str, str],
    items: ItemSource,
) -> tuple[ReadingData, list[Path]]:
    """Return the data in `paths`, and every file that it was read from."""
    files = collect_gaze_paths(paths, bool(options.areas and is_region_file(options.areas)))[0]
    edits_path = options.edits or get_default_edits_path(paths)
    sources = [path for path in [*files, options.areas, edits_path] if path and path.is_file()]
    _validate_output_directory(directory, sources)
    data = read_gaze(
        paths,
        areas=options.areas,
        start=options.start,
        end=options.end,
        eye=options.eye,
        words=options.words,
        columns=columns,
        items=items,
        by_position=settings.analysis.assign_lines,
        allow_units=True,
        with_quality=True,
        edits=edits_path,
        cache_folder=directory / GAZE_CACHE_DIRECTORY if options.cache else None,
    )
    validate_trials(data)
    return (data if options.edits else data.add_problems(*find_other_edit_files(files, edits_path))), sources


def _validate_output_directory(directory: Path, sources: Sequence[Path]) -> None:
    from yomiato.analysis.report import REPORT_FILES

    paths = [directory / name for name in REPORT_FILES]
    paths += [path for name in TABLE_NAMES for path in get_table_paths(directory, name)]
    existing = sorted(path for path in paths if path.exists())
    reject_overwriting(existing, sources)
    marker = directory / MARKER_NAME
    if existing and not (marker.is_file() and read_text(marker) == MARKER_TEXT):
        message = "exists already, from other work. Choose another directory."
        raise YomiatoError(message, "foreign-results", Location(existing[0]))


def _check_analysis_settings(data: ReadingData, settings: StudySettings) -> list[Problem]:
    """Warn of the `[analysis]` settings that `data` cannot support."""
    analysis, reasons = settings.analysis, {}
    if analysis.frequency:
        reasons["frequency"] = "not applied, because the input has no segmented texts to look words up in."
    if analysis.surprisal and not data.times:
        reasons["surprisal"] = (
            "not applied to gaze data. Run `measure`, and give its table to `analyze-files`."
        )
    if analysis.assign_lines and not data.has_screens and "assign_lines" in analysis.model_fields_set:
        reasons["assign_lines"] = "not applied, because the input has no fixations."
    if analysis.assign_lines and data.has_screens and (screen_count := data.tracking["has_units"].sum()):
        reasons["assign_lines"] = (
            f"not applied to {screen_count} screens, which lack fixation positions or rectangular areas. "
            "Their fixations stay in the areas that the input gives."
        )
    return [
        Problem(UNAPPLIED_RULE_CODE, Location(setting=f"analysis.{name}"), message, "warning")
        for name, message in reasons.items()
    ]


def _get_default_title(paths: Sequence[Path]) -> str:
    return paths[0].name if len(paths) == 1 else paths[0].resolve().parent.name


def _detect_language(times: pd.DataFrame) -> str:
    return "ja" if "text" in times and is_japanese("".join(times["text"].head(100).dropna())) else "en"
