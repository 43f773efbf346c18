"""The Materials paragraph of the methods draft."""

from collections import Counter
from collections.abc import Iterator, Sequence

from yomiato.analysis.report.prose import make_placeholder
from yomiato.analysis.report.text import Message, Text
from yomiato.stimuli.build import Build
from yomiato.stimuli.documents import Document


def describe_materials(builds: Sequence[Build]) -> Iterator[Text]:
    """Yield sentences on the items, conditions and segmentation in `builds`."""
    designs = list(
        dict.fromkeys(
            Message("paragraph", sentences=list(_describe_design(build.documents))) for build in builds
        )
    )
    if len(builds) > 1:
        yield Message("materials.builds", count=len(builds))
        yield make_placeholder("changes")
    for index, design in enumerate(designs):
        key = "materials.another_build" if index else "materials.one_build"
        yield Message(key, design=design) if len(designs) > 1 else design
    yield Message("materials.segmentation")
    yield make_placeholder("text_source")


def _describe_design(documents: Sequence[Document]) -> Iterator[Message]:
    keys_by_experiment: dict[str, list[tuple[str, str]]] = {}
    for document in documents:
        if document.role == "item":
            keys_by_experiment.setdefault(document.experiment, []).append(document.key)
    for experiment, keys in sorted(keys_by_experiment.items()):
        items, conditions = (sorted(set(names) - {""}) for names in zip(*keys, strict=True))
        yield Message(
            "materials.conditions" if len(conditions) > 1 else "materials.items",
            subject=Message("materials.experiment", name=experiment)
            if experiment
            else Message("materials.study"),
            count=len(items),
            condition_count=len(conditions),
            conditions=conditions,
        )
    role_counts = Counter(role for role, _ in {(document.role, document.item) for document in documents})
    if counts := {role: role_counts[role] for role in ("filler", "practice") if role_counts[role]}:
        texts = [Message(f"materials.{role}", count=count) for role, count in counts.items()]
        yield Message("materials.other_texts", count=sum(counts.values()), texts=texts)
    if any("ruby" in document.text.layers for document in documents):
        yield Message("materials.ruby")
    if spaced_count := sum(document.spacing for document in documents):
        yield Message("materials.spacing", count=spaced_count, total=len(documents))
