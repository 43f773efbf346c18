"""Commands that assess participants and maintain the roster."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from yomiato.cli import program, study_directory_argument
from yomiato.core.errors import YomiatoError

if TYPE_CHECKING:
    import pandas as pd

    from yomiato.study.study import Study

# Repeats `ASSESSMENT_TASKS`, whose module imports pydantic and would slow down `--help`.
TASK_CHOICES = ["questionnaire", "vocabulary", "kanji_reading", "reading_span", "writing"]

participant_option = click.option(
    "--participant", "raw_id", required=True, metavar="ID", help="The participant's id."
)


@program.command()
@study_directory_argument
@participant_option
@click.option(
    "--task",
    "tasks",
    multiple=True,
    type=click.Choice(TASK_CHOICES, case_sensitive=False),
    help="Present only this task. Can be repeated.",
)
@click.option(
    "--demo-items", is_flag=True, help="Use unvalidated demo items for tests with no file in private/."
)
def assess(study_directory: Path, raw_id: str, tasks: tuple[str, ...], demo_items: bool) -> None:
    """Present the questionnaire, tests and writing tasks to a participant.

    Ctrl+Q stops. The same command resumes, and never repeats a finished task.
    """
    from yomiato.experiments.assessment.runner import run_assessment_in_window

    result = run_assessment_in_window(open_study(study_directory), raw_id, tasks, demo_items=demo_items)
    if result.finished_tasks:
        click.echo(f"{result.participant_id} finished: {', '.join(result.finished_tasks)}.")
    else:
        click.echo(f"{result.participant_id} has no task to do now. For a new participant, use a new id.")
    if result.postponed_items:
        click.echo(
            f"Writing about {', '.join(result.postponed_items)} is postponed until a session with those texts "
            "is finished. Run this command again then."
        )


@program.group()
def participants() -> None:
    """Maintain the roster: consent, exclusion, erasure, scores and writings."""


@participants.command("list")
@study_directory_argument
def list_participants(study_directory: Path) -> None:
    """Show each participant's consent, list, main scores and variables."""
    from yomiato.participants.profile import SCORE_DTYPES, TRAIT_COLUMNS, build_participant_table

    table = build_participant_table(open_study(study_directory))
    hidden_columns = {"simulated", *SCORE_DTYPES} - {*TRAIT_COLUMNS, "unvalidated"}
    table = table.drop(columns=list(hidden_columns), errors="ignore")
    click.echo(format_table(table.dropna(axis=1, how="all")) if len(table) else "The roster is empty.")


@participants.command()
@study_directory_argument
@click.option(
    "--participant", "raw_ids", multiple=True, metavar="ID", help="A participant's id. Can be repeated."
)
@click.option(
    "--sheet",
    "sheet_path",
    type=click.Path(path_type=Path),
    help="A sheet with the columns participant and consent (yes or no), or with only participant.",
)
@click.option("--all", "is_everyone", is_flag=True, help="Everyone on the roster has consented.")
def consent(
    study_directory: Path, raw_ids: tuple[str, ...], sheet_path: Path | None, is_everyone: bool
) -> None:
    """Record consent with its time, and enrol participants who are new. `export` requires it."""
    from yomiato.participants.consent_import import read_consenting_ids
    from yomiato.participants.roster import (
        is_simulated_study,
        read_roster,
        record_consent,
        validate_enrolment,
    )

    if not (raw_ids or sheet_path or is_everyone):
        raise click.UsageError("Give --participant ID, --sheet FILE or --all.")
    study = open_study(study_directory)
    ids = [*raw_ids, *(read_consenting_ids(study, sheet_path) if sheet_path else ())]
    ids += [participant.id for participant in read_roster(study) if is_everyone]
    is_simulated = is_simulated_study(study)
    ids = list(dict.fromkeys(validate_enrolment(study, raw_id, simulated=is_simulated) for raw_id in ids))
    for participant_id in ids:
        record_consent(study, participant_id, simulated=is_simulated)
    click.echo(f"Recorded the consent of {', '.join(ids) or 'nobody'}.")


