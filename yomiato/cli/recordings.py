"""Commands for recordings from any program."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from yomiato.cli import print_problems, program


def parse_pairs(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, str]]:
    """Split each NAME=VALUE of a repeatable option."""
    pairs = [value.replace("＝", "=").partition("=") for value in values]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return [(name.strip(), value.strip()) for name, _, value in pairs]


files_argument = click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
_existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
_GAZE_OPTIONS = [
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="OURS=YOURS",
        callback=parse_pairs,
        help="The input's column or trial variable for one of yomiato's columns, as in item=sentence_id. Repeatable.",
    ),
    click.option(
        "--items",
        type=click.Choice(["auto", "input", "text"]),
        default="auto",
        help="auto stops if an item has several texts in one condition. input accepts that. text ignores the "
        "input's items, and makes each text one.",
    ),
    click.option(
        "--areas",
        type=click.Path(path_type=Path),
        help="A table of areas, an interest-area report, an .ias file or a directory of them, in place of those "
        "that FILES name. For DA1 files, a .del, .reg or .cnt file.",
    ),
    click.option("--start", metavar="MESSAGE", help="Measure from this message, not from the trial's start."),
    click.option("--end", metavar="MESSAGE", help="Measure up to this message, not to the trial's end."),
    click.option(
        "--eye",
        type=click.Choice(["left", "right"]),
        help="The eye to prefer. [default: the one with the smaller validation error]",
    ),
    click.option(
        "--words", is_flag=True, help="Join the characters of EyeTrack's REGION CHAR messages into words."
    ),
    click.option(
        "--edits",
        type=_existing_file,
        help="The table of edits from `yomiato review`. [default: edits/review.csv beside the first of FILES]",
    ),
    click.option(
        "--cache/--no-cache",
        default=True,
        help="Cache the parsed recordings in .yomiato-cache, beside the tables.",
    ),
    click.option(
        "--settings",
        "settings_path",
        type=_existing_file,
        help="A file in the format of study.toml, for its [cleaning], [analysis] and [[models]].",
    ),
]


def add_gaze_options[F: Callable[..., Any]](command: F) -> F:
    """Add the options that `measure` and `analyze-files` share."""
    for option in reversed(_GAZE_OPTIONS):
        command = option(command)
    return command


@program.command()
@files_argument
@click.option(
    "--out",
    "output_directory",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The output directory.",
)
@click.option(
    "--format",
    "extension",
    type=click.Choice(["csv", "tsv", "parquet"]),
    default="csv",
    help="The format of the tables.",
)
@click.option(
    "--samples/--no-samples", default=True, help="Also write the samples, the largest table by far."
)
def convert(files: tuple[Path, ...], output_directory: Path, extension: str, samples: bool) -> None:
    """Write EDF or ASC recordings as tables.

    FILES are recordings or directories of them. p01.edf gives p01-fixations.csv, p01-messages.csv and so on.
    """
    from yomiato.recordings.convert import convert_recordings

    count, problems = convert_recordings(files, output_directory, extension, samples)
    if count:
        noun = "recording" if count == 1 else "recordings"
        click.echo(f"Wrote the tables of {count} {noun} in {output_directory}")
    print_problems(problems)


@program.command()
@files_argument
@click.option(
    "--out",
    "output_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The table to write: .csv, .tsv, .xlsx or .parquet.",
)
@click.option(
    "--assign-lines", is_flag=True, help="Correct vertical drift by assigning each fixation to a line."
)
@click.option(
    "--layer",
    type=click.Choice(["areas", "bunsetsu", "suw", "luw", "sentence"]),
    default="areas",
    help="The units to measure. All but areas need one area for each character of a Japanese text.",
)
@add_gaze_options
def measure(
    files: tuple[Path, ...],
    output_path: Path,
    assign_lines: bool,
    layer: str,
    settings_path: Path | None,
    **options: Any,
) -> None:
    """Compute reading measures from other programs' recordings.

    FILES are EDF, ASC or DA1 files, directories of them, Data Viewer fixation reports, or tables of fixations.
    The table has a row for each participant (the file's name), screen (the TRIALID) and interest area.

    With --settings or --edits, the fixations are assigned to lines, edited and cleaned as by `analyze-files`.
    The table then has exclusions and residuals. For --out times.csv, the quality tables, models and report are
    written in times-results.
    """
    from yomiato.core.paths import reject_overwriting

    reject_overwriting([output_path], [*files, options["areas"], options["edits"], settings_path])
    options["columns"] = dict(options["columns"])
    if settings_path or options["edits"]:
        _measure_with_settings(files, output_path, assign_lines, layer, settings_path, options)
        return
    from yomiato.analysis.foreign.gaze import GAZE_CACHE_DIRECTORY, measure_gaze, read_gaze
    from yomiato.core.tables import write_table

    cache_directory = output_path.parent / GAZE_CACHE_DIRECTORY if options.pop("cache") else None
    gaze = read_gaze(files, by_position=assign_lines, cache_folder=cache_directory, **options)
    if gaze.has_screens:
        times = measure_gaze(gaze, assign_lines=assign_lines, layer=layer)
        write_table(times, output_path)
        click.echo(f"Wrote {output_path}: {len(times):,} rows from {len(gaze.screens):,} trials")
    print_problems(gaze.problems)


def _measure_with_settings(
    files: tuple[Path, ...],
    output_path: Path,
    assign_lines: bool,
    layer: str,
    settings_path: Path | None,
    options: dict[str, Any],
) -> None:
    import pandas as pd

    from yomiato.analysis.foreign.analysis import LAYER_TABLES, GazeOptions, analyze_files
    from yomiato.analysis.results.store import get_table_paths
    from yomiato.cli.analysis import print_results
    from yomiato.core.tables import write_table
    from yomiato.study.settings.base import read_settings
    from yomiato.study.settings.study import StudySettings

    settings = read_settings(settings_path, StudySettings) if settings_path else StudySettings()
    if assign_lines and not settings.analysis.assign_lines:
        raise click.UsageError(
            f"--assign-lines contradicts analysis.assign_lines = false in {settings_path}."
        )
    directory = output_path.with_name(f"{output_path.stem}-results")
    design = {name: options.pop(name) for name in ["columns", "items"]}
    results = analyze_files(
        files, directory, settings=settings, gaze_options=GazeOptions(**options), is_gaze=True, **design
    )
    table_name = next(name for name in LAYER_TABLES if LAYER_TABLES[name] == layer)
    if (table_path := get_table_paths(directory, table_name)[1]) not in results.files:
        raise click.UsageError(
            f"--layer {layer} needs one labelled area for each character of a Japanese text."
        )
    times = pd.read_parquet(table_path)
    write_table(times, output_path)
    click.echo(f"Wrote {output_path}: {len(times):,} rows")
    print_results(results, directory)
