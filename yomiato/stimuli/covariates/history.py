"""Find the earlier versions of the item sheet for which a covariate table may have been made."""

from contextlib import suppress
from pathlib import Path

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.build import load_build
from yomiato.stimuli.documents import Document
from yomiato.study.session_record import read_plans
from yomiato.study.study import Study


def read_earlier_documents(study: Study, table_path: Path) -> list[Document]:
    """Return the documents of each presented build, and of the last build stored before the table was saved."""
    fingerprints = {plan.build for plan in read_plans(study)}
    table_time = table_path.stat().st_mtime_ns
    build_times = [(path.stat().st_mtime_ns, path) for path in study.builds_directory.glob("b*/build.json")]
    if older_builds := [(time, path) for time, path in build_times if time <= table_time]:
        fingerprints.add(max(older_builds)[1].parent.name)
    documents: list[Document] = []
    for fingerprint in sorted(fingerprints):
        with suppress(YomiatoError):  # The analysis reports a damaged build if it needs it.
            documents += load_build(study, fingerprint).documents
    return documents
