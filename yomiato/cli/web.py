"""Commands that run a study in participants' browsers."""

from pathlib import Path

import click

from yomiato.cli import print_problems, program, study_directory_argument
from yomiato.study.paradigms import GAZE_METHODS, METHODS, MethodName

WEB_METHODS = [method for method in METHODS if method not in GAZE_METHODS]


@program.command()
@study_directory_argument
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="The port. 0 selects a free one.")
@click.option(
    "--method",
    type=click.Choice(WEB_METHODS, case_sensitive=False),
    default=WEB_METHODS[0],
    help="How the texts are read.",
)
def serve(study_directory: Path, host: str, port: int, method: MethodName) -> None:
    """Run sessions in participants' browsers. A participant opens /?id=ID."""
    from yomiato.study.study import load_study

    try:
        from yomiato.web.server import serve_study
    except ModuleNotFoundError as error:
        if error.name not in {"starlette", "uvicorn"}:
            raise
        message = f"{error.name} is not installed. In yomiato's directory, run: python start.py install web"
        raise click.ClickException(message) from error

    def print_address(url: str) -> None:
        click.echo(f"Serving {method} sessions at {url}?id=ID (press Ctrl+C to stop)")

    serve_study(load_study(study_directory), method, host, port, print_address)


@program.group()
def web() -> None:
    """Create one-time links, and verify completion codes."""


@web.command("links")
@study_directory_argument
@click.option("--url", required=True, help="The study's public address, such as https://lab.example.org/.")
@click.option("--count", type=click.IntRange(1, 100_000), required=True, help="The number of new links.")
def write_links(study_directory: Path, url: str, count: int) -> None:
    """Write one-time links, for a platform that passes no worker id."""
    from yomiato.study.study import load_study
    from yomiato.web.registrations import create_links

    study = load_study(study_directory)
    click.echo(f"Wrote {create_links(study, url, count)}")
    if study.settings.web.access == "auto":
        click.echo('New participants now need a link. To admit ids too, set web.access = "open".')


@web.command("codes")
@study_directory_argument
@click.argument("codes", metavar="[CODE]...", nargs=-1)
def verify_codes(study_directory: Path, codes: tuple[str, ...]) -> None:
    """Verify completion codes or, without any, write the table of all codes and platform ids.

    Exits with status 1 if any code is invalid or repeated.
    """
    import unicodedata

    from yomiato.participants.private_tables import write_private_table
    from yomiato.study.study import load_study
    from yomiato.web.registrations import build_code_table

    study = load_study(study_directory)
    table = build_code_table(study)
    if not codes:
        path, problems = write_private_table(study, "web-sessions", table)
        print_problems(problems)
        click.echo(f"Wrote {path}")
        return
    participants = dict(zip(table["completion_code"], table["participant"], strict=True))
    valid_codes = set()
    for raw_code in codes:
        code = unicodedata.normalize("NFKC", raw_code).strip().upper()
        if code in participants:
            click.echo(f"{code}: {'repeated' if code in valid_codes else 'valid'}, {participants[code]}")
            valid_codes.add(code)
        else:
            click.echo(f"{code}: invalid")
    if len(valid_codes) < len(codes):
        raise SystemExit(1)
