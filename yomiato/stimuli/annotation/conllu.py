"""Parse CoNLL-U, including the long units and bunsetsu in the MISC column of UD Japanese."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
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
from yomiato.stimuli.segmentation.completion import Layers, find_part_slices
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.stimuli.text import Span

_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_HEAD = re.compile(r"[0-9]{1,9}|_")
_CONJUGATION = re.compile(r"-(?:[五四]段|[上下][一二]段|.行変格|助動詞(?!語幹)|形容詞(?!的)|文語|無変化).*")
_SHORT_UNIT_TAG = re.compile("可能|^接[頭尾]辞")


class _WordRow(NamedTuple):
    line: int
    id: int
    last_id: int
    """Greater than `id` for a multiword token such as "don't", whose words are in the following rows."""
    form: str
    lemma: str
    upos: str
    xpos: str
    head: int | None
    relation: str
    misc: dict[str, str]


class _SentenceBlock(NamedTuple):
    comments: dict[str, str]
    rows: list[_WordRow]


def parse_conllu(lines: Sequence[NumberedLine]) -> Iterator[AnnotatedSentence]:
    """Return an iterator over the sentences in `lines`."""
    blocks = list(_iter_blocks(lines))
    token_layer = "luw" if _are_long_units([row for block in blocks for row in block.rows]) else "suw"
    return (_parse_sentence(block, token_layer) for block in blocks)


def _iter_blocks(lines: Sequence[NumberedLine]) -> Iterator[_SentenceBlock]:
    comments: dict[str, str] = {}
    rows: list[_WordRow] = []
    for number, line in [*lines, (0, "")]:
        if rows and (not line.strip() or line.startswith("#")):
            yield _SentenceBlock(comments, rows)
            comments, rows = {}, []
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            comments[" ".join(key.split()).removesuffix(" id")] = value.strip(" \t")
        elif line.strip() and (row := _parse_row(number, line)):
            rows.append(row)


def _parse_row(number: int, line: str) -> _WordRow | None:
    """Parse one word line. Return None for an empty node, which has no text."""
    cells = line.rstrip(" \t").split("\t")
    if len(cells) != 10:
        raise make_syntax_error(
            number,
            f"CoNLL-U has 10 columns separated by tabs, but this line has {len(cells)}. Correct the line.",
        )
    form, head = cells[1], cells[6]
    if not (ids := _ID.fullmatch(cells[0])) or not _HEAD.fullmatch(head):
        raise make_syntax_error(
            number, f'ID and HEAD must be numbers, and are "{cells[0]}" and "{head}". Correct them.'
        )
    if not form.strip(" "):
        raise make_syntax_error(number, "FORM is empty. Fill it in, or remove the line.")
    if ids[2] == ".":
        return None
    lemma, upos, xpos, _, _, relation = ("" if cell == "_" else cell for cell in cells[2:8])
    misc = dict(item.partition("=")[::2] for item in cells[9].split("|"))
    head_index = None if head == "_" else int(head) - 1
    return _WordRow(
        number,
        int(ids[1]),
        int(ids[3] or ids[1]),
        form.strip(" "),
        lemma,
        upos,
        xpos,
        head_index,
        relation,
        misc,
    )


def _are_long_units(rows: Sequence[_WordRow]) -> bool:
    """Return whether the tokens are long units.

    A fifth of all short units have a tag such as サ変可能, which a long unit has only by annotation error.
    """
    labels = {label for row in rows for label in row.misc}
    short_unit_tag_count = sum(bool(_SHORT_UNIT_TAG.search(row.xpos)) for row in rows)
    is_tagged = all(row.xpos for row in rows)
    return (
        "BunsetuBILabel" in labels
        and "LUWBILabel" not in labels
        and is_tagged
        and short_unit_tag_count < len(rows) / 100
    )


def _parse_sentence(block: _SentenceBlock, token_layer: str) -> AnnotatedSentence:
    comments, rows = block
    words = [row for row in rows if row.id == row.last_id]
    for expected, row in enumerate(words, 1):
        if row.id != expected:
            raise make_syntax_error(
                row.line,
                f"expected ID {expected}, but it is {row.id}. "
                "Number the words in order, with an empty line after each sentence.",
            )
    string, word_offsets = _locate_words(rows, comments.get("text"))
    is_japanese_text = is_japanese(string)
    tokens = [
        _build_token_span(row, *offsets, is_japanese_text)
        for row, offsets in zip(words, word_offsets, strict=True)
    ]

    # The words of a contraction, such as French "du" for "de le", have the same offsets and form one unit.
    annotated: Layers = {token_layer: [next(group) for _, group in groupby(tokens, lambda token: token[:2])]}
    if "LUWBILabel" in words[0].misc:
        annotated["luw"] = group_tokens(tokens, map(_get_long_unit_start, words))
    if "BunsetuBILabel" in words[0].misc:
        annotated["bunsetsu"] = group_tokens(
            tokens, (Span(0, 0) if row.misc.get("BunsetuBILabel") == "B" else None for row in words)
        )
    layers = complete_sentence_layers(string, annotated, rows[0].line)

    depths = compute_tree_depths([row.head for row in words], [row.line for row in words])
    ranks = [(row.upos == "PUNCT", depth) for row, depth in zip(words, depths, strict=True)]
    for name in layers.keys() - ({"suw"} if token_layer == "luw" else set()):
        layers[name] = _assign_heads(layers[name], tokens, ranks)
    return AnnotatedSentence(
        rows[0].line,
        string,
        layers,
        name=comments.get("sent_id", ""),
        document=comments.get("newdoc"),
        starts_paragraph="newpar" in comments,
        space_after="" if is_japanese_text else _get_space_after(rows[-1]),
    )


def _locate_words(rows: Sequence[_WordRow], text: str | None) -> tuple[str, list[tuple[int, int]]]:
    """Return the sentence's text, and the offsets of each word in it."""
    tokens: list[tuple[_WordRow, list[str]]] = []
    for row in rows:
        if not tokens or row.id > tokens[-1][0].last_id:
            tokens.append((row, []))
        if row.id == row.last_id:
            tokens[-1][1].append(row.form)
    text = text or "".join(row.form + _get_space_after(row) for row, _ in tokens).rstrip(" ")
    if tokens[0][0].form == "\u3000" and not text.startswith("\u3000"):
        text = "\u3000" + text
    word_offsets: list[tuple[int, int]] = []
    end = 0
    for row, forms in tokens:
        start = text.find(row.form, end)
        if start < 0 or text[end:start].strip():
            raise make_syntax_error(
                row.line, f'"{row.form}" is not what comes next in "# text". Make the two agree.'
            )
        if len(forms) != row.last_id - row.id + 1:
            raise make_syntax_error(
                row.line, f"the words {row.id} to {row.last_id} do not follow. Correct the range."
            )
        end = start + len(row.form)
        if "".join(forms) == row.form:
            word_offsets += pairwise(accumulate(map(len, forms), initial=start))
        else:
            word_offsets += [(start, end)] * len(forms)
    if remainder := text[end:].strip():
        raise make_syntax_error(
            rows[-1].line,
            f'the words end before "{remainder[:20]}" in "# text". Check that the file is complete.',
        )
    return text, word_offsets


