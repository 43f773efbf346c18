"""Read the texts of a study as input for annotation and summarization."""

from pathlib import Path
from typing import TYPE_CHECKING

from yomiato.core.errors import raise_errors

if TYPE_CHECKING:
    from yomiato.stimuli.documents import Document


def is_study_directory(path: Path) -> bool:
    """Return whether `path` is a directory that contains `study.toml`."""
    return (path / "study.toml").is_file()


def read_study_documents(study_directory: Path) -> list["Document"]:
    """Return the documents of a study's item sheet. Raise if the sheet has errors."""
    from yomiato.stimuli.items.sheet import read_documents
    from yomiato.study.study import load_study

    documents, problems = read_documents(load_study(study_directory))
    raise_errors(problems)
    return list(documents)
