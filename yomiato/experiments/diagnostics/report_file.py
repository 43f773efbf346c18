"""Write the diagnostics file, which a lab can send to the developers. It holds no personal data."""

import json
import locale
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from yomiato import __version__
from yomiato.core.files import write_text
from yomiato.experiments.diagnostics.result import DiagnosticResult
from yomiato.study.study import Study

FILE_NAME, FORMAT_VERSION = "diagnostics.json", 1
PACKAGES = [
    *["psychopy", "psychopy-lib", "psychtoolbox", "pyglet", "sr-research-pylink"],
    *["psychopy-eyelink-coregraphics", "numpy", "pillow", "pyqt6"],
]
PRIVATE_SUBJECTS = {"study", "font"}
"""The checks whose messages may quote the study's texts or name its files."""
# A path may hold spaces, so it extends to a closing quote, a colon or the end of the line.
_ABSOLUTE_PATH = re.compile(r"""(?:\b[A-Za-z]:[\\/]|\\\\|(?<![^\s'"(])/(?=\S))[^'":\n]*""")


def write_diagnostics_file(study: Study, results: Iterable[DiagnosticResult]) -> Path:
    """Write the versions, the lab's settings and `results` in the study directory, and return the file's path."""
    package_versions = {}
    for name in PACKAGES:
        with suppress(PackageNotFoundError):
            package_versions[name] = version(name)
    contents = {
        "version": FORMAT_VERSION,
        "yomiato": __version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "encoding": locale.getencoding(),
        "is_path_ascii": str(study.directory.resolve()).isascii(),
        "packages": package_versions,
        "lab": study.lab.model_dump(exclude={"font": {"file", "half_width_file"}}),
        "checks": [result._replace(message=_redact_message(result, study))._asdict() for result in results],
    }
    path = study.directory / FILE_NAME
    write_text(path, json.dumps(contents, ensure_ascii=False, indent=2) + "\n")
    return path


def _redact_message(result: DiagnosticResult, study: Study) -> str:
    if result.subject in PRIVATE_SUBJECTS:
        return ""
    message = _ABSOLUTE_PATH.sub("PATH", result.message)
    return message.replace(str(study.directory), "PATH") if study.directory.parts else message
