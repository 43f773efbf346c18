"""The outcome of a check, and the conversion of a check's exception into one."""

import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from yomiato.core.errors import YomiatoError
from yomiato.hardware.protocols import SessionStoppedError

type DiagnosticStatus = Literal["ok", "warning", "error"]


class DiagnosticResult(NamedTuple):
    """The outcome of one check."""

    subject: str
    status: DiagnosticStatus
    message: str
    code: str = ""
    """The kind of a warning or an error."""
    details: Mapping[str, object] | None = None
    """Values for the diagnostics file. They never identify a person or a computer."""

    def __str__(self) -> str:
        return f"{self.status:8}{self.subject:12}{self.message}".replace("\n", "\n" + " " * 20)


def report_failure(subject: str, results: Iterable[DiagnosticResult]) -> Iterator[DiagnosticResult]:
    """Yield `results`, and then an error if the check raises any exception but `SessionStoppedError`."""
    try:
        yield from results
    except SessionStoppedError:
        raise
    except YomiatoError as error:
        yield DiagnosticResult(subject, "error", str(error), error.code)
    except Exception as error:  # A library's crash is what the diagnostics file is for.
        frames = [
            f"{Path(frame.filename).name}:{frame.lineno} {frame.name}"
            for frame in traceback.extract_tb(error.__traceback__)
        ]
        message = (
            f"A session would crash here ({type(error).__name__}: {error}). Send us the diagnostics file."
        )
        yield DiagnosticResult(subject, "error", message, "crash", {"traceback": frames})
