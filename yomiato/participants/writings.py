"""The table of texts that participants wrote: summaries, explanations and retellings."""

from collections.abc import Iterable, Sequence

import pandas as pd

from yomiato.core.journal import Entry
from yomiato.participants.assessment_record import (
    AssessmentRecord,
    get_private_journal_path,
    get_public_journal_path,
    list_private_ids,
)
from yomiato.participants.instruments.item_bank import normalize_response
from yomiato.participants.roster import read_roster
from yomiato.stimuli.text import count_characters
from yomiato.study.settings.assessment import WritingTaskSettings
from yomiato.study.study import Study

type WritingKey = tuple[str, str, int]
"""Task, document and round."""

WRITING_FIELDS = [
    "task",
    "document",
    "round",
    "text",
    "min_characters",
    "max_characters",
    "seconds",
    "timed_out",
]


def count_written_characters(text: str) -> int:
    """Count the characters of `text`, without line breaks, indents and trailing spaces."""
    return sum(count_characters(line.strip()) for line in text.splitlines())


def index_writings(record: AssessmentRecord) -> dict[WritingKey, Entry]:
    """Return the latest `written` entry for each key of a private journal."""
    return {
        (entry["task"], entry["document"], entry["round"]): entry for entry in record.get_entries("written")
    }


def select_public_writings(record: AssessmentRecord, tasks: Sequence[WritingTaskSettings]) -> list[Entry]:
    """Return the texts of a private journal that belong to those of `tasks` that are public."""
    public_tasks = {settings.task for settings in tasks if settings.public}
    return [
        {name: entry.get(name) for name in WRITING_FIELDS}
        for entry in index_writings(record).values()
        if entry["task"] in public_tasks
    ]


def read_all_writings(study: Study) -> pd.DataFrame:
    """Return a row for every text, from private/."""
    entries: list[Entry] = []
    for participant_id in list_private_ids(study):
        record = AssessmentRecord.read(get_private_journal_path(study, participant_id))
        entries += [entry | {"participant": participant_id} for entry in index_writings(record).values()]
    return _build_writing_table(study, entries)


def read_public_writings(study: Study) -> pd.DataFrame:
    """Return a row for each text of a public writing task, from data/."""
    public_tasks = {settings.task for settings in study.settings.assess.writing if settings.public}
    entries: list[Entry] = []
    for participant in read_roster(study):
        record = AssessmentRecord.read(get_public_journal_path(study, participant.id))
        texts = record.get_last_entry("scored", "writing").get("texts", [])
        entries += [
            entry | {"participant": participant.id} for entry in texts if entry["task"] in public_tasks
        ]
    return _build_writing_table(study, entries)


def _build_writing_table(study: Study, entries: Iterable[Entry]) -> pd.DataFrame:
    float_dtypes = dict.fromkeys(["min_characters", "max_characters", "seconds"], float)
    texts = pd.DataFrame(list(entries), columns=["participant", *WRITING_FIELDS])
    texts = texts.astype({"round": int, "text": "str", "timed_out": "boolean", **float_dtypes})
    texts = texts.sort_values(["task", "document", "participant", "round"], ignore_index=True)
    character_counts = texts["text"].map(count_written_characters).astype(int)
    excluded_ids = [participant.id for participant in read_roster(study) if participant.excluded]
    flags = pd.DataFrame(
        {
            "empty": character_counts == 0,
            "too_short": (character_counts > 0) & (character_counts < texts["min_characters"]),
            "too_long": character_counts > texts["max_characters"],
            "duplicate": (character_counts > 0) & _mark_duplicates(texts),
            "excluded": texts["participant"].isin(excluded_ids),
        }
    )
    flag_names = [" ".join(flags.columns[row]) or None for row in flags.to_numpy(dtype=bool)]
    return texts[["task", "document", "participant", "round", "text"]].assign(
        characters=character_counts,
        flags=pd.Series(flag_names, dtype="str"),
        **texts[["seconds", "timed_out"]],
    )


def _mark_duplicates(texts: pd.DataFrame) -> pd.Series:
    """Mark a participant's repeats, and every copy of a text from two participants, since its author is unknown."""
    authors = texts.groupby(["task", "document", texts["text"].map(normalize_response)])["participant"]
    return (authors.transform("nunique") > 1) | (authors.cumcount() > 0)
