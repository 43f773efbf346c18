"""Import texts that were collected elsewhere. A sheet with any error changes nothing."""

from collections.abc import Iterable

import pandas as pd

from yomiato.core.errors import YomiatoError
from yomiato.core.files import PathLike
from yomiato.core.journal import open_journal
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import Table, read_table
from yomiato.participants.assessment_record import (
    AssessmentRecord,
    get_private_journal_path,
    list_private_ids,
)
from yomiato.participants.roster import (
    list_participant_ids,
    normalize_participant_id,
    parse_participant_id,
    read_roster,
)
from yomiato.participants.scoring import AssessmentScorer
from yomiato.participants.sheet_import import PARTICIPANT_ALIASES, match_participant_ids
from yomiato.participants.writings import index_writings
from yomiato.study.settings.assessment import DEFAULT_SUMMARY_LIMITS, CharacterLimits
from yomiato.study.study import Study

_COLUMN_ALIASES = PARTICIPANT_ALIASES | {
    "課題": "task",
    "文書": "document",
    "item": "document",
    "回": "round",
    "本文": "text",
}


def import_writings(
    study: Study,
    path: PathLike,
    *,
    allow_unenrolled: bool = False,
    replace: bool = False,
    character_limits: CharacterLimits | None = None,
) -> int:
    """Store the texts of the sheet at `path` in private/, and return the number that are new.

    `allow_unenrolled` accepts writers who are not on the roster. A text that differs from the stored one is an
    error unless `replace` is set. `character_limits` overrides the limits of every task.
    """
    table = read_table(path, ["participant", "document", "text"], ["task", "round"], _COLUMN_ALIASES)
    limits_by_task = {"summary": DEFAULT_SUMMARY_LIMITS}
    limits_by_task |= {settings.task: settings.character_limits for settings in study.settings.assess.writing}
    texts = _parse_texts(table, _parse_writer_ids(study, table, allow_unenrolled), limits_by_task)
    stored_texts = _read_stored_texts(study, texts)
    is_new = stored_texts != texts["text"]
    if not replace:
        table.reject_invalid_rows(
            "participant",
            stored_texts.notna() & is_new,
            "has another text stored for this task, document and round. Change the round, or add --replace",
        )
    roster = {participant.id: participant for participant in read_roster(study)}
    scorer = AssessmentScorer(study)
    for writer_id, rows in texts[is_new].groupby("participant"):
        # No fsync is needed: the sheet survives a power failure, and a second import adds only the missing rows.
        with open_journal(get_private_journal_path(study, writer_id), sync=False) as journal:
            for row in rows.drop(columns="participant").to_dict("records"):
                minimum, maximum = character_limits or limits_by_task.get(row["task"], (0, None))
                journal.append("written", **row, min_characters=minimum, max_characters=maximum)
            if writer_id in roster:
                scorer.publish_scores(roster[writer_id], AssessmentRecord(journal.entries), "writing")
    return int(is_new.sum())


def _read_stored_texts(study: Study, texts: pd.DataFrame) -> pd.Series:
    """Return the text already stored under the key of each row of `texts`, or NaN."""
    writings = {
        writer_id: index_writings(AssessmentRecord.read(get_private_journal_path(study, writer_id)))
        for writer_id in set(texts["participant"])
    }
    stored_texts = [
        writings[row.participant].get((row.task, row.document, row.round), {}).get("text")
        for row in texts.itertuples()
    ]
    return pd.Series(stored_texts, texts.index, dtype="str")


def _parse_writer_ids(study: Study, table: Table, allow_unenrolled: bool) -> pd.Series:
    ids = match_participant_ids(table, [*list_private_ids(study), *list_participant_ids(study)]).astype("str")
    if not allow_unenrolled:
        reason = "is not on the roster. Correct the id or, if these writers did nothing else, add --outsiders"
        table.reject_invalid_rows("participant", ids.isna(), reason)
    first_spellings: dict[str, str] = {}
    for row in ids.index[ids.isna()]:
        location = table.get_location(row, "participant")
        try:
            writer_id = parse_participant_id(table.rows.at[row, "participant"])
        except YomiatoError as error:
            raise YomiatoError(error.message, error.code, location) from error
        first_spelling = first_spellings.setdefault(normalize_participant_id(writer_id), writer_id)
        if first_spelling != writer_id:
            raise YomiatoError(
                f"{writer_id} is too similar to {first_spelling}. Spell each writer's id one way, "
                "and give different writers clearly different ids.",
                "similar-participant-id",
                location,
            )
    return ids.fillna(table.parse_labels("participant"))


def _parse_texts(table: Table, writer_ids: pd.Series, known_tasks: Iterable[str]) -> pd.DataFrame:
    """Return participant, task, document, round and text. The default task is summary, and rounds follow row order."""
    texts = pd.DataFrame({"participant": writer_ids, "task": "summary"})
    for column in ["task", "document"]:
        if column in table.rows:
            texts[column] = table.parse_labels(column)
            table.reject_invalid_rows(column, texts[column] == "", f"is empty. Give the row's {column}")
    spellings = {normalize_keyword(task): task for task in known_tasks}
    texts["task"] = [spellings.setdefault(normalize_keyword(task), task) for task in texts["task"]]
    if "round" in table.rows:
        rounds = table.parse_numbers("round")
        is_valid = rounds.between(1, 1000) & (rounds % 1 == 0)
        table.reject_invalid_rows("round", ~is_valid, "is not a round. Use an integer from 1 to 1000")
        texts["round"] = rounds.astype(int)
        reason = "is in an earlier row for this task, document and participant. Renumber it"
        table.reject_invalid_rows("round", texts.duplicated(), reason)
    else:
        texts["round"] = texts.groupby(list(texts)).cumcount() + 1
    return texts.assign(text=table.rows["text"].str.strip())
