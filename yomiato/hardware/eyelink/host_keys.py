"""Decide which key presses pylink may send to the Host PC.

pylink asks for keys during many calls, and the Host PC obeys them: an arrow changes the pupil threshold, and
Space selects in the abort menu. Keys are therefore forwarded only in set-up and during a drift check.
"""

import string
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from yomiato.hardware.player import STOP_KEY
from yomiato.hardware.protocols import Keyboard

# pylink's constants, which are repeated here so that this module can be imported without pylink.
ENTER_KEY, ESC_KEY = 0x0D, 0x1B
SETUP_KEY_CODES = {letter: ord(letter) for letter in string.ascii_lowercase} | {
    "space": ord(" "),
    "tab": ord("\t"),
    "backspace": ord("\b"),
    **dict.fromkeys(["equal", "num_add"], ord("+")),
    **dict.fromkeys(["minus", "num_subtract"], ord("-")),
    "return": ENTER_KEY,
    STOP_KEY: ESC_KEY,
    "up": 0x4800,
    "down": 0x5000,
    "left": 0x4B00,
    "right": 0x4D00,
    "pageup": 0x4900,
    "pagedown": 0x5100,
}
ACCEPT_TIMEOUT_MS = 2000
"""A drift check that is still open this long after an accepting press was rejected by the Host PC."""


class HostKeyRouter:
    """Reads the participant's keyboard on behalf of pylink. `get_time_ms` is the keyboard's clock."""

    def __init__(self, keyboard: Keyboard, get_time_ms: Callable[[], float], advance_key: str) -> None:
        self._keyboard, self._get_time_ms = keyboard, get_time_ms
        self._drift_key_codes = dict.fromkeys([advance_key, "space", "return"], ord(" ")) | {
            STOP_KEY: ESC_KEY
        }
        self._key_codes: Mapping[str, int] = {}
        self._since_ms = 0.0
        self._accept_ms: float | None = None
        self.has_timed_out = False
        """Whether the last drift check was ended after `ACCEPT_TIMEOUT_MS`."""

    @contextmanager
    def enable_forwarding(self, *, is_drift_check: bool) -> Iterator[None]:
        """Forward the keys of set-up, or only those that accept or cancel a drift check."""
        self._key_codes = self._drift_key_codes if is_drift_check else SETUP_KEY_CODES
        self._since_ms, self._accept_ms, self.has_timed_out = self._get_time_ms(), None, False
        try:
            yield
        finally:
            self._key_codes = {}

    def poll_key_code(self) -> int | None:
        """Return the code of the next key to send. Outside `enable_forwarding`, no press is consumed."""
        if not self._key_codes:
            return None
        # The Host PC rejects a drift check silently, and Escape is the only way to make pylink return.
        if self._accept_ms is not None and self._get_time_ms() - self._accept_ms > ACCEPT_TIMEOUT_MS:
            self._accept_ms, self.has_timed_out = None, True
            return ESC_KEY
        if not (press := self._keyboard.wait_for_key(self._key_codes, self._since_ms, 0)):
            return None
        if self._key_codes is self._drift_key_codes and self._accept_ms is None:
            self._accept_ms = press.time_ms
        return self._key_codes[press.key]

    def read_stop_key(self) -> bool:
        """Return whether Escape was pressed since the keyboard was last read."""
        return bool(self._keyboard.wait_for_key([STOP_KEY], self._since_ms, 0))
