"""The physical positions of keys."""

from yomiato.study.settings.lab import KeySettings

_ROWS = ["1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm"]
_COLUMNS = {
    **dict.fromkeys(["tab", "lshift", "lctrl", "lalt"], -1),
    **{key: column for row in _ROWS for column, key in enumerate(row)},
    **dict.fromkeys(["comma", "period", "slash", "semicolon", "return", "rshift", "rctrl", "ralt"], 10),
    "left": 11,
    "right": 12,
    **{f"num_{digit}": 13 + (digit - 1) % 3 for digit in range(1, 10)},
}


def get_side_keys(keys: KeySettings) -> tuple[str, str]:
    """Return the two answer keys as left and right on a QWERTY keyboard. If that is unknown, `keys.no` is left."""
    if {keys.yes, keys.no} <= _COLUMNS.keys() and _COLUMNS[keys.yes] < _COLUMNS[keys.no]:
        return keys.yes, keys.no
    return keys.no, keys.yes
