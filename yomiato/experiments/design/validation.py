"""Find all the errors that prevent a study from being presented, and build the study if there are none."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from yomiato.core.errors import Location, Problem, raise_errors
from yomiato.experiments.design.counterbalancing import group_by_design
from yomiato.experiments.design.list_validation import check_lists
from yomiato.stimuli.build import Build, create_build, store_build
from yomiato.stimuli.documents import Document
from yomiato.stimuli.items.markup import list_named_regions
from yomiato.stimuli.items.sheet import read_documents
from yomiato.stimuli.items.validation import check_ids
from yomiato.stimuli.layout.renderer import TextRenderer, find_unsupported_scripts
from yomiato.stimuli.layout.validation import check_layout
from yomiato.stimuli.text import split_graphemes
from yomiato.study.paradigms import PARADIGMS
from yomiato.study.study import Study


def prepare_build(study: Study) -> Build:
    """Store and return the build of the study's current files. Raise `ProblemsError` with all their errors."""
    renderer = TextRenderer(study)
    build, problems = validate_design(study, renderer)
    raise_errors(problems)
    store_build(build, renderer)
    return build


def validate_design(study: Study, renderer: TextRenderer) -> tuple[Build, list[Problem]]:
    """Return an unstored build of the item sheet's readable rows, and the problems in the sheet and the design."""
    documents, problems = read_documents(study)
    problems += [
        *check_ids(documents),
        *_check_regions(documents),
        *_check_glyphs(study, documents, renderer),
        *check_lists(study, documents),
    ]
    readable_documents = {document.name: document for document in documents if document.text.string}
    build = create_build(study, list(readable_documents.values()), renderer)
    return build, [*problems, *check_layout(build)]


def _check_regions(documents: Sequence[Document]) -> Iterator[Problem]:
    for items in group_by_design(documents).values():
        for versions in items:
            yield from _check_region_labels(versions)


def _check_region_labels(versions: Sequence[Document]) -> Iterator[Problem]:
    first_by_label = {
        label: document for document in reversed(versions) for label in list_named_regions(document.text)
    }
    for document in versions:
        label_counts = Counter(list_named_regions(document.text))
        for label, first_document in first_by_label.items():
            if label_counts[label] > 1:
                message = f'{label_counts[label]} regions are named "{label}". Give each a different name.'
            elif not label_counts[label] and document.text.string:
                message = (
                    f'no region "{label}", which row {first_document.location.row} has. '
                    "Mark it here, or correct its name there."
                )
            else:
                continue
            yield Problem("unmatched-region", document.location.narrow(column="text"), message)


def _iter_presented_strings(
    study: Study, documents: Sequence[Document]
) -> Iterator[tuple[Location, str | None, str]]:
    """Yield each user-supplied string that a session draws, after its location and its column, if any."""
    for section in (paradigm.settings_section for paradigm in PARADIGMS.values()):
        location = Location(study.directory / "study.toml", setting=f"{section}.instructions")
        yield location, None, getattr(study.settings, section).instructions or ""
    for document in documents:
        yield document.location, "title", document.text.string[: document.body_start]
        yield document.location, "text", document.text.string[document.body_start :]
        yield (
            document.location,
            "text",
            " ".join(span.reading for span in document.text.layers.get("ruby", ())),
        )
        yield document.location, "distractors", " ".join(document.distractors)
        for column, question in zip(document.question_columns, document.questions, strict=True):
            suffix = column.removeprefix("question")
            yield document.location, column, question.text
            yield document.location, f"choices{suffix}", " ".join(question.choices)
            yield document.location, f"scale_labels{suffix}", " ".join(question.scale_labels)


def _check_glyphs(study: Study, documents: Sequence[Document], renderer: TextRenderer) -> Iterator[Problem]:
    locations_by_script: dict[str, list[Location]] = {}
    for location, column, string in _iter_presented_strings(study, documents):
        if not string:
            continue
        if scripts := find_unsupported_scripts(string):
            for script in scripts:
                locations_by_script.setdefault(script, []).append(location.narrow(column=column))
            continue
        graphemes = sorted(set(split_graphemes(string)) - set(" \t\n"))
        if missing := _format_graphemes(filter(renderer.is_glyph_missing, graphemes)):
            message = (
                f"the font has no glyph for {missing}. Replace it, or set a font that has it in lab.toml."
            )
            yield Problem("missing-glyph", location.narrow(column=column), message)
        if missing := _format_graphemes(filter(renderer.is_variant_missing, graphemes)):
            message = f"the font has no variant glyph for {missing}, so the default glyph is drawn."
            yield Problem("missing-variant", location.narrow(column=column), message, "warning")
    for script, locations in locations_by_script.items():
        message = (
            f"{script} script, here and in {len(locations) - 1} more cells, cannot be drawn on the grid: its letters "
            "join, reorder or run right to left. Present it with another program. yomiato can analyze the results."
        )
        yield Problem("unfit-script", locations[0], message)


def _format_graphemes(graphemes: Iterable[str]) -> str:
    """Format each grapheme with its code points: `é (U+0065 U+0301)`."""
    return ", ".join(
        f"{grapheme} ({' '.join(f'U+{ord(code_point):04X}' for code_point in grapheme)})"
        for grapheme in graphemes
    )
