"""Record the inputs, settings and software behind a results directory, with no local path and no date."""

import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any

import pyarrow.parquet

from yomiato import __version__
from yomiato.analysis.results.store import ResultStore
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.core.hashing import compute_file_hash
from yomiato.stimuli.covariates.surprisal import describe_language_model, get_surprisal_options
from yomiato.study.settings.models import ModelSettings
from yomiato.study.settings.study import StudySettings

FORMAT_VERSION = 1
LIBRARIES = ["numpy", "pandas", "scipy", "pyarrow", "formulaic", "statsmodels", "numba"]
INPUT_PATTERNS = ["study.toml", "lab.toml", "items.*", "covariates/[!.~]*", "edits/[!.~]*", "data/**/*.jsonl"]


def format_provenance(
    store: ResultStore,
    models: Sequence[ModelSettings],
    settings: StudySettings | None,
    study_sessions: StudySessions | None,
    sources: Sequence[Path],
) -> str:
    """Return the contents of provenance.json. `sources` are the input files of data that is not from a study."""
    fields: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "software": {
            "yomiato": __version__,
            "python": platform.python_version(),
            "system": platform.system(),
            **{name: version(name) for name in LIBRARIES},
        },
    }
    if study_sessions:
        fields["simulated"] = any(session.plan.simulated for session in study_sessions.sessions)
    if settings:
        fields["settings"] = settings.model_dump(include={"seed", "analysis", "cleaning"})
        if frequency := settings.analysis.frequency:
            fields["settings"]["analysis"]["frequency"] = PureWindowsPath(frequency).name
        if settings.analysis.surprisal:
            directory = study_sessions.study.directory if study_sessions else None
            model = describe_language_model(get_surprisal_options(settings.analysis, directory))
            fields["settings"]["analysis"]["surprisal"] = model
    if study_sessions:
        fields |= _describe_study_inputs(study_sessions)
    if sources:
        fields["sources"] = [{"file": path.name, "sha256": compute_file_hash(path)} for path in sources]
    fields["models"] = [model.model_dump() for model in models]
    fields["tables"] = {name: _describe_table(store.get_path(name)) for name in store.schemas}
    return json.dumps(fields, ensure_ascii=False, indent=1) + "\n"


def _describe_study_inputs(study_sessions: StudySessions) -> dict[str, Any]:
    root = study_sessions.study.directory
    paths = [path for pattern in INPUT_PATTERNS for path in sorted(root.glob(pattern)) if path.is_file()]
    return {
        "builds": list(study_sessions.builds),
        "inputs_sha256": {path.relative_to(root).as_posix(): compute_file_hash(path) for path in paths},
        "recordings_sha256_when_fetched": {
            (session.directory / entry["file"]).relative_to(root).as_posix(): entry["sha256"]
            for session in study_sessions.sessions
            for entry in session.get_entries("recording_fetched")
        },
    }


def _describe_table(parquet_path: Path) -> dict[str, Any]:
    row_count = pyarrow.parquet.read_metadata(parquet_path).num_rows
    return {"rows": row_count, "parquet_sha256": compute_file_hash(parquet_path)}
