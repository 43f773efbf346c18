"""Match the participant column of an imported sheet to the study's ids."""

from collections.abc import Iterable

import pandas as pd

from yomiato.core.errors import YomiatoError
from yomiato.core.tables import Table
from yomiato.participants.roster import list_participant_ids, normalize_participant_id, parse_participant_id
from yomiato.study.study import Study

PARTICIPANT_ALIASES = dict.fromkeys(
    ["subject", "participant_id", "参加者", "参加者ID", "被験者", "被験者ID"], "participant"
)


def match_participant_ids(table: Table, existing_ids: Iterable[str]) -> pd.Series:
    """Return each row's id among `existing_ids`, or NaN. A spreadsheet turns 007 into 7, so those match."""
    ids_by_normalized = {normalize_participant_id(existing_id): existing_id for existing_id in existing_ids}
    return table.parse_labels("participant").map(normalize_participant_id).map(ids_by_normalized)


def resolve_participant_ids(study: Study, table: Table) -> pd.Series:
    """Return each row's id as the roster has it or, if it is new, as typed. Reject invalid and repeated ids."""
    ids = match_participant_ids(table, list_participant_ids(study)).astype("str")
    has_digit = table.parse_labels("participant").str.contains(r"\d")
    reason = "has no digit, unlike other ids. Remove a row of totals, or enrol the participant first"
    table.reject_invalid_rows("participant", ids.isna() & ~has_digit & has_digit.any(), reason)
    for row in ids.index[ids.isna()]:
        try:
            ids[row] = parse_participant_id(table.rows.at[row, "participant"])
        except YomiatoError as error:
            raise YomiatoError(error.message, error.code, table.get_location(row, "participant")) from error
    reason = "is in an earlier row too. Keep one row for each participant"
    table.reject_invalid_rows("participant", ids.map(normalize_participant_id).duplicated(), reason)
    return ids
