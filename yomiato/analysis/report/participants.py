"""Count the participants, and summarize their traits."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from yomiato.analysis.report.text import Message, Text
from yomiato.analysis.results.store import SELECTION_COLUMNS, ResultStore, is_analyzed

MAX_CATEGORIES = 12
# Reports are shared, and prefectures together with age and sex can identify a participant.
OMITTED_TRAITS = [
    *["participant", "simulated", "excluded", "consented"],
    *["prefectures", "father_prefecture", "mother_prefecture"],
]


def is_simulated(store: ResultStore) -> bool:
    """Return whether the results are from simulated participants."""
    table = next((table for table in store.schemas if "simulated" in store.get_columns(table)), None)
    return bool(table and store.read(table, ["simulated"])["simulated"].isin([True]).any())


def count_participants(store: ResultStore) -> pd.DataFrame:
    """Return, for each method, the number of participants, and of participants and items with analyzed rows."""
    counts = []
    for method, rows, analyzed_rows in _iter_method_rows(store):
        method_counts = {
            "method": method,
            "participants": rows["participant"].nunique(),
            "analyzed": analyzed_rows["participant"].nunique(),
        }
        if "item" in rows:
            method_counts["items_analyzed"] = len(
                analyzed_rows.filter(["experiment", "item"]).drop_duplicates()
            )
        counts.append(method_counts)
    return pd.DataFrame(counts)


def count_unvalidated_tests(store: ResultStore) -> Counter[str]:
    """Return, for each test, the number of analyzed participants who took it with demo items."""
    test_lists = _read_analyzed_participants(store).get("unvalidated", pd.Series()).dropna()
    return Counter(" ".join(test_lists).split())


def summarize_traits(store: ResultStore) -> pd.DataFrame:
    """Return a one-line summary of each trait of the analyzed participants."""
    participants = _read_analyzed_participants(store).drop(columns=OMITTED_TRAITS, errors="ignore")
    traits = {name: values for name in participants if len(values := participants[name].dropna())}
    return pd.DataFrame(
        [(name, len(values), _summarize_trait(values)) for name, values in traits.items()],
        columns=["trait", "participants", "summary"],
    )


def _iter_method_rows(store: ResultStore) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Yield each method with its screens, or else its units, and the analyzed subset of those rows."""
    columns = ["participant", "experiment", "item", *SELECTION_COLUMNS]
    has_screens = "method" in store.get_columns("screens")
    for method, table in store.time_tables.items():
        rows = store.read("screens", columns, method=method) if has_screens else store.read(table, columns)
        yield method, rows, rows[is_analyzed(rows)]


def _read_analyzed_participants(store: ResultStore) -> pd.DataFrame:
    participants = store.read("participants")
    if not len(participants):
        return participants
    analyzed_ids = {
        participant
        for _, _, analyzed_rows in _iter_method_rows(store)
        for participant in analyzed_rows["participant"].unique()
    }
    return participants[participants["participant"].isin(analyzed_ids)]


def _summarize_trait(values: pd.Series) -> Text:
    if values.dtype.kind in "iuf" and values.nunique() > 1 and values.name != "list":
        decimals = 0 if values.abs().max() >= 1000 else 2
        minimum, maximum = (f"{round(value, decimals):,g}" for value in (values.min(), values.max()))
        mean, sd = (f"{value:,.{decimals}f}" for value in (values.mean(), values.std()))
        return Message("participants.distribution", mean=mean, sd=sd, low=minimum, high=maximum)
    counts = (values.map({True: "yes", False: "no"}) if values.dtype.kind == "b" else values).value_counts()
    categories: list[Text] = [
        f"{value} ({count})" for value, count in counts.head(MAX_CATEGORIES).sort_index().items()
    ]
    if len(counts) > MAX_CATEGORIES:
        categories.append(Message("participants.others", count=len(counts) - MAX_CATEGORIES))
    return Message("list", parts=categories)