@participants.command()
@study_directory_argument
@participant_option
@click.option("--undo", is_flag=True, help="Include the participant again.")
def exclude(study_directory: Path, raw_id: str, undo: bool) -> None:
    """Flag a participant's rows as excluded, and free their list."""
    from yomiato.participants.roster import set_excluded

    participant = set_excluded(open_study(study_directory), raw_id, not undo)
    click.echo(f"{participant.id} is {'included' if undo else 'excluded'}. Run `yomiato analyze` again.")


@participants.command()
@study_directory_argument
@participant_option
@click.option("--yes", "is_confirmed", is_flag=True, help="Do not ask for confirmation.")
def erase(study_directory: Path, raw_id: str, is_confirmed: bool) -> None:
    """Erase a participant who has withdrawn. This cannot be undone."""
    from yomiato.participants.roster import parse_participant_id
    from yomiato.workflows.erase_participant import apply_erasure, plan_erasure

    erasure = plan_erasure(open_study(study_directory), raw_id)
    for path in erasure.paths_to_delete:
        click.echo(f"To delete: {path}")
    for path in erasure.tables_to_filter:
        click.echo(f"To lose this participant's rows: {path}")
    if not is_confirmed:
        confirmed_id = parse_participant_id(click.prompt("This cannot be undone. To continue, type the id"))
        if confirmed_id != erasure.participant:
            message = f'"{confirmed_id}" is not {erasure.participant}. Nothing was erased.'
            raise YomiatoError(message, "erasure-not-confirmed")
    apply_erasure(erasure)
    click.echo(
        f"Erased {erasure.participant}. `yomiato analyze` recreates the results. Left for you to erase:"
    )
    for path in erasure.paths_to_review:
        click.echo(f"- {path}, which may hold their data")
    if erasure.host_files:
        click.echo(f"- on the tracker's computer: {', '.join(erasure.host_files)}")
    click.echo(
        "- any exports, backups, version history, copies of the study, papers, and the tables and .yomiato-cache "
        "directories that `measure` or `analyze-files` wrote outside the study"
    )


@participants.command()
@study_directory_argument
@participant_option
@click.option(
    "--task",
    type=click.Choice(["kanji_reading", "reading_span"], case_sensitive=False),
    default="kanji_reading",
    help="The test that has the item.",
)
@click.option("--item", required=True, help="The item's word, or its number.")
@click.option(
    "--mark", type=click.Choice(["right", "wrong"], case_sensitive=False), required=True, help="The new mark."
)
def overrule(study_directory: Path, raw_id: str, task: str, item: str, mark: str) -> None:
    """Set the mark of one response manually."""
    from yomiato.participants.scoring import override_mark

    scores = override_mark(open_study(study_directory), raw_id, task, item, is_correct=mark == "right")
    click.echo(f"{task} is now {scores[task]:g}. Run `yomiato analyze` again.")


@participants.command()
@study_directory_argument
def rescore(study_directory: Path) -> None:
    """Score every participant again, after a change to an item file or study.toml.

    Marks that were set with `overrule` are kept.
    """
    from yomiato.participants.scoring import rescore_participants

    if changed_ids := rescore_participants(open_study(study_directory)):
        click.echo(f"Changed: {', '.join(changed_ids)}. Run `yomiato analyze` again.")
    else:
        click.echo("Nothing changed.")


@participants.command()
@study_directory_argument
def templates(study_directory: Path) -> None:
    """Write the demo items to private/templates/, as templates for your item files."""
    from yomiato.participants.instruments.item_bank import write_item_templates

    directory = write_item_templates(open_study(study_directory))
    click.echo(f"Wrote {directory}. Put your items in the workbooks, then move them up into private/.")


def open_study(directory: Path) -> "Study":
    """Load the study, importing its module only now."""
    from yomiato.study.study import load_study

    return load_study(directory)


def format_table(table: "pd.DataFrame") -> str:
    """Return `table` as aligned text, with yes and no for booleans."""
    cells = table.astype(object).map(
        lambda cell: ("yes" if cell else "no") if isinstance(cell, bool) else cell
    )
    return cells.where(table.notna(), "").to_string(index=False)
