"""Count the exclusions in a table of reading times, part by part."""

from collections.abc import Collection

import pandas as pd

from yomiato.analysis.quality.exclusion_rules import count_reasons, mark_usable_rows
from yomiato.analysis.quality.trimming import find_trimmed_values


class ExclusionCounter:
    """Accumulates the reasons of the rows that are neither practice nor excluded with their screen.

    Each of `reasons` gets a count even if it is zero.
    """

    def __init__(self, reasons: list[str], screen_reasons: Collection[str]) -> None:
        self._reasons, self._screen_reasons = dict.fromkeys(reasons), screen_reasons
        self._excluded_rows: list[pd.DataFrame] = []
        self._row_count = 0

    def add_part(self, times: pd.DataFrame) -> None:
        """Count the rows of `times`."""
        is_counted = mark_usable_rows(times.filter(["practice"])) & ~times["excluded"].isin(
            self._screen_reasons
        )
        rows = times[["participant", "excluded"]]
        self._row_count += int(is_counted.sum())
        self._excluded_rows.append(rows[is_counted & ~mark_usable_rows(rows)])
        for reason, is_trimmed in find_trimmed_values(times).items():
            self._reasons[reason] = None
            self._excluded_rows.append(rows[is_trimmed].assign(excluded=reason))

    def build_table(self) -> pd.DataFrame:
        """Return the counts, in the format of `count_reasons`."""
        parts = self._excluded_rows or [pd.DataFrame(columns=["participant", "excluded"])]
        return count_reasons(pd.concat(parts), list(self._reasons), self._row_count)
