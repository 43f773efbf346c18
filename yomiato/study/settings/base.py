"""Read a TOML file into a settings model, and report all of its problems together."""

import difflib
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeAliasType, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from yomiato.core.errors import Location, Problem, ProblemsError
from yomiato.core.files import read_text
from yomiato.core.normalization import YES_NO, normalize_keyword

MAX_SETTINGS_BYTES = 1_000_000


class Section(BaseModel):
    """A TOML table of settings. Names and keywords may be typed in any letter case or character width."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _normalize_input(cls, raw_settings: Any) -> Any:
        if not isinstance(raw_settings, dict):
            return raw_settings
        settings = {normalize_keyword(name): value for name, value in raw_settings.items()}
        if len(settings) < len(raw_settings):
            raise ValueError("a setting is given twice, in different spellings")
        for name, value in settings.items():
            if isinstance(value, str) and name in cls.model_fields:
                settings[name] = _normalize_value(value, cls.model_fields[name].annotation)
        return settings


def _normalize_value(value: str, annotation: Any) -> object:
    if isinstance(annotation, TypeAliasType):
        annotation = annotation.__value__
    if annotation is bool:
        return YES_NO.get(normalize_keyword(value), value)
    if get_origin(annotation) is Literal:
        keywords = {normalize_keyword(str(keyword)): keyword for keyword in get_args(annotation)}
        return keywords.get(normalize_keyword(value), value)
    if {int, float} & {annotation, *get_args(annotation)}:
        return unicodedata.normalize("NFKC", value)
    return value


def read_settings[S: Section](path: Path, model: type[S]) -> S:
    """Parse `path` as `model`. Raise `ProblemsError` with every invalid setting."""
    try:
        return model.model_validate(read_toml(path))
    except ValidationError as error:
        raise ProblemsError(_to_problem(path, model, details) for details in error.errors()) from error


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a TOML file that a user has typed. Raise `ProblemsError` if its syntax is invalid."""
    try:
        return tomllib.loads(read_text(path, MAX_SETTINGS_BYTES))
    except tomllib.TOMLDecodeError as error:
        hint = (
            "Outside quotes, type only half-width characters. Put text in straight quotes, a Windows path in "
            "single ones, and write true, false and decimals like 0.5."
        )
        raise ProblemsError([Problem("settings-syntax", Location(path), f"{error}. {hint}")]) from error


def _to_problem(path: Path, model: type[Section], details: Any) -> Problem:
    name = ".".join(str(part + 1 if isinstance(part, int) else part) for part in details["loc"])
    location = Location(path, setting=name or None)
    if details["type"] == "extra_forbidden":
        names = list_setting_names(model)
        suggestions = difflib.get_close_matches(name, names, 1) or [
            candidate for candidate in names if candidate.endswith(f".{details['loc'][-1]}")
        ]
        hint = (
            f"Did you mean {suggestions[0]}?" if suggestions else "Remove it, or see the settings reference."
        )
        return Problem("unknown-setting", location, f"unknown setting. {hint}")
    actual = "" if isinstance(details["input"], dict) else f", but it is {details['input']!r}"
    message = f"{details['msg'].removeprefix('Value error, ')}{actual}. Correct it."
    return Problem("bad-setting", location, message)


def iter_sections(model: type[Section], prefix: str = "") -> Iterator[tuple[str, type[Section]]]:
    """Yield `model` and each section nested in it, with the dotted prefix of its settings."""
    yield prefix, model
    for name, field in model.model_fields.items():
        for annotation in (field.annotation, *get_args(field.annotation)):
            if isinstance(annotation, type) and issubclass(annotation, Section):
                yield from iter_sections(annotation, f"{prefix}{name}.")


def list_setting_names(model: type[Section]) -> list[str]:
    """Return the dotted name of every setting and section in `model`."""
    return [prefix + name for prefix, section in iter_sections(model) for name in section.model_fields]
