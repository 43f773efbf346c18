"""The messages that a session sends to the tracker, and that the analysis and Data Viewer read."""

import re

from yomiato.core.errors import YomiatoError

RECORDING_MESSAGE = "RECORDING"
SCREEN_ONSET = "SCREEN_ONSET"
SCREEN_END = "SCREEN_END"
MAX_MESSAGE_BYTES = 119


def format_trial_variable(name: str, value: object) -> str:
    """Return a TRIAL_VAR message, with `value` escaped as in <U+4E3B> and truncated to the length limit.

    The tracker accepts only short ASCII messages, and could pass a % to printf.
    """
    escaped = re.sub(r"[^A-Za-z0-9_.+-]", lambda match: f"<U+{ord(match[0]):04X}>", str(value))
    return re.sub("<[^>]*$", "", f"!V TRIAL_VAR {name} {escaped or '.'}"[:MAX_MESSAGE_BYTES])


def validate_tracker_message(text: str) -> None:
    """Raise `YomiatoError` if the tracker would truncate or alter `text`, or read its start as a time offset."""
    if not re.fullmatch(rf"(?! *[-+]?\d)[ -$&-~]{{1,{MAX_MESSAGE_BYTES}}}", text):
        raise YomiatoError(
            f"{text!r} cannot be sent to the tracker. Use 1 to {MAX_MESSAGE_BYTES} ASCII characters, "
            "with no % and no leading number.",
            "invalid-tracker-message",
        )