def _get_space_after(row: _WordRow) -> str:
    return "" if row.misc.get("SpaceAfter") == "No" else " "


def _build_token_span(row: _WordRow, start: int, end: int, is_japanese_text: bool) -> Span:
    pos = _CONJUGATION.sub("", row.xpos) or row.upos if is_japanese_text else row.upos or row.xpos
    info = _parse_unidic_info(row)
    reading = select_unidic_reading(row.form, info[3], info[0], info[4]) if info else ""
    return Span(start, end, row.lemma, pos, reading, row.relation, row.head)


def _get_long_unit_start(row: _WordRow) -> Span | None:
    if row.misc.get("LUWBILabel") != "B":
        return None
    info = _parse_unidic_info(row)
    return Span(0, 0, info[9] if info else "", _CONJUGATION.sub("", row.misc.get("LUWPOS", "")))


def _parse_unidic_info(row: _WordRow) -> list[str]:
    info = next(csv.reader([row.misc.get("UnidicInfo", "")[:1000]]), [])
    return info if len(info) == 10 else []


def _assign_heads(
    spans: Sequence[Span], tokens: Sequence[Span], ranks: Sequence[tuple[bool, int]]
) -> list[Span]:
    """Give each span the head and relation of its word that is closest to the root, ignoring punctuation."""
    token_indices = [range(len(tokens))[parts] for parts in find_part_slices(spans, tokens)]
    unit_by_token = [unit for unit, words in enumerate(token_indices) for _ in words]
    units = []
    for unit, (span, words) in enumerate(zip(spans, token_indices, strict=True)):
        highest_token = tokens[min(words, key=ranks.__getitem__)]
        head = (
            highest_token.head
            if highest_token.head is None or highest_token.head < 0
            else unit_by_token[highest_token.head]
        )
        units.append(
            span._replace(
                lemma=span.lemma or highest_token.lemma,
                pos=span.pos or highest_token.pos,
                label=highest_token.label,
                head=None if head == unit else head,
            )
        )
    return units
