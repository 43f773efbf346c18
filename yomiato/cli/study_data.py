"""Commands that verify and merge a study's collected data."""

from pathlib import Path

import click

from yomiato.cli import print_problems, program, study_directory_argument


@program.command()
@study_directory_argument
def status(study_directory: Path) -> None:
    """List each participant's sessions and tasks, count the finished sessions by list, and verify data/."""
    from yomiato.experiments.status import format_status_table, read_participant_statuses
    from yomiato.study.data_verification import verify_data
    from yomiato.study.study import load_study

    study = load_study(study_directory)
    click.echo(format_status_table(read_participant_statuses(study)))
    print_problems(verify_data(study, hash_recordings=True))


@program.command()
@study_directory_argument
@click.argument("other_directory", metavar="OTHER_STUDY", type=click.Path(path_type=Path))
@click.option(
    "--rename",
    "renames",
    nargs=2,
    multiple=True,
    metavar="ID NEW_ID",
    help="Give a participant of OTHER_STUDY another id. Can be repeated.",
)
@click.option(
    "--same",
    "same_ids",
    multiple=True,
    metavar="ID",
    help="This participant was enrolled in both studies, and is one person. Can be repeated.",
)
def merge(
    study_directory: Path,
    other_directory: Path,
    renames: tuple[tuple[str, str], ...],
    same_ids: tuple[str, ...],
) -> None:
    """Bring in the participants, builds and edits of another computer's copy of the study.

    OTHER_STUDY is not changed. If an id stands for two people, nothing is. The command is safe to repeat.
    """
    from yomiato.study.study import load_study
    from yomiato.workflows.merge import merge_studies

    study, other = load_study(study_directory), load_study(other_directory)
    result = merge_studies(study, other, renames=dict(renames), same_ids=same_ids)
    additions = {
        "New participants": ", ".join(result.new_ids),
        "Updated participants": ", ".join(result.updated_ids),
        "New builds": ", ".join(result.builds),
        "New edits": result.edit_count,
    }
    click.echo(
        "\n".join(f"{name}: {value}" for name, value in additions.items() if value) or "Nothing is new."
    )
    print_problems(result.problems)
