"""Warnings about a design that can be run but would give weaker results."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from yomiato.core.errors import Problem
from yomiato.experiments.design.counterbalancing import group_by_design
from yomiato.experiments.design.trial_order import list_yes_no_answers
from yomiato.stimuli.build import Build
from yomiato.stimuli.documents import Document
from yomiato.stimuli.items.markup import list_named_regions
from yomiato.stimuli.units import get_area_table, list_layers
from yomiato.study.settings.session import SelfPacedSettings
from yomiato.study.study import Study

MAX_FACTOR_MISMATCH_RATE = 1 / 8


def find_design_warnings(study: Study, build: Build) -> list[Problem]:
    """Return the warnings about the answers, segmentation, factors and regions of `build`."""
    return [
        *_check_answer_balance(build.documents),
        *_check_duplicate_rows(build.documents),
        *_check_duplicate_text_segmentation(build.documents),
        *_check_factor_columns(build.documents),
        *_check_regions_at_line_edges(build),
        *_check_region_window_alignment(build.documents, study.settings.self_paced),
    ]


def _create_warning(code: str, document: Document, column: str, message: str) -> Problem:
    return Problem(code, document.location.narrow(column=column), message, "warning")


def _check_answer_balance(documents: Sequence[Document]) -> Iterator[Problem]:
    """Warn if one answer predominates overall or in a condition, since participants could then guess it."""
    groups: dict[str, list[Document]] = {}
    for document in documents:
        if document.role != "practice":
            groups.setdefault("the study", []).append(document)
        if document.role == "item" and document.condition:
            group_name = f'condition "{document.condition}" {document.experiment}'.strip()
            groups.setdefault(group_name, []).append(document)
    for group_name, group in groups.items():
        answers = [answer for document in group for answer in list_yes_no_answers(document)]
        yes_count = sum(answers)
        if abs(2 * yes_count - len(answers)) > max(2, len(answers) / 5):
            message = f"{yes_count} of the {len(answers)} answers in {group_name} are yes. Make about half of them yes."
            yield _create_warning("unbalanced-answers", group[0], "answer", message)


def _check_duplicate_rows(documents: Sequence[Document]) -> Iterator[Problem]:
    """Warn if two items have the same text and questions in one condition, as a row that was pasted twice has."""
    first_by_content: dict[Hashable, Document] = {}
    for document in documents:
        content = document.condition, document.text.string, document.spacing, document.questions
        first_document = first_by_content.setdefault(content, document)
        if first_document is not document:
            message = (
                f"the text and questions repeat those of row {first_document.location.row}, "
                "so a participant may read them twice. Remove one row, unless it is intended."
            )
            yield _create_warning("repeated-text", document, "text", message)


def _check_duplicate_text_segmentation(documents: Sequence[Document]) -> Iterator[Problem]:
    """Warn if two conditions have the same text but different bunsetsu, since their units are not comparable.

    Conditions have the same text when, for example, spacing is the factor.
    """
    first_by_text: dict[tuple[str, str], Document] = {}
    for document in documents:
        first_document = first_by_text.setdefault((document.item, document.text.string), document)
        if first_document.text.spans("bunsetsu") != document.text.spans("bunsetsu"):
            message = (
                f'condition "{first_document.condition}" has the same text with different bunsetsu. '
                "Mark the same boundaries in both."
            )
            yield _create_warning("twins-differ", document, "text", message)


def _check_factor_columns(documents: Sequence[Document]) -> Iterator[Problem]:
    """Warn about the exceptions in a user-defined column that the condition determines in most rows.

    Such a column is a factor, so a typing error in it would reach the models.
    """
    for (role, _), items in group_by_design(documents).items():
        if role != "item":
            continue
        rows = [document for versions in items for document in versions]
        for column in rows[0].extras:
            counts = Counter((document.condition, document.extras[column]) for document in rows)
            mode_by_condition = dict(pair for pair, _ in reversed(counts.most_common()))
            mismatches = [row for row in rows if row.extras[column] != mode_by_condition[row.condition]]
            is_constant = len(set(mode_by_condition.values())) == 1
            if is_constant or len(mismatches) > MAX_FACTOR_MISMATCH_RATE * len(rows):
                continue
            for document in mismatches:
                message = (
                    f'the value is "{document.extras[column] or ""}", but '
                    f'"{mode_by_condition[document.condition]}" in most rows of condition "{document.condition}". '
                    "Correct it, unless it is intended."
                )
                yield _create_warning("odd-factor", document, column, message)


def _check_regions_at_line_edges(build: Build) -> Iterator[Problem]:
    if "region" not in list_layers(build):
        return
    areas = get_area_table(build, "region")
    by_line = areas.groupby(["screen", "line"])
    is_at_edge = (by_line.cumcount() == 0) | (by_line.cumcount(ascending=False) == 0)
    edge_units = areas.loc[is_at_edge, ["document", "unit"]].drop_duplicates()
    for document_index, unit in edge_units.to_numpy().tolist():
        document = build.documents[document_index]
        label = document.text.layer("region")[unit - 1].label
        if label in list_named_regions(document.text):
            message = f'region "{label}" is at the edge of a line, where reading times are distorted. Reword the text.'
            yield _create_warning("region-at-edge", document, "text", message)


def _check_region_window_alignment(
    documents: Sequence[Document], settings: SelfPacedSettings
) -> Iterator[Problem]:
    if settings.display == "whole":
        return
    for document in documents:
        windows = document.text.layers.get(settings.layer, ())
        boundaries = {offset for window in windows for offset in (window.start, window.end)}
        named_regions = list_named_regions(document.text)
        for region in document.text.layers.get("region", ()):
            if region.label in named_regions and not {region.start, region.end} <= boundaries:
                message = (
                    f'region "{region.label}" starts or ends inside a self-paced window, so it will have no '
                    "self-paced reading time. Mark the sentence's bunsetsu with |, or move the region's boundary."
                )
                yield _create_warning("region-cuts-window", document, "text", message)
