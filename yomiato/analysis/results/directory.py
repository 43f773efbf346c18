"""Replace the results in a directory with those of a new analysis."""

from collections.abc import Callable
from pathlib import Path

from yomiato.analysis.results.store import Results
from yomiato.core.output_directory import MANIFEST_NAME, replace_outputs

_VERSION_1_TABLES = """
participants writings screens quality questions cleaning models readability self-paced self-paced-region
eye eye-fixations eye-cells eye-bunsetsu eye-suw eye-luw eye-region eye-sentence
"""
# models.R is absent: users edit it, and its modification time does not survive every copy of a study.
_VERSION_1_FILES = [
    *[f"{table}{suffix}" for table in _VERSION_1_TABLES.split() for suffix in (".csv", ".parquet")],
    *["scanpath.png", "codebook.csv", "provenance.json", "report.html"],
]


def replace_results(directory: Path, write_results: Callable[[Path], Results]) -> Results:
    """Call `write_results` with an empty directory, then let its files replace the results in `directory`.

    The user's files stay. An edited result is kept under another name, with a warning.
    """
    with replace_outputs(directory, list_unlisted_results(directory)) as staged:
        results = write_results(staged.directory)
    files = [directory / path.relative_to(staged.directory) for path in results.files]
    return Results(files, [*results.problems, *staged.problems])


def list_unlisted_results(directory: Path) -> list[str]:
    """Return the unedited results that release 0.1.0, which kept no manifest, wrote to `directory`.

    It wrote report.html last, so a file that is newer has been edited.
    """
    if (directory / MANIFEST_NAME).exists() or not (directory / "provenance.json").is_file():
        return []
    times = {
        name: path.stat().st_mtime_ns for name in _VERSION_1_FILES if (path := directory / name).is_file()
    }
    return [name for name, time in times.items() if time <= times.get("report.html", -1)]
