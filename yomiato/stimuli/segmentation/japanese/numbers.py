"""Katakana readings of numbers written in digits."""

from functools import lru_cache

_DIGITS = ["ゼロ", "イチ", "ニ", "サン", "ヨン", "ゴ", "ロク", "ナナ", "ハチ", "キュウ"]
_SOUND_CHANGES = {
    "イチジュウ": "ジュウ",
    "イチヒャク": "ヒャク",
    "サンヒャク": "サンビャク",
    "ロクヒャク": "ロッピャク",
    "ハチヒャク": "ハッピャク",
    "イチセン": "セン",
    "サンセン": "サンゼン",
    "ハチセン": "ハッセン",
}


@lru_cache(maxsize=1 << 12)
def get_number_reading(digits: str) -> str:
    """Return the reading of `digits` without a counter. A code such as 007 is read digit by digit."""
    if int(digits[0]) == 0 or len(digits) > 12:
        return "".join(_DIGITS[int(digit)] for digit in digits)
    reading = ""
    for power, myriad in ((10**8, "オク"), (10**4, "マン"), (1, "")):
        if group := int(digits) // power % 10**4:
            digit_units = zip(map(int, f"{group:04}"), ("セン", "ヒャク", "ジュウ", ""), strict=True)
            parts = (_DIGITS[digit] + unit for digit, unit in digit_units if digit)
            reading += "".join(_SOUND_CHANGES.get(part, part) for part in parts) + myriad
    return reading
