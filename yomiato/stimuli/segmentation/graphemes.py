"""A string indexed by grapheme cluster."""

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import regex

WHITESPACE = " \t\r\n"
"""Characters that belong to no span when they occur between two units."""

REPLACEMENT_CHARACTER = "〓"

# \X alone takes quadratic time on a run of regional indicators (flag emoji).
_CLUSTER = regex.compile(r"\p{RI}{2}(?=\p{RI})|\X")
# Half-width kana, and the vertical and small forms of punctuation.
_COMPATIBILITY_FORM = regex.compile("[｡-ﾝ\ufe10-\ufe18\ufe31-\ufe48\ufe50-\ufe6b]")
_NEEDS_NORMALIZATION = regex.compile(r"[^\t\n -~ぁ-ゖァ-ー一-鿿\u3000-〟！-～]")


class GraphemeString:
    """A string with a normalized copy that has one code point for each grapheme cluster.

    The segmentation rules work on `normalized`, so they cannot split a cluster. Index i in `normalized` is
    offset `offsets[i]` in `string`.
    """

    def __init__(self, string: str) -> None:
        self.string = self.normalized = string
        self.offsets: Sequence[int] = range(len(string) + 1)
        if _NEEDS_NORMALIZATION.search(string):
            clusters = _CLUSTER.findall(string)
            self.normalized = "".join(map(_normalize_cluster, clusters))
            self.offsets = [0, *accumulate(map(len, clusters))]

    def get_index(self, offset: int) -> int:
        """Return the index in `normalized` of `offset`, rounding an offset inside a cluster up."""
        return bisect_left(self.offsets, offset)


@lru_cache(maxsize=1 << 14)
def _normalize_cluster(cluster: str) -> str:
    """Return the single code point with which the dictionary spells `cluster`."""
    if not cluster.strip(WHITESPACE):
        return cluster.replace("\r", "\n")[0]
    first = unicodedata.normalize("NFKC" if _COMPATIBILITY_FORM.match(cluster) else "NFC", cluster)[0]
    return (
        REPLACEMENT_CHARACTER if first in WHITESPACE or unicodedata.category(first) in ("Cc", "Cs") else first
    )
