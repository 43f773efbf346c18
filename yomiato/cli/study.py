"""Commands that create and check a study."""

from pathlib import Path

import click

from yomiato.cli import print_problems, program, study_directory_argument

new_directory_argument = click.argument(
    "study_directory", metavar="DIR", type=click.Path(path_type=Path, file_okay=False)
)


@program.command("demo")
@new_directory_argument
def run_demo_command(study_directory: Path) -> None:
    """Create a demo study in DIR, simulate its participants and analyze it.

    DIR must be new or empty.
    """
    from yomiato.workflows.demo import run_demo

    results = run_demo(study_directory)
    click.echo(
        f"A study with simulated readers is in {study_directory}. Its results are in {study_directory / 'results'}."
    )
    print_problems(results.problems)


@program.command("new")
@new_directory_argument
@click.option(
    "--template",
    type=click.Choice(["corpus", "factorial", "bccwj-eyetrack"], case_sensitive=False),
    default="corpus",
    help="corpus has articles that every participant reads. factorial has sentences in conditions, with fillers. "
    "bccwj-eyetrack has four sets of articles, read with and without spaces and with two methods.",
)
@click.option(
    "--texts",
    "text_paths",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Take the items from a .txt, CoNLL-U or CaboCha file, or a directory of them. Can be repeated.",
)
@click.option(
    "--from-linger",
    "linger_path",
    metavar="OLD",
    type=click.Path(exists=True, path_type=Path),
    help="Import a Linger experiment instead of a template: its directory, or its items file.",
)
@click.option(
    "--from-ibex-maze",
    "ibex_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Import maze items instead of a template: an Ibex data file, or a distractor generator's Ibex output.",
)
def create_study_command(
    study_directory: Path,
    template: str,
    text_paths: tuple[Path, ...],
    linger_path: Path | None,
    ibex_path: Path | None,
) -> None:
    """Create a study in DIR, with an item sheet and settings files.

    DIR must be new or empty.
    """
    from yomiato.core.paths import expand_paths
    from yomiato.workflows.create_study import create_study
    from yomiato.workflows.import_ibex_maze import import_ibex_maze
    from yomiato.workflows.import_linger import import_linger

    if sum(map(bool, [text_paths, linger_path, ibex_path])) > 1:
        raise click.UsageError("Give only one of --texts, --from-linger and --from-ibex-maze.")
    if ibex_path:
        print_problems(import_ibex_maze(study_directory, ibex_path))
    elif linger_path:
        print_problems(import_linger(study_directory, linger_path))
    else:
        text_files = expand_paths(text_paths, lambda directory: sorted(directory.glob("[!.]*.*")))
        create_study(study_directory, template, text_files)
    click.echo(
        f"Made {study_directory}. Edit items.xlsx, study.toml and lab.toml there, "
        f'then run: yomiato check "{study_directory}"'
    )


@program.command("check")
@study_directory_argument
def check_study_command(study_directory: Path) -> None:
    """Report every problem in a study, build it, and write a preview."""
    from yomiato.workflows.check_study import check_study
    from yomiato.workflows.problem_groups import group_warnings

    result = check_study(study_directory)
    if result.summary:
        click.echo(result.summary)
    print_problems(group_warnings(result.problems))


@program.command("segment")
@study_directory_argument
@click.option(
    "--out",
    "output_path",
    type=click.Path(path_type=Path),
    help="The sheet to write. Default: items-segmented.xlsx in the study.",
)
def segment_items_command(study_directory: Path, output_path: Path | None) -> None:
    """Write a copy of the item sheet with every bunsetsu boundary marked."""
    from yomiato.stimuli.items.segmented_sheet import write_segmented_sheet
    from yomiato.study.study import load_study

    output_path = output_path or study_directory / "items-segmented.xlsx"
    write_segmented_sheet(load_study(study_directory), output_path)
    click.echo(f"Wrote {output_path}. Move, add or delete its | marks, then replace the item sheet with it.")
