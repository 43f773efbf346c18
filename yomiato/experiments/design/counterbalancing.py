"""Select the documents of each list, and order a session's trials."""

import itertools
import random
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from yomiato.core.errors import YomiatoError
from yomiato.experiments.design.list_factors import ListFactors, list_blocks
from yomiato.experiments.design.trial_order import list_yes_no_answers, shuffle_block
from yomiato.stimuli.documents import Document, Role
from yomiato.study.paradigms import MethodName
from yomiato.study.settings.study import OrderSettings

MAX_ATTEMPTS = 3

type DesignItems = list[list[Document]]
"""For each item, its versions in the order of the design's conditions."""


def group_by_design(documents: Iterable[Document]) -> dict[tuple[Role, str], DesignItems]:
    """Return the items of each role and experiment, in the order of `documents`."""
    designs: dict[tuple[Role, str], dict[str, list[Document]]] = {}
    condition_ranks: dict[tuple[str, str], int] = {}
    for document in documents:
        items = designs.setdefault((document.role, document.experiment), {})
        items.setdefault(document.item, []).append(document)
        condition_ranks.setdefault(_get_condition_key(document), len(condition_ranks))
    return {
        design: [
            sorted(versions, key=lambda document: condition_ranks[_get_condition_key(document)])
            for versions in items.values()
        ]
        for design, items in designs.items()
    }


def _get_condition_key(document: Document) -> tuple[str, str]:
    return document.experiment, document.condition


def group_by_square(items: DesignItems, order: OrderSettings) -> list[DesignItems]:
    """Divide the `items` of one design into Latin squares, whose items have the same blocks and conditions."""
    squares: dict[Hashable, DesignItems] = {}
    for versions in items:
        blocks = tuple(dict.fromkeys(document.block for document in versions))
        conditions = tuple(document.condition for document in versions)
        is_subset = order.allow_condition_subsets and len(versions) > 1
        squares.setdefault((blocks, is_subset and conditions), []).append(versions)
    return list(squares.values())


def count_lists(documents: Iterable[Document], order: OrderSettings) -> int:
    """Return the number of lists that a complete counterbalancing needs."""
    return ListFactors(list(documents), order).list_count


def get_original_item_order(builds: Iterable[Sequence[Document]]) -> list[Document]:
    """Return every item of `builds`, which go from oldest to newest, in order of first appearance.

    Lists are selected from this order, so that sorting the sheet, or adding or removing an item, does not change
    the list assignment of any other item.
    """
    versions_by_item: dict[str, list[Document]] = {}
    for documents in builds:
        for versions in itertools.chain(*group_by_design(documents).values()):
            earlier_versions = versions_by_item.get(versions[0].item, versions)
            by_condition = {document.condition: document for document in versions}
            if {earlier.condition for earlier in earlier_versions} == set(by_condition):
                versions = [
                    replace(by_condition[earlier.condition], questions=earlier.questions)
                    for earlier in earlier_versions
                ]
            versions_by_item[versions[0].item] = versions
        text_sets = {document.text_set for document in documents}
        blocks = {document.block for document in documents}

    def clear_obsolete_labels(document: Document) -> Document:
        # A set or block that only removed items have must not take part in the rotation.
        if document.text_set not in text_sets:
            document = replace(document, text_set="")
        return document if document.block in blocks else replace(document, block="")

    return list(map(clear_obsolete_labels, itertools.chain(*versions_by_item.values())))


def select_documents(
    documents: Sequence[Document], order: OrderSettings, list_number: int, method: MethodName
) -> list[Document]:
    """Return the documents that the 1-based `list_number` presents with `method`, sorted by its order of blocks.

    In row r of a Latin square, item i is in condition (r + i) mod n. With `order.conditions_by_set`, i is the
    position of the item's text set.
    """
    factors = ListFactors(documents, order)
    levels, session_index = factors.get_levels(list_number), factors.get_session_index(method)
    set_positions = {name: factors.get_set_position(name, levels.rotation) for name in factors.text_sets}
    selected_keys = set()
    for (role, _), items in group_by_design(documents).items():
        squares = group_by_square(items, order)
        sessions = _assign_sessions(list(itertools.chain(*squares)), factors, levels.rotation)
        for square_index, square in enumerate(squares):
            if role != "practice":
                square = [versions for versions in square if sessions[versions[0].item] == session_index]
            for index, versions in enumerate(square, square_index):
                if order.conditions_by_set:
                    index = set_positions.get(versions[0].text_set, index)
                selected_keys.add(versions[(levels.square_row + index) % len(versions)].key)
    return sort_by_block(
        [document for document in documents if document.key in selected_keys], levels.block_order
    )


