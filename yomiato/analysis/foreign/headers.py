"""Inspect the start of a file, to recognize its format and its columns."""

import re
from collections.abc import Iterable
from pathlib import Path

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import decode_text, open_input
from yomiato.core.normalization import normalize_keyword

PREFIX_BYTES = 1 << 16
_FIXATION_REPORT_ADVICE = "Export a fixation report, and give an interest-area report with --areas."
_FIXATION_TABLE_ADVICE = (
    "Export one row per fixation, and name its columns with --column: participant, screen, start_ms, "
    "duration_ms, x and y."
)
# For each pattern in the first lines: what the file is, and what to do.
UNUSABLE_FORMATS = {
    r'(?m)^\[(true|false),[^\[\n]*\["Controller name"': (
        "Ibex's raw_results file",
        "Download the file named results, which has the same data.",
    ),
    r"\A.*\bSAMPLE_INDEX\b|\A.*\b(LEFT|RIGHT)_GAZE_X\b": (
        "a Data Viewer sample report",
        _FIXATION_REPORT_ADVICE,
    ),
    r"\A.*\bCURRENT_SAC_": ("a Data Viewer saccade report", _FIXATION_REPORT_ADVICE),
    r"\A.*\bCURRENT_MSG_": ("a Data Viewer message report", _FIXATION_REPORT_ADVICE),
    r"\A.*\bBIN_(INDEX|DURATION)\b": ("a Data Viewer time course report", _FIXATION_REPORT_ADVICE),
    r"\A(?=.*\bIA_ID\b)(?!.*\bCURRENT_FIX_)": (
        "a Data Viewer interest-area report",
        "Give it with --areas beside a fixation report or, if it has IA_DWELL_TIME, to `yomiato analyze-files`.",
    ),
    r"\A(?!.*\b(CURRENT_FIX|IA)_).*\b(RECORDING_SESSION_LABEL|FIXATION_COUNT)\b": (
        "a Data Viewer trial report",
        _FIXATION_REPORT_ADVICE,
    ),
    r"\A.*\b(Eye movement type|GazeEventType)\b": ("a Tobii export of samples", _FIXATION_TABLE_ADVICE),
    r"(?m)^(\S+\s+){0,2}RECTANGLE\s+\d+\s": (
        "an interest-area file",
        "Give it with --areas, beside the recordings.",
    ),
    r"\A(%.*\n)*# \S+ \S+ \S+\n(?!#)": (
        "Linger's items file",
        "Pass the .dat files in Results, or create a study from it with `yomiato new --from-linger`.",
    ),
    r"\A\d+\s+\d+\s+\S*/.*/": ("an EyeDoctor region file", "Give it with --areas, beside the DA1 files."),
    r"\A.*\bopensesame_(version|codename)\b": (
        "an OpenSesame log",
        "Pass the EDF files or, for self-paced reading, name its columns with --column: participant, item, "
        "text and reading_ms.",
    ),
}
UNUSABLE_SUFFIXES = {
    ".evs": ("a Data Viewer session", _FIXATION_REPORT_ADVICE),
    ".idf": ("an SMI recording", _FIXATION_TABLE_ADVICE),
    **dict.fromkeys([".rds", ".rda", ".rdata"], ("an R data file", "Save the table with write.csv.")),
    ".sav": ("an SPSS data file", "Save the table as CSV."),
}


def read_first_lines(path: Path) -> list[str]:
    """Return the non-blank lines in the first `PREFIX_BYTES` of `path`."""
    with open_input(path) as file:
        text = decode_text(file.read(PREFIX_BYTES))
    return [line.strip() for line in re.split("[\r\n]", text) if line.strip()]


def get_header_words(first_lines: list[str]) -> set[str]:
    """Return the lower-case words of the first lines. A title may precede the header."""
    return set(re.findall(r"\w+", " ".join(line[:20_000] for line in first_lines[:5]).lower()))


def find_column(header: Iterable[str], names: Iterable[str]) -> str | None:
    """Return the column of `header` that has the first of `names`. An exact spelling takes precedence."""
    header = list(header)
    spellings = {normalize_keyword(column): column for column in reversed(header)}
    matches = (name if name in header else spellings.get(normalize_keyword(name)) for name in names)
    return next(filter(None, matches), None)


def describe_unusable_file(path: Path, error: YomiatoError) -> YomiatoError:
    """Return an error that says what `path` is, if it is a known file that has no use here, or else `error`."""
    description = UNUSABLE_SUFFIXES.get(path.suffix.lower())
    if not description and error.code in {"missing-column", "invalid-line", "unnamed-column"}:
        text = "\n".join(line[:20_000] for line in read_first_lines(path)[:50])
        description = next((value for key, value in UNUSABLE_FORMATS.items() if re.search(key, text)), None)
    if not description:
        return error
    return YomiatoError("this is {}. {}".format(*description), "unusable-format", Location(path))
