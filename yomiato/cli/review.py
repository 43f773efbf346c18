"""The command for checking and correcting the lines of fixations."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from yomiato.cli import print_problems, program

if TYPE_CHECKING:
    from yomiato.gui.review.data_source import ReviewDataSource

MAX_PROBLEMS_IN_DIALOG = 5

path_type = click.Path(path_type=Path)


@program.command()
@click.argument("paths", metavar="STUDY | FILE...", nargs=-1, required=True, type=path_type)
@click.option(
    "--pictures",
    "image_directory",
    metavar="DIR",
    type=path_type,
    help="Write a PNG of each screen, and open no window.",
)
@click.option(
    "--corrected", "is_corrected", is_flag=True, help="Draw fixations on their lines, not as recorded."
)
@click.option("--layer", metavar="NAME", help="Draw the boundaries of this layer, such as bunsetsu.")
@click.option(
    "--heat", "heat_measure", metavar="MEASURE", help="Colour the units by a measure, such as total_ms."
)
@click.option(
    "--show-conditions",
    "shows_conditions",
    is_flag=True,
    help="Show the screens' names, which hold their conditions, in the window.",
)
@click.option(
    "--out", type=path_type, help="FILE only. Write the edited fixations and areas, and open no window."
)
@click.option(
    "--edits", type=path_type, help="FILE only. The table of edits. [default: edits/review.csv beside FILE]"
)
@click.option(
    "--settings",
    type=path_type,
    help="FILE only. A TOML file whose line assignment and cleaning settings apply, as for `analyze-files`.",
)
@click.option("--areas", type=path_type, help="FILE only. As for `measure`.")
@click.option("--start", metavar="MESSAGE", help="FILE only. As for `measure`.")
@click.option("--end", metavar="MESSAGE", help="FILE only. As for `measure`.")
@click.option("--eye", type=click.Choice(["left", "right"]), help="FILE only. As for `measure`.")
@click.option("--words", is_flag=True, help="FILE only. As for `measure`.")
def review(
    paths: tuple[Path, ...],
    image_directory: Path | None,
    is_corrected: bool,
    layer: str | None,
    heat_measure: str | None,
    shows_conditions: bool,
    **file_options: Any,
) -> None:
    """Check and correct the lines of fixations, blind to condition, the least confident items first.

    FILE is any input of `measure` that has fixation positions and area boxes. Each edit is saved immediately.
    `analyze` applies a study's edits. `analyze-files`, and `measure` with --settings or --edits, apply those of FILE.
    """
    from yomiato.analysis.measures.eye_tracking import COUNT_MEASURES, DURATION_MEASURES, FLAG_MEASURES
    from yomiato.core.paths import reject_overwriting
    from yomiato.core.progress import show_progress
    from yomiato.gui.review.edit_session import EditSession

    export_path = file_options["out"]
    reject_overwriting([export_path], [file_options["settings"]])
    if image_directory and sys.platform == "linux":
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    if image_directory or not export_path:
        # Qt is started first, so that a missing library or display is reported before the data is loaded.
        from yomiato.core.qt import get_application, show_warning
        from yomiato.gui.review.view import DisplayOptions, save_screen_images
        from yomiato.gui.review.window import ReviewWindow

        application = get_application()
        # The files of --pictures are named after their screens.
        options = DisplayOptions(
            is_corrected, layer, heat_measure, shows_conditions=shows_conditions or bool(image_directory)
        )
    source = _load_source(paths, file_options)
    _validate_choice("--layer", layer, source.layers)
    _validate_choice("--heat", heat_measure, [*DURATION_MEASURES, *COUNT_MEASURES, *FLAG_MEASURES])
    session = EditSession(source)
    if export_path:
        _, areas_path = session.export_tables(export_path)
        click.echo(
            f'Wrote both tables for: yomiato measure "{export_path}" --areas "{areas_path}" --out times.csv'
        )
    if image_directory:
        image_paths = show_progress(
            save_screen_images(session, image_directory, options), "Drawing", len(source.keys)
        )
        click.echo(f"Wrote {len(list(image_paths))} images in {image_directory}")
    if export_path or image_directory:
        print_problems(source.problems)
        return
    for problem in source.problems:
        click.echo(f"{problem.severity.capitalize()}: {problem}", err=True)
    click.echo(f"Edits are saved in {source.edits_path}")
    window = ReviewWindow(session, options)
    window.show()
    window.activateWindow()
    if paragraphs := list(map(str, source.problems[:MAX_PROBLEMS_IN_DIALOG])):
        if len(source.problems) > MAX_PROBLEMS_IN_DIALOG:
            paragraphs.append(f"The terminal lists all {len(source.problems)} problems.")
        show_warning(window, "\n\n".join(paragraphs))
    application.exec()


def _validate_choice(option: str, value: str | None, choices: list[str]) -> None:
    if value and value not in choices:
        raise click.BadParameter(f"{value} is not one of {', '.join(choices)}.", param_hint=option)


def _load_source(paths: tuple[Path, ...], file_options: dict[str, Any]) -> "ReviewDataSource":
    from yomiato.gui.review.data_source import ReviewDataSource
    from yomiato.study.settings.base import read_settings
    from yomiato.study.settings.study import StudySettings
    from yomiato.study.study import load_study

    if not any(path.name == "study.toml" or (path / "study.toml").is_file() for path in paths):
        settings = (
            read_settings(file_options["settings"], StudySettings) if file_options["settings"] else None
        )
        gaze_options = {name: file_options[name] for name in ["areas", "start", "end", "eye", "words"]}
        return ReviewDataSource.from_files(paths, file_options["edits"], settings, **gaze_options)
    if len(paths) > 1:
        raise click.UsageError("Give one study, or only other programs' files.")
    if used_options := [name for name, value in file_options.items() if value]:
        raise click.UsageError(f"--{used_options[0]} is for other programs' files. Omit it for a study.")
    return ReviewDataSource.from_study(load_study(paths[0]))
