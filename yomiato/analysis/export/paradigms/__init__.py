"""The paradigm-specific parts of an export.

Each paradigm has two files here, named by its `module_name`: a module that builds its events, and a Jinja template
of its section of the README.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol, cast

from yomiato.core.journal import Entry
from yomiato.study.paradigms import get_paradigm


class ParadigmExport(Protocol):
    """The names that a paradigm's module defines."""

    EVENT_COLUMNS: Sequence[str]
    """The paradigm's further columns of events.tsv. columns.toml defines them."""

    def build_screen_events(self, entry: Entry) -> list[dict[str, Any]]:
        """Convert a screen_finished `entry` to rows with at least trial_type, step, start_ms and end_ms."""


def load_paradigm_export(method: str) -> ParadigmExport:
    """Import the export module of the paradigm named `method`."""
    return cast(ParadigmExport, import_module(f"{__name__}.{get_paradigm(method).module_name}"))
