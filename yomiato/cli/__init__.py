"""The command line: parse, call, print.

Each module here defines commands, and imports what they need only when they run, so that `--help` is instant.
"""

import gc
import io
import pkgutil
import sys
import warnings
from collections.abc import Iterable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, override

import click

from yomiato import __version__
from yomiato.core.errors import Problem, YomiatoError, YomiatoWarning
from yomiato.study.paradigms import METHODS


class Program(click.Group):
    """The root command, which prints `YomiatoError` and `YomiatoWarning` with no traceback."""

    @override
    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", YomiatoWarning)
            echo_once = cache(lambda text: click.echo(f"Warning: {text}", err=True))
            warnings.showwarning = lambda message, *_, **__: echo_once(str(message))
            try:
                return super().invoke(ctx)
            except YomiatoError as error:
                raise click.ClickException(str(error)) from error
            except OSError as error:
                if isinstance(error, BrokenPipeError) or not error.strerror:
                    raise
                message = (
                    f"{error.filename}: {error.strerror}."
                    if error.filename
                    else f"{error.strerror}. Check the disk space."
                )
                raise click.ClickException(message) from error


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def program() -> None:
    """Take a reading study from a spreadsheet of texts to a paper's tables."""


study_directory_argument = click.argument("study_directory", metavar="STUDY", type=click.Path(path_type=Path))
method_option = partial(click.option, "--method", type=click.Choice(METHODS, case_sensitive=False))


def print_problems(problems: Iterable[Problem]) -> None:
    """Print `problems`, and exit with status 1 if any is an error."""
    problems = list(problems)
    for problem in problems:
        click.echo(f"{problem.severity.capitalize()}: {problem}", err=True)
    if any(problem.severity == "error" for problem in problems):
        raise SystemExit(1)


def main() -> None:
    """Run the command line."""
    # Commands make millions of small tuples and few cycles. By default, collection takes a fifth of the time.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        # A cp932 console cannot show every character of a stimulus.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    program(prog_name="yomiato")


for module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
