"""Score texts through a cache, so that a later run needs neither the network nor torch."""

import hashlib
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from yomiato.core.errors import Location, YomiatoError
from yomiato.stimuli.surprisal.prefixes import TextScores

CACHE_NAME = "surprisal-1.sqlite"
"""Raise the number when the definition of a score changes."""
SAMPLED_BYTES = 1 << 20
_SCHEMA = """
CREATE TABLE IF NOT EXISTS models (name TEXT PRIMARY KEY, revision TEXT);
CREATE TABLE IF NOT EXISTS scores (key TEXT PRIMARY KEY, scores BLOB);
"""


def load_scores(
    texts: Iterable[str],
    model: str,
    context_tokens: int,
    cache_directory: Path,
    base_directory: Path = Path(),
) -> tuple[dict[str, TextScores], str]:
    """Return the scores of `texts` and the model's revision.

    `model` is a directory relative to `base_directory`, or a hub name with an optional `@revision`. A hub model
    stays at the revision that this cache first saw, so that texts added later are comparable.
    """
    path = cache_directory / CACHE_NAME
    cache_directory.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.executescript(_SCHEMA)
            return _load_or_compute_scores(
                database, list(dict.fromkeys(texts)), model, context_tokens, base_directory
            )
    except sqlite3.Error as error:
        message = f"the cache cannot be used ({error}). Delete it, and check the disk space."
        raise YomiatoError(message, "unusable-cache", Location(path)) from error


def _load_or_compute_scores(
    database: sqlite3.Connection, texts: list[str], model: str, context_tokens: int, base_directory: Path
) -> tuple[dict[str, TextScores], str]:
    directory = base_directory / Path(model).expanduser()
    stored = database.execute("SELECT revision FROM models WHERE name = ?", [model]).fetchone()
    if directory.is_dir():
        revision = _hash_directory(directory)
    elif stored:
        [revision] = stored
    else:
        revision = _resolve_revision(model)
    keys = {
        text: hashlib.sha256(repr((revision, context_tokens, text)).encode()).hexdigest() for text in texts
    }
    scores = {
        text: TextScores(*np.frombuffer(row[0]).reshape(len(TextScores._fields), -1))
        for text, key in keys.items()
        if (row := database.execute("SELECT scores FROM scores WHERE key = ?", [key]).fetchone())
    }
    if new_texts := [text for text in texts if text not in scores]:
        _require_extra()
        from yomiato.stimuli.surprisal.language_model import LanguageModel

        source = (str(directory), None) if directory.is_dir() else (model.partition("@")[0], revision)
        scores |= zip(new_texts, LanguageModel(*source).score_texts(new_texts, context_tokens), strict=True)
        with database:
            database.execute("REPLACE INTO models VALUES (?, ?)", [model, revision])
            rows = [(keys[text], np.array(scores[text]).tobytes()) for text in new_texts]
            database.executemany("REPLACE INTO scores VALUES (?, ?)", rows)
    return scores, revision


def _require_extra() -> None:
    if not (find_spec("transformers") and find_spec("torch")):
        message = "Surprisal needs transformers and torch. Run `python start.py install surprisal`."
        raise YomiatoError(message, "missing-extra")


def _resolve_revision(model: str) -> str:
    """Return the commit of a hub model. Offline, it is that of the copy which has been downloaded."""
    _require_extra()
    from huggingface_hub import hf_hub_download

    name, _, revision = model.partition("@")
    try:
        return Path(hf_hub_download(name, "config.json", revision=revision or None)).parent.name
    except Exception as error:  # The hub's client raises unrelated types for a bad name and for the network.
        message = (
            f"no such directory, and no such model on the Hugging Face hub ({type(error).__name__}). "
            "Check the name and the internet connection."
        )
        raise YomiatoError(message, "unloadable-model", Location(name=model)) from error


def _hash_directory(directory: Path) -> str:
    """Hash each file's name, size, and 16 evenly spaced samples, since the weights can be many gigabytes."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, directory.glob("[!.]*"))):
        size = path.stat().st_size
        digest.update(f"{path.name} {size}".encode())
        with path.open("rb") as file:
            for offset in range(0, size, max(size // 16, SAMPLED_BYTES)):
                file.seek(offset)
                digest.update(file.read(SAMPLED_BYTES))
    return digest.hexdigest()[:40]
