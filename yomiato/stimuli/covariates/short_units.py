"""Relate a build's short units to the units of any layer."""

import numpy as np
import pandas as pd

from yomiato.stimuli.build import Build
from yomiato.stimuli.units import find_containing_spans, get_body_starts, get_span_table


def list_short_unit_texts(build: Build) -> list[str]:
    """Return the text of each row of the span table of the layer "suw"."""
    rows = get_span_table(build, "suw")[["document", "start", "end"]].to_numpy().tolist()
    return [build.documents[document].text.string[start:end] for document, start, end in rows]


def map_short_units(build: Build, units: pd.DataFrame) -> np.ndarray:
    """Return the position in `units` of the unit in which each short unit starts, or -1."""
    short_units, body_starts = get_span_table(build, "suw"), get_body_starts(build, units["document"])
    spans = units[["document"]].assign(start=units["start"] + body_starts, end=units["end"] + body_starts)
    return find_containing_spans(spans, short_units["document"], short_units["start"])
