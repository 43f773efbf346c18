"""The command that exports a study's data."""

from pathlib import Path

import click

from yomiato.cli import print_problems, program, study_directory_argument


@program.command()
@study_directory_argument
@click.argument("output_directory", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--mask-text", is_flag=True, help="Withhold the texts and questions, as for a copyrighted corpus."
)
@click.option("--keep-excluded", is_flag=True, help="Also export excluded participants who consented.")
def export(study_directory: Path, output_directory: Path, mask_text: bool, keep_excluded: bool) -> None:
    """Write a study's data as a BIDS dataset, for sharing.

    Only included participants whose consent is recorded are exported. DIR must be new, empty, or an unedited export.
    """
    from yomiato.analysis.export import export_study
    from yomiato.study.study import load_study

    problems = export_study(
        load_study(study_directory), output_directory, mask_text=mask_text, keep_excluded=keep_excluded
    )
    click.echo(
        f"Wrote {output_directory}. Add Authors and a License to its dataset_description.json before you share it."
    )
    print_problems(problems)
