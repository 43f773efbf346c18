"""Draft a paper's methods section from the journals, the builds and the analysis, with one module per paragraph.

Anything that was not recorded is a placeholder. Session settings are read from the journals, since the settings
files may have changed. The design is counted from the builds, since the sessions may cover only part of it.
"""

from collections.abc import Iterable, Sequence

from yomiato.analysis.models.study_models import FitResult
from yomiato.analysis.report.methods.analysis import describe_analysis
from yomiato.analysis.report.methods.apparatus import describe_study_apparatus
from yomiato.analysis.report.methods.materials import describe_materials
from yomiato.analysis.report.methods.models import describe_models
from yomiato.analysis.report.methods.participants import describe_participants
from yomiato.analysis.report.methods.procedure import describe_study_procedure
from yomiato.analysis.report.prose import make_placeholder
from yomiato.analysis.report.text import Message, Text
from yomiato.analysis.results.store import ResultStore
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.study.settings.study import StudySettings


def build_methods_draft(
    store: ResultStore,
    fits: Sequence[FitResult],
    definitions: Sequence[Text],
    settings: StudySettings | None,
    study_sessions: StudySessions | None,
) -> dict[Message, Message]:
    """Return the paragraphs by heading. `definitions` are the sentences that define the reported measures.

    Without `study_sessions`, the materials, apparatus and procedure are placeholders.
    """
    paragraphs: dict[str, Iterable[Text]] = {"participants": describe_participants(store)}
    if study_sessions:
        paragraphs["materials"] = describe_materials(list(study_sessions.builds.values()))
        paragraphs["apparatus"] = describe_study_apparatus(study_sessions)
        paragraphs["procedure"] = describe_study_procedure(study_sessions, store)
    else:
        paragraphs |= {name: [make_placeholder(name)] for name in ["materials", "apparatus", "procedure"]}
    paragraphs["measures"] = definitions
    paragraphs["analysis"] = describe_analysis(store, settings, study_sessions)
    paragraphs["models"] = describe_models(fits)
    return {
        Message(f"draft.{name}"): Message("paragraph", sentences=sentences)
        for name, paragraph in paragraphs.items()
        if (sentences := list(paragraph))
    }
