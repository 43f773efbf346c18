"""Errors, warnings and problems. Each has a code, a location, and a message that gives the value and the fix."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import KW_ONLY, asdict, dataclass, replace
from typing import Any, Literal, Self

type Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Location:
    """A position in the user's input. Fields that do not apply are None."""

    path: str | os.PathLike[str] | None = None
    """A file or directory, stored as a string."""
    _: KW_ONLY
    name: str | None = None
    """An input that is not a file, such as the argument `fixations` or the option `--start`."""
    sheet: str | None = None
    participant: str | None = None
    trial: str | None = None
    line: int | None = None
    row: int | str | None = None
    """The row number that a spreadsheet shows, or a DataFrame's index label."""
    column: str | None = None
    setting: str | None = None
    """The dotted name of a setting, such as `cleaning.min_accuracy`."""
    character: int | None = None
    """A position within a string, such as a formula, from 1."""

    def __post_init__(self) -> None:
        # Paths and NumPy scalars become plain values, so that locations compare equal and serialize as JSON.
        for name, value in vars(self).items():
            if isinstance(value, os.PathLike):
                object.__setattr__(self, name, os.fspath(value))
            elif hasattr(value, "item"):
                object.__setattr__(self, name, value.item())

    def narrow(self, **fields: Any) -> Self:
        """Return a copy with `fields` set, such as `row=3`."""
        return replace(self, **fields)

    def __str__(self) -> str:
        return ", ".join(
            _FIELD_FORMATS.get(name, f"{name} {{}}").format(value)
            for name, value in vars(self).items()
            if value is not None
        )


_FIELD_FORMATS = {"path": "{}", "name": "{}", "sheet": 'sheet "{}"', "setting": "{}"}
NO_LOCATION = Location()


def format_message(location: Location, message: str) -> str:
    """Return `message` after its `location`, as the user sees it."""
    return message if location == NO_LOCATION else f"{location}: {message}"


class YomiatoError(ValueError):
    """An error that the user can correct. The command line prints it with no traceback.

    Parameters
    ----------
    message
        What is wrong, and how to correct it.
    code
        A short name for the kind of error, such as ``"missing-column"``.
    location
        The position in the input.
    """

    def __init__(self, message: str, code: str = "error", location: Location = NO_LOCATION) -> None:
        super().__init__(message, code, location)
        self.message, self.code, self.location = message, code, location

    def __str__(self) -> str:
        return format_message(self.location, self.message)


class YomiatoWarning(UserWarning):
    """A condition that the user should know about, in a result that is still correct."""

    code = "warning"
    """The code of the `Problem` or `YomiatoError` that it reports."""


@dataclass(frozen=True)
class Problem:
    """One error or warning, for an operation that reports all of them together."""

    code: str
    location: Location
    message: str
    severity: Severity = "error"

    def __str__(self) -> str:
        return format_message(self.location, self.message)

    @classmethod
    def from_error(cls, error: YomiatoError, location: Location = NO_LOCATION) -> Self:
        """Convert `error`. `location` is used if the error has none."""
        return cls(error.code, location if error.location == NO_LOCATION else error.location, error.message)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON-serializable values."""
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Invert `to_dict`."""
        return cls(fields["code"], Location(**fields["location"]), fields["message"], fields["severity"])


class ProblemsError(YomiatoError):
    """Several errors that were found together."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)), "multiple-errors")
        self.args = (self.problems,)


def get_problems(error: YomiatoError, location: Location = NO_LOCATION) -> tuple[Problem, ...]:
    """Return the one or more problems in `error`. `location` is used if the error has none."""
    return error.problems if isinstance(error, ProblemsError) else (Problem.from_error(error, location),)


def raise_errors(problems: Iterable[Problem]) -> None:
    """Raise `ProblemsError` with those of `problems` that are errors, if there are any."""
    if errors := [problem for problem in problems if problem.severity == "error"]:
        raise ProblemsError(errors)


def emit_warning(message: str | Problem | YomiatoError, location: Location = NO_LOCATION) -> None:
    """Issue a `YomiatoWarning`."""
    warning = YomiatoWarning(format_message(location, str(message)))
    if not isinstance(message, str):
        warning.code = message.code
    warnings.warn(warning, stacklevel=3)
