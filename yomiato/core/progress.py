"""A progress bar that shows only on a terminal, and only once work has taken a second."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def show_progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Wrap `items` in a progress bar."""
    is_terminal = sys.stderr and sys.stderr.isatty()  # Under pythonw there is no stream at all.
    return tqdm(items, description, total, leave=False, disable=not is_terminal, delay=1)
