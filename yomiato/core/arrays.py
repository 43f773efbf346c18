"""Array operations that several packages share."""

import numpy as np
from numpy.typing import NDArray


def expand_ranges(
    first: NDArray[np.intp], count: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Concatenate the ranges `first` to `first + count`. Return each element's range index and its value."""
    range_index = np.repeat(np.arange(len(count)), count)
    return range_index, np.arange(len(range_index)) + (first - (np.cumsum(count) - count))[range_index]
