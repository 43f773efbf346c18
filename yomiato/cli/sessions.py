"""Commands that run sessions in the lab and show their progress."""

from pathlib import Path

import click

from yomiato.cli import method_option, program, study_directory_argument
from yomiato.study.paradigms import DEFAULT_METHOD, MethodName, get_paradigm


@program.command()
@study_directory_argument
@click.option("--participant", metavar="ID", help="The participant's id, such as P007. Never a name.")
@method_option(required=True, help="How the texts are read.")
@click.option(
    "--list", "list_number", type=int, metavar="N", help="The list, in place of the least used one."
)
@click.option("--rehearse", "is_rehearsal", is_flag=True, help="Store no data, and use the mouse as gaze.")
@click.option("--watch", is_flag=True, help="Show gaze over the text on a second monitor.")
def run(
    study_directory: Path,
    participant: str | None,
    method: MethodName,
    list_number: int | None,
    is_rehearsal: bool,
    watch: bool,
) -> None:
    """Run a participant's session, or resume one that stopped."""
    from yomiato.experiments.session.assistant_messages import explain_problems
    from yomiato.experiments.session.dry_run import rehearse
    from yomiato.experiments.session.runner import run_session
    from yomiato.study.study import load_study

    if not is_rehearsal and participant is None:
        raise click.UsageError("Give --participant ID, or --rehearse.")
    with explain_problems():
        study = load_study(study_directory)
    with explain_problems(study.settings.language):
        if is_rehearsal or participant is None:
            rehearse(study, method, list_number=list_number, watch=watch)
            click.echo("The rehearsal has ended. No data was stored.")
        else:
            record = run_session(study, participant, method, list_number=list_number, watch=watch)
            click.echo(
                f"Participant {record.plan.participant} has finished. The session is in {record.directory}."
            )


@program.command()
@study_directory_argument
@method_option(default=DEFAULT_METHOD, help="The tracker is checked only if this method records gaze.")
def doctor(study_directory: Path, method: MethodName) -> None:
    """Check that this computer can run the study.

    Asks you to press each response key, and exits with status 1 if any check fails.
    """
    from yomiato.experiments.diagnostics import run_diagnostics
    from yomiato.study.study import load_study

    statuses = set()
    for result in run_diagnostics(load_study(study_directory), tracker=get_paradigm(method).records_gaze):
        click.echo(result)
        statuses.add(result.status)
    if "error" in statuses:
        raise SystemExit(1)


@program.command()
@click.argument("study_directory", metavar="[STUDY]", type=click.Path(path_type=Path), required=False)
@click.option("--shortcut", is_flag=True, help="Only write a file in the study to double-click on Windows.")
def launcher(study_directory: Path | None, shortcut: bool) -> None:
    """Open the window from which assistants run sessions."""
    # Import Qt for --shortcut too: when it is double-clicked, there is no console to report that Qt is missing.
    from yomiato.gui.launcher.shortcut import write_shortcut
    from yomiato.gui.launcher.window import open_launcher

    if not shortcut:
        open_launcher(study_directory)
    elif study_directory:
        click.echo(f"Double-click {write_shortcut(study_directory)}")
    else:
        raise click.UsageError("--shortcut needs the STUDY that the shortcut opens.")


@program.command("messages")
@study_directory_argument
@click.option(
    "--language",
    type=click.Choice(["ja", "en", "zh"], case_sensitive=False),
    help="The language to start from, by default the study's. zh is simplified Chinese.",
)
def write_messages(study_directory: Path, language: str | None) -> None:
    """Write messages.toml, in which to translate or reword the texts that participants read."""
    from yomiato.experiments.session.translation import write_message_file
    from yomiato.study.study import load_study

    click.echo(f"Edit {write_message_file(load_study(study_directory), language)}")
