"""Commands that analyze a study."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from yomiato.cli import print_problems, program, study_directory_argument

if TYPE_CHECKING:
    from yomiato.analysis.results.store import Results


def print_results(results: "Results", directory: Path) -> None:
    """Print the files and problems of an analysis, and exit with status 1 if a problem is an error."""
    names = [file.name for file in results.files if file.suffix != ".parquet"]
    click.echo(f"Wrote to {directory}: {', '.join(names)}")
    print_problems(results.problems)


@program.command("analyze")
@study_directory_argument
@click.option(
    "--cells", is_flag=True, help="Also write dwell time and passing saccades for each half-width cell."
)
def analyze_command(study_directory: Path, cells: bool) -> None:
    """Write a study's results: measures, residuals, models and the report."""
    from yomiato.analysis.pipeline import analyze
    from yomiato.study.study import load_study

    study = load_study(study_directory)
    print_results(analyze(study, cells=cells), study.results_directory)
