"""Parse Ibex and PCIbex results: unquoted CSV in which comments name the columns of the following lines."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import read_text

# The names of the first seven columns vary between versions, but their order does not.
COMMON_COLUMNS = ["Time", "Hash", "Controller name", "Item number", "Element number", "Type", "Group"]
PENN_COLUMNS = ["PennElementType", "PennElementName", "Parameter", "Value", "EventTime"]
DASHED_COLUMNS = ["Reading time", "Newline?", "Sentence (or sentence MD5)"]
WORD_COLUMNS = ["Word number", "Word"]
QUESTION_TEXT_COLUMN = "Question (NULL if none)"
CORRECT_COLUMN = "Whether or not answer was correct (NULL if N/A)"
ANSWER_TIME_COLUMN = "Time taken to answer"
QUESTION_COLUMNS = [QUESTION_TEXT_COLUMN, "Answer", CORRECT_COLUMN, ANSWER_TIME_COLUMN]
QUESTION_CONTROLLERS = ["Question", "AcceptabilityJudgment", "DashedAcceptabilityJudgment"]
SUBMISSION_COLUMN = "<submission>"
"""The number of "Results on" comments before a line. Each starts one participant's results."""

_UNUSED_COLUMNS = {"Controller name", "Newline?", "Sentence (or sentence MD5)", "Comments"}
_COLUMN_COMMENT = re.compile(r"#\s+(?:Col\. )?(\d+)[.:] (.*?)\.?")
_ESCAPES = {"%2C": ",", "%0A": "\n", "%0D": "\r", "%25": "%"}


def iter_line_groups(path: Path) -> Iterator[pd.DataFrame]:
    """Yield the data lines that have the same columns as one table of text, indexed by line number."""
    text = read_text(path).replace("\n\ufeff", "\n")
    has_escapes, has_dashed_sentences = "%" in text, "Dashed" in text
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    del text
    is_comment = np.asarray(pc.starts_with(lines, "#")) | np.asarray(pc.starts_with(lines, '"#'))
    lengths = np.asarray(pc.binary_length(pc.utf8_rtrim(lines, ", \t")))
    data_rows = np.flatnonzero(~is_comment & (lengths > 0))
    if not len(data_rows):
        return
    comments = pd.Series(pd.array(lines.filter(is_comment), "str"), np.flatnonzero(is_comment))
    layouts, layout_index = _assign_layouts(comments, data_rows)
    submission = np.searchsorted(comments.index[comments.str.match(r'"?#\s+Results on ')], data_rows)
    lines = lines.take(data_rows)
    fields = pc.split_pattern(lines, ",")
    field_counts = np.asarray(pc.list_value_length(fields))
    cells, starts = fields.flatten(), np.asarray(fields.offsets)[:-1]

    def get_cells(index: int, rows: np.ndarray | slice = slice(None)) -> pd.Series:
        positions = starts[rows] + np.minimum(index, field_counts[rows] - 1)
        return pd.Series(pd.array(cells.take(positions), "str"))

    # Lines that agree in all of these have the same columns.
    controller = get_cells(2)
    signatures = {
        "layout": layout_index,
        "field_count": field_counts,
        "padding": np.asarray(pc.binary_length(lines))
        - np.asarray(pc.binary_length(pc.utf8_rtrim(lines, ","))),
        "controller": controller,
    }
    if has_dashed_sentences:
        signatures["is_dashed"] = get_cells(7).str.contains("Dashed", regex=False)
        signatures["has_flag"] = np.asarray(pc.match_substring_regex(lines, r"(?i),(true|false)(,|$)"))
    groups: dict[tuple[str, ...], list[np.ndarray]] = {}
    for rows in pd.DataFrame(signatures).groupby(list(signatures), sort=False).indices.values():
        first_fields, names = fields[rows[0]].as_py(), layouts[layout_index[rows[0]]]
        is_invalid = np.zeros(len(rows), dtype=bool)
        if not _is_matching_layout(names, first_fields):
            names = _infer_layout(first_fields)
            is_invalid |= not names
            if "Newline?" in names:
                is_invalid |= ~get_cells(names.index("Newline?"), rows).str.lower().isin(["true", "false"])
        if is_invalid.any():
            message = (
                "the fields do not match the columns that the comments name. "
                "Use the file as it was downloaded, or remove the line."
            )
            location = Location(path, line=data_rows[rows[is_invalid.argmax()]] + 1)
            raise YomiatoError(message, "invalid-line", location)
        names = [*COMMON_COLUMNS, *names[len(COMMON_COLUMNS) : len(first_fields)]]
        groups.setdefault(tuple(names), []).append(rows)
    for column_names, parts in groups.items():
        rows, columns = np.sort(np.concatenate(parts)), {}
        for index, name in enumerate(column_names):
            # If two columns have the same name, the first is the built-in one.
            key = name if name not in columns else f"user_{name}"
            if key not in _UNUSED_COLUMNS:
                columns[key] = (
                    _decode_escapes(get_cells(index, rows)) if has_escapes else get_cells(index, rows)
                )
        yield pd.DataFrame(columns | {SUBMISSION_COLUMN: submission[rows]}).set_axis(data_rows[rows] + 1)


