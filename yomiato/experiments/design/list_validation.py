"""Check that a design's items, sets and blocks can be counterbalanced, and that every list can be ordered."""

from collections import Counter
from collections.abc import Iterator, Sequence

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.experiments.design.counterbalancing import (
    DesignItems,
    group_by_design,
    group_by_square,
    order_trials,
    select_documents,
)
from yomiato.experiments.design.list_factors import ListFactors
from yomiato.stimuli.documents import Document, DocumentKey
from yomiato.study.settings.study import OrderSettings
from yomiato.study.study import Study

MAX_LISTS = 1000


def check_lists(study: Study, documents: Sequence[Document]) -> Iterator[Problem]:
    """Yield the problems in the conditions and blocks of `documents`, and the first that prevents a trial order."""
    order, location = study.settings.order, Location(study.directory / "study.toml")
    factors = ListFactors(documents, order)
    for (role, _), items in group_by_design(documents).items():
        if role == "item":
            yield from _check_design(items, order)
    for document in documents:
        if factors.blocks and document.role == "item" and not document.block:
            message = f"item {document.item} has no block, but other rows have one. Name its block."
            yield Problem("missing-block", document.location.narrow(column="block"), message)
    if settings_error := _find_settings_error(factors):
        yield Problem("no-order", location, settings_error)
    else:
        yield from _check_orders(documents, factors, location)


def _check_design(items: DesignItems, order: OrderSettings) -> Iterator[Problem]:
    conditions = _list_crossed_conditions(items)
    if not conditions:
        return
    if not order.allow_condition_subsets:
        for versions in items:
            yield from _check_conditions(versions, conditions)
    rotated_items = [versions for versions in items if not (order.conditions_by_set and versions[0].text_set)]
    for square in group_by_square(rotated_items, order):
        condition_count = max(map(len, square)) if order.allow_condition_subsets else len(conditions)
        if len(square) % condition_count == 0:
            continue
        location = square[-1][0].location
        message = f"{len(square)} items do not divide evenly among {condition_count} conditions. Add or remove items."
        if blocks := " and ".join(
            dict.fromkeys(f'"{document.block}"' for document in square[0] if document.block)
        ):
            message = f"block {blocks} cannot be balanced: its {message[:-1]}, or correct the block's name."
            yield Problem("unbalanced-block", location.narrow(column="block"), message)
        else:
            yield Problem("uneven-lists", location, message, "warning")


def _list_crossed_conditions(items: DesignItems) -> list[str]:
    """Return the conditions that every item must have: those at least half as frequent as the most frequent."""
    # If no item has two conditions, the design is between items and no cell can be missing.
    if not any(len({document.condition for document in versions}) > 1 for versions in items):
        return []
    counts = Counter(document.condition for versions in items for document in versions)
    return [condition for condition, count in counts.items() if 2 * count >= max(counts.values())]


def _check_conditions(versions: Sequence[Document], expected_conditions: Sequence[str]) -> Iterator[Problem]:
    actual_conditions = {document.condition for document in versions}
    for condition in expected_conditions:
        if condition not in actual_conditions:
            message = (
                f'item {versions[0].item} has no row for condition "{condition}". '
                "Add the row, remove the item, or set order.allow_condition_subsets."
            )
            yield Problem("missing-cell", versions[0].location.narrow(column="condition"), message)
    for document in versions:
        if document.condition not in expected_conditions:
            message = (
                f'most items have no condition "{document.condition}". Check its spelling against '
                f"{', '.join(expected_conditions)}, or add it to the other items."
            )
            yield Problem("missing-cell", document.location.narrow(column="condition"), message)


def _find_settings_error(factors: ListFactors) -> str | None:
    order, text_sets = factors.order, factors.text_sets
    if factors.list_count > MAX_LISTS:
        return (
            f"the design needs {factors.list_count} lists, over the limit of {MAX_LISTS}. "
            "Use fewer different numbers of conditions, or fewer sets or blocks."
        )
    if order.sets_per_session:
        setting, required_count = "sets_per_session", order.sets_per_session * factors.session_count
    elif order.split_methods and text_sets:
        setting, required_count = "split_methods", factors.session_count
    else:
        setting, required_count = "conditions_by_set", int(order.conditions_by_set)
    if len(text_sets) < required_count:
        return (
            f"order.{setting} needs {required_count} or more sets, but the set column has "
            f"{', '.join(text_sets) or 'none'}. Add sets, or change the setting."
        )
    return None


def _check_orders(
    documents: Sequence[Document], factors: ListFactors, location: Location
) -> Iterator[Problem]:
    order = factors.order
    checked_selections: set[frozenset[DocumentKey]] = set()
    for list_number in range(1, factors.list_count + 1):
        # Without split_methods, every method has the same lists.
        for method in order.methods[: factors.session_count]:
            selected = select_documents(documents, order, list_number, method)
            keys = frozenset(document.key for document in selected)
            if keys in checked_selections:
                continue
            checked_selections.add(keys)
            try:
                # One attempt is stricter than a session, which leaves a margin for other seeds.
                order_trials(selected, order, "check", max_attempts=1)
            except YomiatoError as error:
                problem = Problem.from_error(error, location)
                yield Problem(error.code, problem.location, f"in list {list_number}, {error.message}")
                return