def sort_by_block(documents: Iterable[Document], blocks: Sequence[str]) -> list[Document]:
    """Sort `documents` stably in the order of `blocks`, after those that are in none of them."""
    ranks = {block: rank for rank, block in enumerate(blocks)}
    return sorted(documents, key=lambda document: ranks.get(document.block, -1))


def _assign_sessions(items: DesignItems, factors: ListFactors, rotation: int) -> dict[str, int | None]:
    """Return, by item id, the index of the session that presents the item, or None if no session does.

    Items without a set alternate in runs as long as the number of conditions. An item with one version goes to
    the part in which its answers are least frequent. Each rotation shifts these parts by one session.
    """
    part_count = factors.session_count
    sessions: dict[str, int | None] = {}
    item_counts: Counter[int] = Counter()
    answer_counts: Counter[Hashable] = Counter()
    for index, versions in enumerate(items):
        document, answers = versions[0], list_yes_no_answers(versions[0])
        if document.text_set:
            part = factors.text_sets.index(document.text_set) % part_count
            position = factors.get_set_position(document.text_set, rotation)
            sessions[document.item] = factors.find_position_session(position)
        else:
            if len(versions) > 1:
                part = index // len(versions) % part_count
            else:
                part = min(
                    range(part_count), key=lambda part: (answer_counts[part, answers], item_counts[part])
                )
            sessions[document.item] = (part - rotation) % part_count
        answer_counts[part, answers] += 1
        item_counts[part] += 1
    return sessions


def order_trials(
    documents: Sequence[Document], order: OrderSettings, seed: str, max_attempts: int = MAX_ATTEMPTS
) -> list[Document]:
    """Return the trials of one session, with its blocks in their order in `documents`.

    Practice trials precede their block, or else all blocks. Each block has a random order that meets the constraints
    in `order`. The search can stall for some seeds under tight constraints, so it starts up to `max_attempts` times.
    """
    rng, blocks = random.Random(seed), list_blocks(documents)
    practice = [document for document in documents if document.role == "practice"]

    def search_order() -> list[Document]:
        trials = [document for document in practice if document.block not in blocks]
        for block, members in _group_by_block(documents, blocks, rng).items():
            trials += [document for document in practice if block and document.block == block]
            try:
                trials += shuffle_block(members, order, rng) if order.shuffle else members
            except YomiatoError as error:
                if not block:
                    raise
                location = next(document.location for document in members if document.block)
                message = f'block "{block}": {error.message}'
                raise YomiatoError(message, error.code, location.narrow(column="block")) from error
        return trials

    for _ in range(max_attempts - 1):
        with suppress(YomiatoError):
            return search_order()
    return search_order()


def _group_by_block(
    documents: Sequence[Document], blocks: Sequence[str], rng: random.Random
) -> dict[str, list[Document]]:
    """Return each block's items and fillers. Fillers without a block are distributed in proportion to the items."""
    trials = [document for document in documents if document.role != "practice"]
    if not blocks:
        return {"": trials}
    members = {block: [document for document in trials if document.block == block] for block in blocks}
    item_counts = Counter(document.block for document in trials if document.role == "item")
    filler_counts = Counter(document.block for document in trials if document.role == "filler")
    unassigned = [document for document in trials if not document.block]
    rng.shuffle(unassigned)
    # Distributing one answer at a time gives every block its share of each.
    for document in sorted(unassigned, key=list_yes_no_answers):
        block = min(blocks, key=lambda block: filler_counts[block] / max(item_counts[block], 1))
        members[block].append(document)
        filler_counts[block] += 1
    return members
