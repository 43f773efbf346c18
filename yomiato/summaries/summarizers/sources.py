"""Read the documents to summarize from text files, treebanks, discourse trees, tables and studies."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import read_text
from yomiato.core.paths import SHEET_SUFFIXES, expand_paths
from yomiato.stimuli.text import Text
from yomiato.summaries.study_documents import is_study_directory, read_study_documents
from yomiato.summaries.summarizers.sentences import MAX_DOCUMENT_CHARACTERS
from yomiato.summaries.summarizers.trees.discourse import DISCOURSE_SUFFIXES, read_discourse

TABLE_SUFFIXES = {*SHEET_SUFFIXES, ".parquet"}
TREEBANK_SUFFIXES = {".conllu", ".conll", ".cabocha"}


class SourceDocument(NamedTuple):
    """A named text to summarize. Only the items of a study have a `condition`."""

    name: str
    text: Text
    date: str = ""
    condition: str | None = None

    @property
    def id(self) -> str:
        """The name, followed by the condition if there is one."""
        return "_".join(filter(None, [self.name, self.condition]))


def list_source_files(paths: Iterable[Path]) -> list[Path]:
    """Replace each directory in `paths` by its files, unless it is a study."""
    return expand_paths(
        paths,
        lambda directory: (
            [directory] if is_study_directory(directory) else sorted(directory.glob("[!.~]*.*"))
        ),
    )


def read_source_documents(paths: Iterable[Path]) -> list[SourceDocument]:
    """Read all documents. Files that differ only in extension are one document if one is a discourse tree."""
    files = list_source_files(paths)
    stem_order = {path.with_suffix(""): index for index, path in enumerate(files)}
    files.sort(key=lambda path: stem_order[path.with_suffix("")])
    sources: list[SourceDocument] = []
    for _, group in groupby(files, lambda path: path.with_suffix("")):
        sources += _read_file_group(list(group))
    if not sources:
        raise YomiatoError(
            "No documents were found. Give text files, a table of texts, or a study.", "no-documents"
        )
    ids = set()
    for source in sources:
        if source.id in ids:
            raise YomiatoError(f'Two documents are named "{source.name}". Rename one.', "duplicate-document")
        ids.add(source.id)
    return sources


def _read_file_group(paths: list[Path]) -> list[SourceDocument]:
    """Read files with the same stem. A discourse tree takes its text from a treebank file, if there is one."""
    tree_paths = [path for path in paths if path.suffix.lower() in DISCOURSE_SUFFIXES]
    text_paths = [path for path in paths if path not in tree_paths]
    text_paths.sort(key=lambda path: path.suffix.lower() not in TREEBANK_SUFFIXES)
    if not tree_paths:
        return [source for path in text_paths for source in _read_source_file(path)]
    texts = [source.text for source in _read_source_file(text_paths[0])] if text_paths else []
    if len(texts) > 1:
        message = (
            f"the file has {len(texts)} documents, but {tree_paths[0].name} describes one. Split the file."
        )
        raise YomiatoError(message, "multiple-documents", Location(text_paths[0]))
    return [SourceDocument(tree_paths[0].stem, read_discourse(tree_paths[0], *texts))]


def _read_source_file(path: Path) -> list[SourceDocument]:
    if is_study_directory(path):
        return [
            SourceDocument(
                document.item,
                _exclude_title(document.text, document.body_start),
                condition=document.condition,
            )
            for document in read_study_documents(path)
            if document.role == "item"
        ]
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _read_source_table(path)
    if path.suffix.lower() in TREEBANK_SUFFIXES:
        from yomiato.stimuli.annotation import read_annotated

        return [SourceDocument(name, text) for name, text in read_annotated(path).items()]
    return [SourceDocument(path.stem, Text(read_text(path, 4 * MAX_DOCUMENT_CHARACTERS)))]


def _read_source_table(path: Path) -> list[SourceDocument]:
    from yomiato.summaries.sheets import read_id_columns, read_input_table

    table = read_input_table(path, ["document", "text"], ["date"])
    rows = table.rows.assign(**read_id_columns(table, ["document"]))
    rows = rows.reindex(columns=["document", "text", "date"], fill_value="")
    return [SourceDocument(name, Text(text), date) for name, text, date in rows.to_numpy()]


def _exclude_title(text: Text, body_start: int) -> Text:
    """Remove the title from the sentence layer. It stays in the string, so that offsets remain valid."""
    return text.replace_layer(
        "sentence", (span for span in text.layer("sentence") if span.start >= body_start)
    )


def read_references(path: Path) -> dict[str, list[str]]:
    """Read a table with the columns `document` and `text` as reference summaries by document."""
    from yomiato.summaries.sheets import group_texts_by_document, read_text_table

    return group_texts_by_document(read_text_table(path, ["document"]), Location(path))
