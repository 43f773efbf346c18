"""Commands that import sheets about participants, and write their private tables."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from yomiato.cli import print_problems, study_directory_argument
from yomiato.cli.participants import format_table, open_study, participants

if TYPE_CHECKING:
    import pandas as pd

    from yomiato.study.study import Study

sheet_argument = click.argument("sheet_path", metavar="SHEET", type=click.Path(path_type=Path))
replace_option = click.option(
    "--replace", is_flag=True, help="Overwrite stored values that differ from the sheet's."
)


@participants.command("import-scores")
@study_directory_argument
@sheet_argument
@replace_option
def import_scores_command(study_directory: Path, sheet_path: Path, replace: bool) -> None:
    """Import the scores of tests taken on paper.

    SHEET has the column participant and any of reading_span, vocabulary_size, kanji_reading, age_band, sex and
    education.
    """
    from yomiato.participants.score_import import import_scores

    scores = import_scores(open_study(study_directory), sheet_path, replace=replace)
    click.echo(format_table(scores) if len(scores) else "The sheet has no rows.")


@participants.command("import-variables")
@study_directory_argument
@sheet_argument
@click.option(
    "--column", "columns", multiple=True, metavar="NAME", help="A column to import. Can be repeated."
)
@replace_option
def import_variables_command(
    study_directory: Path, sheet_path: Path, columns: tuple[str, ...], replace: bool
) -> None:
    """Import the lab's own participant variables, such as a group or a test score.

    SHEET has the column participant. Ids that are new are enrolled. The variables reach results and exports.
    """
    from yomiato.participants.variable_import import import_variables

    variables = import_variables(open_study(study_directory), sheet_path, columns, replace=replace)
    click.echo(format_table(variables) if len(variables) else "The sheet has no rows.")


@participants.command("import-writings")
@study_directory_argument
@sheet_argument
@replace_option
@click.option(
    "--outsiders", "allow_unenrolled", is_flag=True, help="Accept writers who are not on the roster."
)
@click.option(
    "--length",
    "character_limits",
    nargs=2,
    type=click.IntRange(0),
    metavar="MIN MAX",
    help="Flag texts outside this range of characters. [default: each task's limits]",
)
def import_writings_command(
    study_directory: Path,
    sheet_path: Path,
    replace: bool,
    allow_unenrolled: bool,
    character_limits: tuple[int, int] | None,
) -> None:
    """Import texts that were collected elsewhere.

    SHEET has the columns participant, document, text and, optionally, task and round.
    """
    from yomiato.participants.writing_import import import_writings

    study = open_study(study_directory)
    new_count = import_writings(
        study,
        sheet_path,
        allow_unenrolled=allow_unenrolled,
        replace=replace,
        character_limits=character_limits,
    )
    click.echo(f"Imported {new_count} new texts.")
    _write_writing_table(study, only_unflagged=False)


@participants.command()
@study_directory_argument
@click.option("--unflagged", "only_unflagged", is_flag=True, help="Omit the texts that have a flag.")
def writings(study_directory: Path, only_unflagged: bool) -> None:
    """Write every text to private/tables/writings.csv."""
    _write_writing_table(open_study(study_directory), only_unflagged)


@participants.command()
@study_directory_argument
def profiles(study_directory: Path) -> None:
    """Write the participant table with places of residence, which results omit, to private/tables/profiles.csv."""
    from yomiato.participants.profile import build_participant_table

    study = open_study(study_directory)
    _write_private_table(build_participant_table(study, include_residence=True), study, "profiles")


@participants.command()
@study_directory_argument
def responses(study_directory: Path) -> None:
    """Write every response, item by item, to private/tables/responses.csv."""
    from yomiato.participants.scoring import build_response_table

    study = open_study(study_directory)
    _write_private_table(build_response_table(study), study, "responses")


def _write_writing_table(study: "Study", only_unflagged: bool) -> None:
    from yomiato.participants.writings import read_all_writings

    texts = read_all_writings(study)
    flag_counts = texts["flags"].str.split().explode().value_counts()
    _write_private_table(texts[texts["flags"].isna()] if only_unflagged else texts, study, "writings")
    if len(flag_counts):
        click.echo(f"Flagged: {', '.join(f'{count} {flag}' for flag, count in flag_counts.items())}.")


def _write_private_table(table: "pd.DataFrame", study: "Study", name: str) -> None:
    from yomiato.participants.private_tables import write_private_table

    path, problems = write_private_table(study, name, table)
    click.echo(f"Wrote {len(table)} rows to {path}")
    print_problems(problems)
