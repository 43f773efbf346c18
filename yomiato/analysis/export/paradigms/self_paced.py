"""The BIDS events of self-paced reading: one for each window."""

from typing import Any

from yomiato.core.journal import Entry

EVENT_COLUMNS = ["layer", "unit", "region"]


def build_screen_events(entry: Entry) -> list[dict[str, Any]]:
    """Return a row for each window, from its flip to the key press."""
    fields = {"trial_type": "window", "step": entry["step"], "layer": entry["layer"]}
    windows = zip(entry["units"], entry["flip_ms"], entry["key_ms"], strict=True)
    return [
        fields | {"unit": unit, "start_ms": flip_ms, "end_ms": key_ms} for unit, flip_ms, key_ms in windows
    ]
