"""The participant data that the analysis may use. This module never opens private/."""

import pandas as pd

from yomiato.participants.assessment_record import AssessmentRecord, NamedValues, get_public_journal_path
from yomiato.participants.instruments.questionnaire import (
    FIELD_OF_STUDY,
    RESIDENCE_QUESTIONS,
    STANDARD_CHOICES,
    reject_reserved_names,
)
from yomiato.participants.roster import Participant, read_roster
from yomiato.participants.variables import build_variable_table
from yomiato.stimuli.covariates.columns import join_user_columns
from yomiato.study.session_record import read_plans
from yomiato.study.study import Study

ROSTER_DTYPES = {
    "participant": "str",
    "simulated": "bool",
    "excluded": "bool",
    "consented": "bool",
    "list": "Int64",
}
SCORE_DTYPES = {
    **dict.fromkeys(STANDARD_CHOICES, "str"),
    "reading_span": "float64",
    "reading_span_words": "Int64",
    "reading_span_proportion": "float64",
    "reading_span_perfect_words": "Int64",
    "reading_span_repeated_sets": "Int64",
    "vocabulary_size": "Int64",
    "vocabulary_threshold": "float64",
    "vocabulary_fit": "str",
    "kanji_reading": "Int64",
    "kanji_reading_items": "Int64",
    "unvalidated": "str",
}
TRAIT_COLUMNS = [
    "age_band",
    "sex",
    "education",
    "reading_span",
    "reading_span_words",
    "vocabulary_size",
    "kanji_reading",
]
"""The columns that are joined to reading times, together with a study's custom questions and variables."""


def get_custom_question_dtypes(study: Study) -> dict[str, str]:
    """Return the dtype of each public custom question. Raise `YomiatoError` if one has a reserved name."""
    questions = study.settings.assess.questions
    reject_reserved_names(study, [*ROSTER_DTYPES, *SCORE_DTYPES, FIELD_OF_STUDY])
    return {
        question.name: "str" if question.choices else "float64" for question in questions if question.public
    }


def build_participant_table(study: Study, *, include_residence: bool = False) -> pd.DataFrame:
    """Return a row for each participant: the roster's columns, the scores, the public answers and the variables.

    With age and sex, places of residence can identify a participant, so a table that may be shared omits them.
    """
    list_numbers = {plan.participant: plan.list for plan in read_plans(study)}
    custom_dtypes = get_custom_question_dtypes(study)
    dtypes = ROSTER_DTYPES | SCORE_DTYPES | custom_dtypes
    rows = [
        _read_participant_row(study, participant) | {"list": list_numbers.get(participant.id)}
        for participant in read_roster(study)
    ]
    table = pd.DataFrame(rows, columns=list(dtypes))
    # A question that has changed from choices to a number keeps its old answers until they are rescored.
    for name, dtype in custom_dtypes.items():
        if dtype == "float64":
            table[name] = pd.to_numeric(table[name], errors="coerce")
    variables = build_variable_table(study, table["participant"])
    table = join_user_columns(table.astype(dtypes), variables)
    return table if include_residence else table.drop(columns=RESIDENCE_QUESTIONS)


def _read_participant_row(study: Study, participant: Participant) -> NamedValues:
    record = AssessmentRecord.read(get_public_journal_path(study, participant.id))
    unvalidated_tasks = sorted(
        task for task, entry in record.score_entries.items() if entry.get("unvalidated")
    )
    return (
        record.scores
        | vars(participant)
        | {"participant": participant.id, "unvalidated": " ".join(unvalidated_tasks) or None}
    )


def build_profile_table(study: Study) -> pd.DataFrame:
    """Return `participant`, `simulated`, `excluded`, and each trait that is known for at least one participant."""
    table = build_participant_table(study)
    user_columns = table.columns.difference([*ROSTER_DTYPES, *SCORE_DTYPES], sort=False)
    traits = [name for name in [*TRAIT_COLUMNS, *user_columns] if table[name].notna().any()]
    return table[["participant", "simulated", "excluded", *traits]]
