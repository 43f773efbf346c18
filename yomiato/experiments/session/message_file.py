"""Read messages.toml, which replaces any of the texts that participants read in a session."""

from pathlib import Path

from yomiato.core.errors import Location, Problem, raise_errors
from yomiato.core.normalization import normalize_keyword
from yomiato.study.settings.base import read_toml
from yomiato.study.study import Study


def get_message_path(study: Study) -> Path:
    """Return the path of the study's messages.toml, which need not exist."""
    return study.directory / "messages.toml"


def read_message_file(study: Study) -> dict[str, str]:
    """Return the file's templates by name, or none if there is no file. `validate_session` checks their contents."""
    path = get_message_path(study)
    templates = read_toml(path) if path.exists() else {}
    raise_errors(
        Problem(
            "bad-message",
            Location(path, setting=name),
            f"{template!r} is not a message. Write a non-empty text in quotes, outside any [table].",
        )
        for name, template in templates.items()
        if not (isinstance(template, str) and template.strip())
    )
    return {normalize_keyword(name): template for name, template in templates.items()}
