"""Read texts with gold-standard layers and dependencies from CoNLL-U and CaboCha files."""

from collections.abc import Sequence

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike, read_text
from yomiato.stimuli.annotation.cabocha import parse_cabocha
from yomiato.stimuli.annotation.conllu import parse_conllu
from yomiato.stimuli.annotation.sentence import AnnotatedSentence, make_syntax_error
from yomiato.stimuli.segmentation import LAYERS
from yomiato.stimuli.text import Span, Text, shift_span


def read_annotated(path: PathLike) -> dict[str, Text]:
    """Read the documents of a CoNLL-U or CaboCha file.

    A layer that the file lacks is added by automatic segmentation, within the file's boundaries.

    Parameters
    ----------
    path
        The file. Its format is detected from its content.

    Returns
    -------
    dict of str to Text
        Each document by its id, with the layers ``suw``, ``luw``, ``bunsetsu`` and ``sentence``. Dependencies are in
        `Span.head` and `Span.label`. In a file without document markers, each sentence is a document.

    Raises
    ------
    YomiatoError
        If the file is unreadable, empty or malformed. The error gives the line.
    """
    lines = list(enumerate(read_text(path).split("\n"), 1))
    first_line = next(
        (line for _, line in lines if line.strip() not in ("", "EOS") and not line.startswith("#")), None
    )
    if first_line is None:
        message = "the file has no sentences. Use a CoNLL-U or CaboCha file."
        raise YomiatoError(message, "no-sentences", Location(path))
    parse = parse_cabocha if first_line.startswith("* ") else parse_conllu
    try:
        return _group_documents(list(parse(lines)))
    except YomiatoError as error:
        raise YomiatoError(error.message, error.code, error.location.narrow(path=path)) from None


def _group_documents(sentences: Sequence[AnnotatedSentence]) -> dict[str, Text]:
    has_document_marks = any(sentence.document is not None for sentence in sentences)
    documents: dict[str, list[AnnotatedSentence]] = {}
    for sentence in sentences:
        if sentence.document is not None or not has_document_marks or not documents:
            name = sentence.document or sentence.name or str(len(documents) + 1)
            if name in documents:
                first_line = documents[name][0].line
                raise make_syntax_error(
                    sentence.line, f'the id "{name}" is also used at line {first_line}. Change one.'
                )
            documents[name] = []
        documents[name].append(sentence)
    return {
        name: _concatenate_sentences(document_sentences) for name, document_sentences in documents.items()
    }


def _concatenate_sentences(sentences: Sequence[AnnotatedSentence]) -> Text:
    substrings: list[str] = []
    offset = 0
    layers: dict[str, list[Span]] = {name: [] for name in LAYERS}
    for i, sentence in enumerate(sentences):
        separator = "" if i == 0 else "\n" if sentence.starts_paragraph else sentences[i - 1].space_after
        offset += len(separator)
        units = sentence.layers["bunsetsu"]
        for name, spans in {**sentence.layers, "sentence": [Span(units[0].start, units[-1].end)]}.items():
            layers[name] += [shift_span(span, offset, len(layers[name])) for span in spans]
        substrings += separator, sentence.string
        offset += len(sentence.string)
    return Text("".join(substrings), {name: tuple(spans) for name, spans in layers.items()})
