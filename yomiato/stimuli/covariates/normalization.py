"""Normalize words for comparison between a text and a user's table."""

import unicodedata

# Shift-JIS has one code for each of these pairs, so saving a table from Excel converts one to the other.
_SHIFT_JIS_EQUIVALENTS = str.maketrans("〜−‖—", "～－∥―")


def normalize_word(word: str) -> str:
    """Return `word` without differences of letter case, character width or Shift-JIS round trips."""
    return unicodedata.normalize("NFKC", word.translate(_SHIFT_JIS_EQUIVALENTS)).strip().casefold()
