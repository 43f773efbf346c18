"""Operations on time intervals."""

import numpy as np


def mark_overlaps(
    start: np.ndarray, end: np.ndarray, other_start: np.ndarray, other_end: np.ndarray
) -> np.ndarray:
    """Return True for each closed interval [start, end] that intersects any [other_start, other_end]."""
    started_count = np.searchsorted(np.sort(other_start), end, "right")
    ended_count = np.searchsorted(np.sort(other_end), start, "left")
    return started_count > ended_count
