"""The factors that distinguish a study's lists: the sets' rotation, the Latin square's row, and two orders."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.documents import Document
from yomiato.study.paradigms import MethodName
from yomiato.study.settings.study import OrderSettings


class ListLevels(NamedTuple):
    """One list's level of each factor."""

    rotation: int
    square_row: int
    block_order: Sequence[str]
    method_order: Sequence[MethodName]
    """Empty if the methods may be run in any order."""


class ListFactors:
    """A study's lists are all the combinations of these factors' levels.

    The text sets occupy consecutive positions, which each rotation shifts by one. A position belongs to one of a
    participant's sessions, or to none.
    """

    def __init__(self, documents: Sequence[Document], order: OrderSettings) -> None:
        self.order = order
        self.text_sets = sorted({document.text_set for document in documents} - {""})
        self.session_count = len(order.methods) if order.split_methods else 1
        is_rotated = order.split_methods or order.sets_per_session
        self.rotation_count = math.lcm(len(self.text_sets) or 1, self.session_count) if is_rotated else 1
        self.row_count = self._count_square_rows(documents)
        self.blocks = list_blocks(documents)
        self.block_order_count = _count_orders(self.blocks, order.block_order)
        self.method_order_count = _count_orders(order.methods, order.method_order)
        self.list_count = (
            self.rotation_count * self.row_count * self.block_order_count * self.method_order_count
        )

    def _count_square_rows(self, documents: Sequence[Document]) -> int:
        set_counts = Counter(map(self.find_position_session, range(len(self.text_sets))))
        set_counts.pop(None, None)
        version_counts = Counter(
            (document.item, document.role, document.experiment, document.text_set) for document in documents
        )

        def is_balanced_by_rotation(text_set: str, version_count: int) -> bool:
            is_by_position = self.order.conditions_by_set and bool(text_set) and self.rotation_count > 1
            return is_by_position and all(count % version_count == 0 for count in set_counts.values())

        return math.lcm(
            *(
                count
                for (*_, text_set), count in version_counts.items()
                if not is_balanced_by_rotation(text_set, count)
            )
        )

    def get_levels(self, list_number: int) -> ListLevels:
        """Return the levels of the 1-based `list_number`."""
        quotient, square_index = divmod(list_number - 1, self.rotation_count * self.row_count)
        square_row, rotation = divmod(square_index, self.rotation_count)
        method_digit, block_digit = divmod(quotient, self.block_order_count)
        # Adding the preceding digit makes the orders alternate early, which balances an incomplete cycle of lists.
        block_index = (block_digit + square_index) % self.block_order_count
        preceding_digit = block_digit if self.block_order_count > 1 else square_index
        method_index = (method_digit + preceding_digit) % self.method_order_count
        is_assigned = self.order.method_order != "any"
        method_order = _get_order(self.order.methods, method_index) if is_assigned else []
        return ListLevels(rotation, square_row, _get_order(self.blocks, block_index), method_order)

    def get_session_index(self, method: MethodName) -> int:
        """Return the index of the session that uses `method`, among those that divide the texts."""
        if not self.order.split_methods:
            return 0
        if method not in self.order.methods:
            raise YomiatoError(
                f"order.split_methods divides the texts among {' and '.join(self.order.methods)}, which leaves none "
                f'for {method}. Add "{method}" to order.methods in study.toml, or use one of those methods.',
                "unassigned-method",
            )
        return self.order.methods.index(method)

    def get_set_position(self, text_set: str, rotation: int) -> int:
        """Return the 0-based position of `text_set` in `rotation`."""
        return (self.text_sets.index(text_set) - rotation) % len(self.text_sets)

    def find_position_session(self, position: int) -> int | None:
        """Return the index of the session that presents the set at `position`, or None if it is not presented."""
        used_count = (self.order.sets_per_session or 0) * self.session_count or len(self.text_sets)
        return position * self.session_count // used_count if position < used_count else None


def list_blocks(documents: Iterable[Document]) -> list[str]:
    """Return the blocks that have an item or a filler, in order of first appearance."""
    return list(
        dict.fromkeys(
            document.block for document in documents if document.block and document.role != "practice"
        )
    )


def _count_orders(labels: Sequence[str], mode: str) -> int:
    if mode != "counterbalanced" or len(labels) < 2:
        return 1
    return 2 * len(labels) if len(labels) % 2 else len(labels)


def _get_order(labels: Sequence[str], index: int) -> list[str]:
    """Return row `index` of a Williams design, relabelled so that row 0 is `labels`.

    Over all rows, each label is in each position, and directly follows each other label, equally often.
    """
    count = len(labels)
    first_row = [
        ((position + 1) // 2 if position % 2 else -position // 2) % count for position in range(count)
    ]
    row = [labels[first_row.index((symbol + index) % count)] for symbol in first_row]
    return row[::-1] if index >= count else row
