"""Normalize names and keywords that users type."""

import re
import unicodedata

YES_NO = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "はい", "○", "〇", "◯"], True),
    **dict.fromkeys(["no", "n", "false", "f", "0", "いいえ", "×", "✕"], False),
}


def normalize_keyword(word: str) -> str:
    """Return `word` in half-width lower case, with each run of spaces or hyphens as one underscore."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", word).strip().casefold())
