"""The BIDS events of eye tracking: one for each screen."""

from typing import Any

from yomiato.core.journal import Entry

EVENT_COLUMNS = ["eye"]


def build_screen_events(entry: Entry) -> list[dict[str, Any]]:
    """Return one row, from the screen's onset to the key press."""
    return [
        {
            "trial_type": "screen",
            "step": entry["step"],
            "start_ms": entry["onset_ms"],
            "end_ms": entry["key_ms"],
        }
    ]
