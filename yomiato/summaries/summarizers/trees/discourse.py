"""Read discourse dependency trees from .rsd files, and convert the RST trees of .rs3 and .rs4 files."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike, read_text
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.stimuli.text import Span, Text
from yomiato.summaries.error_context import add_error_location
from yomiato.summaries.summarizers.sentences import SENTENCE_END_PATTERN, validate_texts
from yomiato.summaries.summarizers.trees.knapsack import sort_topologically

DISCOURSE_SUFFIXES = (".rsd", ".rs3", ".rs4")
MAX_FILE_BYTES = 50_000_000


class DiscourseUnit(NamedTuple):
    """An elementary discourse unit (EDU), with the IDs that its file uses."""

    id: str
    string: str
    parent_id: str | None
    relation: str
    sentence_id: str = ""


def read_discourse(path: PathLike, text: str | Text | None = None) -> Text:
    """Read a discourse tree as a text with the layer "edu".

    Parameters
    ----------
    path : str or path-like
        An `.rsd`, `.rs3` or `.rs4` file.
    text : str or Text, optional
        The same words as originally written or parsed, to use instead of the file's text, which has spaces around
        punctuation and no syntax.

    Returns
    -------
    Text
        The text. In the layer "edu", `Span.head` is the index of the parent and `Span.label` is the relation.

    Raises
    ------
    YomiatoError
        If the file is malformed, the tree has a cycle or a missing parent, or `text` has different words.
    """
    content = read_text(path, MAX_FILE_BYTES)
    with add_error_location(Location(path)):
        edus = _parse_rsd(content) if Path(path).suffix.lower() == ".rsd" else _parse_rst(content)
        parents = _resolve_parents(edus)
        text = _join_edus(edus) if text is None else validate_texts(text)[0]
        ranges = _locate_edus(edus, text.string)
    spans = (
        Span(start, end, label=edu.relation, head=parent)
        for (start, end), edu, parent in zip(ranges, edus, parents, strict=True)
    )
    return text.replace_layer("edu", spans)


def _parse_rsd(content: str) -> list[DiscourseUnit]:
    edus = []
    for line_number, line in enumerate(content.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        cells = [cell.strip() for cell in line.split("\t")]
        if len(cells) < 8:
            raise YomiatoError(
                f"expected at least 8 tab-separated columns, got {len(cells)}. "
                "The ID is column 1, the text column 2, the parent column 7 and the relation column 8.",
                "malformed-discourse-file",
                Location(line=line_number),
            )
        sentence_match = re.search(r"\bsid=(\d+)", cells[5])
        parent_id = None if cells[6] == "0" else cells[6]
        edus.append(
            DiscourseUnit(
                cells[0], cells[1], parent_id, cells[7], sentence_match[1] if sentence_match else ""
            )
        )
    return edus


def _parse_rst(content: str) -> list[DiscourseUnit]:
    """Convert RST XML. A satellite depends on the head of its nucleus, and later nuclei depend on the first."""
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, DefusedXmlException) as error:
        message = f"The file is not valid RST XML ({error}). Save it again as .rs3 or .rs4."
        raise YomiatoError(message, "malformed-discourse-file") from None
    segments = list(root.iter("segment"))
    nodes = {node.get("id"): node for node in [*segments, *root.iter("group")]}
    multinuclear_relations = {rel.get("name") for rel in root.iter("rel") if rel.get("type") == "multinuc"}
    heads = {segment.get("id"): segment.get("id") for segment in segments}
    # For each segment, the highest node that it heads.
    top_nodes = []
    for segment in segments:
        node = segment
        while (parent_id := node.get("parent")) in nodes and parent_id not in heads:
            relation = node.get("relname")
            is_multinuclear = (
                nodes[parent_id].get("type") == "multinuc" and relation in multinuclear_relations
            )
            if relation != "span" and not is_multinuclear:
                break
            heads[parent_id], node = segment.get("id"), nodes[parent_id]
        top_nodes.append(node)
    edus = []
    for segment, node in zip(segments, top_nodes, strict=True):
        parent_id = node.get("parent") or None
        string, relation = "".join(segment.itertext()), node.get("relname", "")
        edus.append(DiscourseUnit(segment.get("id"), string, heads.get(parent_id, parent_id), relation))
    return edus


def _resolve_parents(edus: Sequence[DiscourseUnit]) -> list[int]:
    """Return the index of each EDU's parent, after validating the tree."""
    if not edus:
        raise YomiatoError(
            "The document is empty. Give a file with at least one discourse unit.", "empty-document"
        )
    index_by_id = {edu.id: index for index, edu in enumerate(edus)}
    for index, edu in enumerate(edus):
        if index_by_id[edu.id] != index:
            raise YomiatoError(f"The unit ID {edu.id} is used twice. Renumber the units.", "duplicate-unit")
        if not edu.string.strip():
            raise YomiatoError(f"Unit {edu.id} has no text. Add its text, or remove it.", "empty-unit")
    # An unknown parent gets an out-of-range index, which `sort_topologically` rejects.
    parents = [-1 if edu.parent_id is None else index_by_id.get(edu.parent_id, len(edus)) for edu in edus]
    sort_topologically(parents)
    return parents


def _join_edus(edus: Sequence[DiscourseUnit]) -> Text:
    """Join the EDUs into a text. Sentences follow the file's sentence IDs or, without those, final punctuation."""
    strings = [" ".join(edu.string.split()) for edu in edus]
    ends_sentence = (
        edu.sentence_id != following.sentence_id
        if edu.sentence_id
        else bool(SENTENCE_END_PATTERN.match(edu.string.strip()))
        for edu, following in pairwise(edus)
    )
    groups = groupby(
        zip(accumulate(ends_sentence, initial=0), strings, strict=True), key=lambda pair: pair[0]
    )
    separator = "" if is_japanese(" ".join(strings)) else " "
    sentences = [separator.join(string for _, string in group) for _, group in groups]
    starts = accumulate((len(sentence + separator) for sentence in sentences), initial=0)
    spans = (Span(start, start + len(sentence)) for start, sentence in zip(starts, sentences, strict=False))
    return Text(separator.join(sentences), {"sentence": tuple(spans)})


def _locate_edus(edus: Sequence[DiscourseUnit], string: str) -> list[tuple[int, int]]:
    """Return each EDU's start and end in `string`, matching without white space."""
    offsets = [offset for offset, character in enumerate(string) if not character.isspace()]
    compact_string, ranges, position = "".join(string.split()), [], 0
    for edu in edus:
        compact_edu = "".join(edu.string.split())
        if not compact_string.startswith(compact_edu, position):
            message = f'Unit {edu.id}, "{edu.string[:30]}", is not next in the text. Give the text with the same words.'
            raise YomiatoError(message, "text-mismatch")
        ranges.append((offsets[position], offsets[position + len(compact_edu) - 1] + 1))
        position += len(compact_edu)
    if position < len(compact_string):
        message = (
            f'The units end before "{string[offsets[position] :][:30]}". Check that the file is complete.'
        )
        raise YomiatoError(message, "text-mismatch")
    return ranges