def _assign_layouts(comments: pd.Series, data_rows: np.ndarray) -> tuple[list[list[str]], np.ndarray]:
    """Return the distinct lists of column names, and each data line's index among them.

    A block of comments names the columns of all following lines, or of each line in a cycle.
    """
    codes, texts = pd.factorize(comments.mask(comments.str.match(r'"?#\s+(Results on|USER AGENT)'), "#"))
    matches = [_COLUMN_COMMENT.fullmatch(text.strip('", \t')) for text in texts]
    is_name = np.array([match is not None for match in matches], dtype=bool)[codes]
    codes = codes[is_name]
    block_starts, first_comments = np.unique(
        np.searchsorted(data_rows, comments.index[is_name]), return_index=True
    )
    layouts: list[list[str]] = [[]]

    @cache
    def add_layouts(block: tuple[int, ...]) -> tuple[int, int]:
        first = len(layouts)
        for match in filter(None, (matches[code] for code in block)):
            if match[1] == "1" or len(layouts) == first:
                layouts.append([])
            layouts[-1].append(match[2])
        return first, len(layouts) - first

    code_list, bounds = codes.tolist(), pairwise([*first_comments.tolist(), len(codes)])
    blocks = np.array([(0, 1), *(add_layouts(tuple(code_list[start:stop])) for start, stop in bounds)])
    position = np.arange(len(data_rows))
    block_index = np.searchsorted(block_starts, position, "right")
    first, count = blocks[block_index].T
    return layouts, first + (position - np.append(0, block_starts)[block_index]) % count


def _decode_escapes(cells: pd.Series) -> pd.Series:
    if (cells.str.contains("%", regex=False)).any():
        for escape, character in _ESCAPES.items():
            cells = cells.str.replace(f"(?i){escape}", character, regex=True)
    return cells


def _is_dashed_sentence(fields: Sequence[str]) -> bool:
    return any(field.lower() in {"true", "false"} for field in fields[10:]) and (
        "Dashed" in fields[2] or "Dashed" in fields[7]
    )


def _is_matching_layout(names: list[str], fields: Sequence[str]) -> bool:
    """Return whether `names` describes `fields`, ignoring the empty fields that a spreadsheet appends."""
    has_same_length = len(COMMON_COLUMNS) <= len(names) <= len(fields) and not any(fields[len(names) :])
    return has_same_length and ("Reading time" in names or not _is_dashed_sentence(fields))


def _infer_layout(fields: Sequence[str]) -> list[str]:
    """Return the default column names for a line with no matching comment, or [] if the line is invalid."""
    field_count = max(position for position, field in enumerate(fields, 1) if field)
    if field_count < len(COMMON_COLUMNS) or fields[0].startswith("["):
        return []
    is_dashed = _is_dashed_sentence(fields)
    penn_names = [*COMMON_COLUMNS, *PENN_COLUMNS]
    if fields[2] == "PennController" and field_count >= len(penn_names):
        last_names = [*DASHED_COLUMNS, "Comments"] if is_dashed else ["Comments"]
        logged_indexes = range(len(penn_names), field_count - len(last_names))
        names = [*penn_names, *(f"column_{index + 1}" for index in logged_indexes), *last_names]
    elif is_dashed:
        names = [*COMMON_COLUMNS, *WORD_COLUMNS, *DASHED_COLUMNS]
    elif fields[2] in QUESTION_CONTROLLERS and field_count == len(COMMON_COLUMNS) + len(QUESTION_COLUMNS):
        names = [*COMMON_COLUMNS, *QUESTION_COLUMNS]
    else:
        return [] if "Dashed" in fields[2] and field_count > len(COMMON_COLUMNS) + 1 else COMMON_COLUMNS
    return names
