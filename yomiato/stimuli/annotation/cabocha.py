"""Parse CaboCha's lattice format, plain or with NINJAL's extensions for documents and long units."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yomiato.stimuli.annotation.sentence import (
    AnnotatedSentence,
    NumberedLine,
    complete_sentence_layers,
    compute_tree_depths,
    group_tokens,
    make_syntax_error,
    select_unidic_reading,
)
from yomiato.stimuli.segmentation.completion import Layers
from yomiato.stimuli.text import Span

_CHUNK = re.compile(r"\* +([0-9]{1,9}) +(-1|[0-9]{1,9})([A-Z]*)(?:\s|$)")
_DOCUMENT = re.compile(r"#!\sDOC\s+(\S*)")
_DOCUMENT_NAME = re.compile(r"#!\sDOCID\s+\S+\s+(\S+)|#!\sDOCATTR\s.*?#\snewdoc\sid\s=\s([^<]+)")
_SPACE_AFTER = re.compile(r"#!\sSEGMENT_S\sspace-after:seg\s[0-9]+\s([0-9]{1,9})")

IPADIC_FEATURE_COUNT = 9
"""UniDic has more. IPADIC and JUMAN tokens are not short units, so only the bunsetsu of such files are used."""


class _TokenRow(NamedTuple):
    text: str
    features: list[str]
    long_features: list[str] | None
    """Empty if the token continues a long unit, and None in a file without long units."""
    bunsetsu_start: Span | None
    """The head and the label of the bunsetsu that this token starts, if it starts one."""


def parse_cabocha(lines: Sequence[NumberedLine]) -> Iterator[AnnotatedSentence]:
    """Yield the sentences in `lines`."""
    block: list[NumberedLine] = []
    document = None
    for number, line in lines:
        if document_start := _DOCUMENT.match(line):
            document = document_start[1]
        elif name := _DOCUMENT_NAME.match(line):
            document = name[1] or name[2]
        elif line.strip() == "EOS":
            if any(not _is_comment(text) for _, text in block):
                yield _parse_sentence(block, document)
                document = None
            block = []
        elif line.strip(" \t"):
            block.append((number, line))
    if unterminated_lines := [number for number, line in block if not _is_comment(line)]:
        raise make_syntax_error(
            unterminated_lines[-1], "the last sentence has no EOS. Check that the file is complete."
        )


def _is_comment(line: str) -> bool:
    return line.startswith("#") and not re.match(r"#\S*\t[^\t,]*,", line)


def _parse_sentence(block: Sequence[NumberedLine], document: str | None) -> AnnotatedSentence:
    body = [(number, line) for number, line in block if not _is_comment(line)]
    rows = list(_parse_rows(body))
    space_offsets = {int(space[1]) for _, line in block if (space := _SPACE_AFTER.match(line))}
    string, character_count, tokens = "", 0, []
    for row in rows:
        string += " " if character_count in space_offsets else ""
        tokens.append(_build_token_span(row, len(string)))
        string += row.text
        character_count += len(row.text)

    annotated: Layers = {"bunsetsu": group_tokens(tokens, (row.bunsetsu_start for row in rows))}
    compute_tree_depths(
        [span.head for span in annotated["bunsetsu"]], [number for number, line in body if _CHUNK.match(line)]
    )
    if any(len(row.features) > IPADIC_FEATURE_COUNT for row in rows):
        annotated["suw"] = tokens
    if all(row.long_features is not None for row in rows):
        annotated["luw"] = group_tokens(tokens, map(_get_long_unit_start, rows))
    return AnnotatedSentence(
        body[0][0], string, complete_sentence_layers(string, annotated, body[0][0]), document=document
    )


def _parse_rows(body: Sequence[NumberedLine]) -> Iterator[_TokenRow]:
    chunk_count, bunsetsu_start = 0, None
    for number, line in body:
        cells = line.split("\t")
        if chunk := _CHUNK.match(line):
            if bunsetsu_start or int(chunk[1]) != chunk_count:
                raise make_syntax_error(
                    number,
                    "the bunsetsu before this one is missing or has no words, or EOS is missing. Correct the sentence.",
                )
            chunk_count, bunsetsu_start = chunk_count + 1, Span(0, 0, label=chunk[3], head=int(chunk[2]))
        elif len(cells) < 2 or not cells[0].strip(" ") or not chunk_count:
            raise make_syntax_error(
                number,
                'expected a bunsetsu such as "* 0 1D", then words with a tab before their features. Correct the line.',
            )
        else:
            long_features = None if len(cells) < 4 else _split_features(cells[3]) if cells[2] else []
            yield _TokenRow(cells[0].strip(" "), _split_features(cells[1]), long_features, bunsetsu_start)
            bunsetsu_start = None
    if bunsetsu_start:
        raise make_syntax_error(body[-1][0], "the bunsetsu has no words. Add them, or remove the line.")


def _split_features(cell: str) -> list[str]:
    return ["" if field == "*" else field for field in next(csv.reader([cell[:1000]]), [])]


def _build_token_span(row: _TokenRow, start: int) -> Span:
    lemma_reading, lemma, _, pronunciation, base = (row.features + [""] * 11)[6:11]
    reading = select_unidic_reading(row.text, base, lemma_reading, pronunciation)
    return Span(
        start, start + len(row.text), lemma.partition("-")[0] or lemma, _join_pos(row.features), reading
    )


def _get_long_unit_start(row: _TokenRow) -> Span | None:
    if not row.long_features:
        return None
    return Span(0, 0, "".join(row.long_features[7:8]), _join_pos(row.long_features))


def _join_pos(features: Sequence[str]) -> str:
    return "-".join(filter(None, features[:4]))
