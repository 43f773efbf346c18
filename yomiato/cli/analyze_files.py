"""The command that analyzes other programs' files."""

from pathlib import Path
from typing import Any

import click

from yomiato.cli import program
from yomiato.cli.analysis import print_results
from yomiato.cli.recordings import add_gaze_options, parse_pairs


@program.command("analyze-files")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    "output_directory",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The results directory.",
)
@click.option(
    "--key-elements",
    multiple=True,
    metavar="NAMES",
    help="The PCIbex Key elements that end a window, as in r1,r2 or 'word*'. For studies timed by key presses.",
)
@click.option("--model", "formulas", multiple=True, metavar="FORMULA", help="A model to fit. Repeatable.")
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    callback=parse_pairs,
    help="Fit each --model to these rows only. Repeatable.",
)
@add_gaze_options
def analyze_files_command(
    files: tuple[Path, ...],
    output_directory: Path,
    columns: list[tuple[str, str]],
    items: Any,
    key_elements: tuple[str, ...],
    formulas: tuple[str, ...],
    where: list[tuple[str, str]],
    settings_path: Path | None,
    **options: Any,
) -> None:
    """Write tables, residuals, models and a report for other programs' data.

    FILES are gaze data or reading times. Gaze data is whatever `yomiato measure` reads: EDF, ASC or DA1 files,
    directories of them, Data Viewer fixation reports, or tables of fixations. It is assigned to lines, edited
    and cleaned like a study's. Reading times are results from Linger, Ibex, PCIbex or jsPsych, long tables,
    interest-area reports, or a table from `yomiato measure`.

    --areas, --start, --end, --eye, --words and --edits are for gaze data.
    """
    from yomiato.analysis.foreign.analysis import GazeOptions, analyze_files
    from yomiato.study.settings.base import read_settings
    from yomiato.study.settings.study import StudySettings

    if where and not formulas:
        raise click.UsageError("--where selects the rows for a --model. Add one.")
    results = analyze_files(
        files,
        output_directory,
        columns=dict(columns),
        items=items,
        key_elements=[name.strip() for names in key_elements for name in names.split(",") if name.strip()],
        settings=read_settings(settings_path, StudySettings) if settings_path else None,
        formulas=formulas,
        where={name: [value for column, value in where if column == name] for name, _ in where},
        gaze_options=GazeOptions(**options),
    )
    print_results(results, output_directory)
