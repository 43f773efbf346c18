"""The BIDS events of the maze task: one for each pair of words."""

from typing import Any

from yomiato.core.journal import Entry

EVENT_COLUMNS = ["layer", "unit", "region", "side", "distractor", "correction_time"]


def build_screen_events(entry: Entry) -> list[dict[str, Any]]:
    """Return a row for each pair, from its flip to the first key press."""
    fields = {"trial_type": "pair", "step": entry["step"], "layer": entry["layer"]}
    columns = (entry[name] for name in ["units", "sides", "correct", "flip_ms", "key_ms", "corrected_ms"])
    return [
        fields
        | {"unit": unit, "side": side, "correct": is_correct, "start_ms": flip_ms, "end_ms": key_ms}
        | {"correction_time": None if corrected_ms is None else (corrected_ms - flip_ms) / 1000}
        for unit, side, is_correct, flip_ms, key_ms, corrected_ms in zip(*columns, strict=True)
    ]
