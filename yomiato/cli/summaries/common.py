"""The `summaries` command group, with the options and output functions that its commands share."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from yomiato.cli import program

if TYPE_CHECKING:
    import pandas as pd

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_PATH = click.Path(exists=True, path_type=Path)

output_file_option = partial(
    click.option, "--out", "output_path", type=click.Path(dir_okay=False, path_type=Path)
)
output_directory_option = partial(
    click.option, "--out", "output_directory", type=click.Path(file_okay=False, path_type=Path)
)
summaries_argument = click.argument("summaries_path", metavar="SUMMARIES", type=INPUT_FILE)
references_argument = click.argument("references_path", metavar="REFERENCES", type=INPUT_FILE)
token_unit_option = click.option(
    "--unit",
    type=click.Choice(["char", "morpheme", "word", "lemma"], case_sensitive=False),
    default="word",
    help="The token unit. word and lemma ignore case, width and punctuation; char and morpheme are as written.",
)
score_names_option = click.option(
    "--score",
    "score_names",
    multiple=True,
    default=("rouge-1", "rouge-2", "rouge-l"),
    help="A score from `yomiato summaries names`. Repeat for more.",
)


@program.group("summaries")
def summaries_group() -> None:
    """Generate, score and annotate summaries."""


def check_output_paths(output_paths: Iterable[Path | None], input_paths: Iterable[Path | None]) -> None:
    """Raise if an output would overwrite an input. A directory among the inputs stands for its item sheet."""
    from yomiato.core.paths import expand_paths, reject_overwriting

    input_files = expand_paths(filter(None, input_paths), lambda directory: directory.glob("[iI]tems.*"))
    reject_overwriting(output_paths, input_files)


def print_frame(table: "pd.DataFrame", *, index: bool = False) -> None:
    """Print `table` with three decimals, aligned for full-width characters."""
    import pandas as pd

    with pd.option_context("display.unicode.east_asian_width", True):
        click.echo(table.to_string(index=index, float_format="{:.3f}".format, na_rep="NA"))


def write_output_table(table: "pd.DataFrame", path: Path | None) -> None:
    """Write `table` and print its path, unless `path` is None."""
    from yomiato.core.tables import write_table

    if path:
        write_table(table, path)
        click.echo(f"Wrote {path}")
