"""Write every file that is derived from the result tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from yomiato.analysis.models import r_script
from yomiato.analysis.models.result_tables import (
    MODEL_ROWS_PREFIX,
    MODEL_TABLES,
    build_model_tables,
    count_trimmed_residuals,
)
from yomiato.analysis.models.study_models import FitResult, fit_models
from yomiato.analysis.readability import build_readability_table
from yomiato.analysis.report.checks import check_report_settings
from yomiato.analysis.report.descriptives import Descriptives, build_descriptives_table, compute_descriptives
from yomiato.analysis.report.figures import render_figures
from yomiato.analysis.report.labels import get_measure_definition
from yomiato.analysis.report.methods import build_methods_draft
from yomiato.analysis.report.page import PAGE_NAMES, ReportPage
from yomiato.analysis.report.paper_tables import build_means_table
from yomiato.analysis.report.participants import is_simulated
from yomiato.analysis.report.quality import summarize_exclusions
from yomiato.analysis.report.scanpaths import select_sample_screens
from yomiato.analysis.report.text import Text
from yomiato.analysis.results.codebook import build_codebook, describe_user_columns
from yomiato.analysis.results.provenance import format_provenance
from yomiato.analysis.results.store import Results, ResultStore, get_table_paths
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.core.errors import Problem
from yomiato.core.files import write_atomically
from yomiato.core.tables import write_parts
from yomiato.study.paradigms import find_table_paradigm
from yomiato.study.settings.analysis import ReadabilityGrouping
from yomiato.study.settings.models import ModelSettings
from yomiato.study.settings.report import ReportSettings
from yomiato.study.settings.study import StudySettings

DERIVED_TABLES = ["descriptives", *MODEL_TABLES, "readability"]
REPORT_FILES = [
    *(f"{name}.{suffix}" for name in DERIVED_TABLES for suffix in ("csv", "parquet")),
    *[
        "descriptives.tex",
        "models.R",
        "scanpath.png",
        "codebook.csv",
        "provenance.json",
        *PAGE_NAMES.values(),
    ],
]
"""The files that `write_report` may write, other than the figures."""
FIGURE_DIRECTORY = "figures"


def write_report(
    directory: Path,
    tables: Iterable[str],
    *,
    title: str = "",
    language: str = "ja",
    models: Sequence[ModelSettings] = (),
    readability: ReadabilityGrouping = "auto",
    study_sessions: StudySessions | None = None,
    sources: Sequence[Path] = (),
    settings: StudySettings | None = None,
    areas: pd.DataFrame | None = None,
    meanings: Mapping[str, str] | None = None,
    problems: Sequence[Problem] = (),
) -> Results:
    """Fit the models, and write the report, figures, codebook and provenance for a directory of result tables.

    A file or a report section is omitted if `tables` has no data for it.

    Parameters
    ----------
    directory
        The directory that holds each of `tables` as CSV and as Parquet. The output is written there.
    tables
        Table names, such as ``"self-paced"``, ``"eye"`` and ``"questions"``.
    title
        The report's heading.
    language
        The language tag of the texts, by which a browser selects fonts. The report is in English and in Japanese.
    models
        The models to fit.
    readability
        Whether to rank by ``"condition"`` or by ``"item"``. ``"auto"`` ranks conditions if there are several.
    study_sessions
        A study's journals and builds, for the scanpath images and the methods draft.
    sources
        The input files, if the data is not from a study. Their checksums go into ``provenance.json``.
    settings
        The settings that were applied, with the order of levels and the report's options, if the data is not from
        a study.
    areas
        The interest areas over which to draw scanpaths, if the data is not from a study. The columns are
        participant, screen, line, text, left, top, right and bottom.
    meanings
        Codebook definitions of further columns, by column name.
    problems
        Errors and warnings to state at the top of the report.

    Returns
    -------
    Results
        The paths that were written, and a warning for each model that failed or did not converge.

    Examples
    --------
    >>> write_report(Path("results"), ["self-paced", "questions"], title="Pilot")  # doctest: +SKIP
    """
    if study_sessions:
        settings, builds = study_sessions.study.settings, study_sessions.builds
        user_definitions = describe_user_columns(study_sessions)
        input_directories = [study_sessions.study.directory]
    else:
        builds, user_definitions = {}, {}
        input_directories = [source.parent for source in sources]
    levels, options = (settings.levels, settings.report) if settings else ({}, ReportSettings())

    store = ResultStore(directory, tables)
    fits = fit_models(store, models, levels)
    descriptives = compute_descriptives(store, levels, options)
    new_problems = [problem for fit in fits for problem in fit.problems]
    new_problems += check_report_settings(store, descriptives, levels, options)
    derived_tables = {
        "cleaning": _add_trimmed_residuals(store, fits),
        "descriptives": build_descriptives_table(descriptives),
        **build_model_tables(fits),
        "readability": build_readability_table(store, readability),
    }
    derived_tables = {name: table for name, table in derived_tables.items() if len(table)}
    for name, table in derived_tables.items():
        write_parts([table], get_table_paths(directory, name))
    paths = [
        path for name in derived_tables if name not in store for path in get_table_paths(directory, name)
    ]
    store = ResultStore(directory, dict.fromkeys([*store.schemas, *derived_tables]))
    paths.append(directory / "codebook.csv")
    write_parts([build_codebook(store, {**user_definitions, **(meanings or {})})], paths[-1:])

    simulated = is_simulated(store)
    definitions = _define_measures(descriptives, fits, options)
    page = ReportPage(
        store=store,
        title=title,
        text_language=language,
        options=options,
        readability=readability,
        fits=fits,
        descriptives=descriptives,
        means_tables=[
            table for summary in descriptives if (table := build_means_table(summary, options, simulated))
        ],
        figures=render_figures(descriptives, fits, options, simulated),
        definitions=definitions,
        samples=select_sample_screens(store, builds, areas),
        methods_draft=build_methods_draft(store, fits, definitions, settings, study_sessions),
        problems=[*problems, *new_problems],
        input_directories=input_directories,
    )
    provenance = format_provenance(store, models, settings, study_sessions, sources)
    for name, contents in [("provenance.json", provenance), *_iter_page_files(page)]:
        paths.append(directory / name)
        with write_atomically(paths[-1]) as temporary_path:
            temporary_path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    # A stale file from an earlier call would be mistaken for a current one.
    for stale_path in {directory / name for name in REPORT_FILES} - set(paths):
        stale_path.unlink(missing_ok=True)
    return Results(paths, new_problems)


def _add_trimmed_residuals(store: ResultStore, fits: Sequence[FitResult]) -> pd.DataFrame:
    """Return the table `cleaning` with the counts of `fits` in place of earlier ones, or no rows if it is unchanged."""
    counts, exclusions = count_trimmed_residuals(fits), summarize_exclusions(store)
    is_stale = exclusions["rows"].astype("str").str.startswith(MODEL_ROWS_PREFIX)
    if counts.empty and not is_stale.any():
        return counts
    return pd.concat([exclusions[~is_stale], counts], ignore_index=True) if len(exclusions) else counts


def _define_measures(
    descriptives: Sequence[Descriptives], fits: Sequence[FitResult], options: ReportSettings
) -> list[Text]:
    """Return a sentence for each measure that the report tabulates, plots or models."""
    measures = [
        (name, summary.method, "") for summary in descriptives for name in summary.select_measures(options)
    ]
    for fit in fits:
        paradigm = find_table_paradigm(fit.settings.table)
        columns = fit.model.design.formula.response.columns if fit.model else ()
        if paradigm:
            measures += [(name, paradigm.name, "") for name in columns]
        else:  # In the table of questions, `correct` is what the descriptives call accuracy.
            measures += [
                ("accuracy" if name == "correct" else name, "", fit.settings.table) for name in columns
            ]
    return list(dict.fromkeys(filter(None, (get_measure_definition(*measure) for measure in measures))))


def _iter_page_files(page: ReportPage) -> Iterator[tuple[str, str | bytes]]:
    """Yield the relative path and the contents of each file that is not a table."""
    if script_models := [fit.build_script_model(page.store) for fit in page.fits if fit.model]:
        yield "models.R", r_script(script_models)
    if page.means_tables:
        yield (
            "descriptives.tex",
            "\n".join(table.format_latex(page.options.language) for table in page.means_tables),
        )
    for figure in page.figures:
        for suffix in dict.fromkeys(page.options.figure_formats):
            yield f"{FIGURE_DIRECTORY}/{figure.name}.{suffix}", figure.images[suffix]
    if page.samples and page.samples[0].scanpath_png:
        yield "scanpath.png", page.samples[0].scanpath_png
    yield from page.render_pages().items()
