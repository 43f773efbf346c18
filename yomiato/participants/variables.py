"""The lab's own participant variables, such as a group or a test score. The public journal stores them."""

from collections.abc import Iterable, Mapping

import pandas as pd

from yomiato.participants.assessment_record import (
    AssessmentRecord,
    get_public_journal_path,
    open_public_journal,
)
from yomiato.participants.roster import Participant, list_participant_ids
from yomiato.study.study import Study

type VariableValue = str | float | bool


def read_participant_variables(study: Study, participant_id: str) -> dict[str, VariableValue]:
    """Return the current value of each variable that the participant has, by name."""
    return AssessmentRecord.read(get_public_journal_path(study, participant_id)).variables


def list_variable_names(study: Study) -> list[str]:
    """Return the sorted names of the variables that any participant has."""
    participant_ids = list_participant_ids(study)
    return sorted({name for id_ in participant_ids for name in read_participant_variables(study, id_)})


def build_variable_table(study: Study, participant_ids: Iterable[str]) -> pd.DataFrame:
    """Return a row for each of `participant_ids`, and a column for each variable. One with mixed types is text."""
    rows = [read_participant_variables(study, participant_id) for participant_id in participant_ids]
    columns = {}
    for name in sorted({name for row in rows for name in row}):
        values = [row.get(name) for row in rows]
        types = {type(value) for value in values if value is not None}
        if types <= {int, float} or types == {bool}:
            columns[name] = pd.Series(values, dtype="boolean" if bool in types else float)
        else:
            columns[name] = pd.Series(
                [f"{value:.15g}" if type(value) is float else value for value in values], dtype="str"
            )
    return pd.DataFrame(columns, index=pd.RangeIndex(len(rows)))


def store_participant_variables(
    study: Study, participant: Participant, values: Mapping[str, VariableValue]
) -> None:
    """Journal those of `values` that are new or changed."""
    stored_values = read_participant_variables(study, participant.id)
    if changes := {name: value for name, value in values.items() if stored_values.get(name) != value}:
        with open_public_journal(study, participant) as journal:
            journal.append("variables", values=changes)
