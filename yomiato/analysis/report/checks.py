"""Warn of names in `[levels]` and `[report]` that match nothing in the results, since they may be typing errors."""

from collections.abc import Iterable, Iterator, Sequence

from yomiato.analysis.models.level_order import Levels, match_labels
from yomiato.analysis.report.descriptives import Descriptives
from yomiato.analysis.results.store import ResultStore
from yomiato.core.errors import Location, Problem
from yomiato.study.settings.report import ReportSettings

MAX_EXAMPLES = 20


def check_report_settings(
    store: ResultStore, summaries: Sequence[Descriptives], levels: Levels, options: ReportSettings
) -> Iterator[Problem]:
    """Yield a warning for each level, measure, region or factor that does not occur."""
    tables = list(store.time_tables.values())
    tables += [name for name in ["questions"] if name in store]
    columns = list(dict.fromkeys(column for table in tables for column in store.get_columns(table)))
    yield from _find_unknown_names("levels", levels, columns)
    for column in filter(columns.__contains__, levels):
        values = [
            store.read(table, [column])[column] for table in tables if column in store.get_columns(table)
        ]
        labels = {str(label) for part in values for label in part.dropna().unique()}
        yield from _find_unknown_names(f"levels.{column}", levels[column], sorted(labels), is_label=True)
    if summaries:
        measures = [name for summary in summaries for name in summary.means["measure"].unique()]
        regions = [
            name
            for summary in summaries
            if summary.layout != "question"
            for name in summary.region_lengths.index
        ]
        yield from _find_unknown_names("report.measures", options.measures, measures)
        yield from _find_unknown_names("report.regions", options.regions, regions, is_label=True)
        yield from _find_unknown_names("report.factors", options.factors, columns)


def _find_unknown_names(
    setting: str, names: Iterable[str], candidates: Iterable[str], *, is_label: bool = False
) -> Iterator[Problem]:
    """Report each of `names` that is not among `candidates`. A label, unlike a column, matches at any width."""
    known_names = list(dict.fromkeys(filter(None, candidates)))
    for name in names:
        if name not in known_names and not (is_label and match_labels([name], known_names)):
            examples = ", ".join(known_names[:MAX_EXAMPLES]) or "nothing"
            message = f'"{name}" does not occur in the results, which have: {examples}. Correct it if it is misspelled.'
            yield Problem("unknown-name", Location(setting=setting), message, "warning")
