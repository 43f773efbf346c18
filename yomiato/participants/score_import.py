"""Import the scores of tests taken on paper. A sheet with any error changes nothing."""

import re
import unicodedata
from typing import NamedTuple

import pandas as pd

from yomiato.core.errors import YomiatoError
from yomiato.core.files import PathLike
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import Table, read_table
from yomiato.participants.assessment_record import (
    AssessmentRecord,
    NamedValues,
    get_public_journal_path,
    open_public_journal,
)
from yomiato.participants.instruments.item_bank import parse_count_column
from yomiato.participants.instruments.questionnaire import STANDARD_CHOICES
from yomiato.participants.profile import SCORE_DTYPES
from yomiato.participants.roster import find_participant, read_roster
from yomiato.participants.sheet_import import PARTICIPANT_ALIASES, match_participant_ids
from yomiato.study.study import Study

MAX_VOCABULARY_SIZE = 300_000
KANJI_ITEM_COUNT = 100

_COLUMN_ALIASES = PARTICIPANT_ALIASES | {
    "年齢": "age_band",
    "age": "age_band",
    "性別": "sex",
    "学歴": "education",
    "最終学歴": "education",
    "リーディングスパン": "reading_span",
    "語彙数": "vocabulary_size",
    "百羅漢": "kanji_reading",
}
_CHOICE_ABBREVIATIONS = {
    "f": "female",
    "m": "male",
    "女": "female",
    "男": "male",
    "中学": "junior high",
    "高校": "high school",
    **dict.fromkeys(["短大", "専門学校"], "junior or vocational college"),
}
_CHOICE_COLUMNS = ["age_band", "sex", "education"]


class _ScoreRange(NamedTuple):
    """The valid values of a score: 0 to `maximum`, in multiples of `step` unless that is None."""

    task: str
    maximum: float
    step: float | None = 1


def import_scores(study: Study, path: PathLike, *, replace: bool = False) -> pd.DataFrame:
    """Store the scores in the sheet at `path`, and return them as parsed.

    An empty cell changes nothing. A value that differs from the stored one is an error unless `replace` is set.
    """
    ranges = _get_score_ranges(study)
    table = read_table(path, ["participant"], [*_CHOICE_COLUMNS, *ranges], _COLUMN_ALIASES)
    columns = [column for column in [*_CHOICE_COLUMNS, *ranges] if column in table.rows]
    if not columns:
        message = f"there is no column of scores. Add one of {', '.join([*ranges, *_CHOICE_COLUMNS])}."
        raise YomiatoError(message, "missing-column", table.location)
    ids = match_participant_ids(table, [participant.id for participant in read_roster(study)])
    table.reject_invalid_rows(
        "participant", ids.isna(), "is not on the roster. Correct the id, or record their consent first"
    )
    table.reject_invalid_rows(
        "participant", ids.duplicated(), "is in an earlier row too. Keep one row for each participant"
    )
    scores = pd.DataFrame(
        {
            column: _parse_scores(table, column, ranges[column])
            if column in ranges
            else _parse_choices(table, column)
            for column in columns
        }
    )
    stored_scores = ids.map(lambda name: AssessmentRecord.read(get_public_journal_path(study, name)).scores)
    if not replace:
        _reject_changed_scores(table, scores, stored_scores)
    for row, participant_id in ids.items():
        values_by_task: dict[str, NamedValues] = {}
        for column, value in scores.astype(object).loc[row].dropna().items():
            task = ranges[column].task if column in ranges else "questionnaire"
            values_by_task.setdefault(task, {})[column] = value
        with open_public_journal(study, find_participant(study, participant_id)) as journal:
            for task, values in values_by_task.items():
                if any(value != stored_scores[row].get(column) for column, value in values.items()):
                    journal.append("imported", task=task, values=values)
    return pd.concat([ids, scores.astype({column: SCORE_DTYPES[column] for column in columns})], axis=1)


def _get_score_ranges(study: Study) -> dict[str, _ScoreRange]:
    longest_span = study.settings.assess.longest_span
    target_count = 5 * sum(range(2, longest_span + 1))
    return {
        "reading_span": _ScoreRange("reading_span", longest_span, 0.5),
        "reading_span_words": _ScoreRange("reading_span", target_count),
        "reading_span_proportion": _ScoreRange("reading_span", 1, None),
        "reading_span_perfect_words": _ScoreRange("reading_span", target_count),
        "vocabulary_size": _ScoreRange("vocabulary", MAX_VOCABULARY_SIZE),
        "kanji_reading": _ScoreRange("kanji_reading", KANJI_ITEM_COUNT),
    }


def _reject_changed_scores(table: Table, scores: pd.DataFrame, stored_scores: pd.Series) -> None:
    for column in scores:
        stored = stored_scores.map(lambda values, column=column: values.get(column))
        is_changed = stored.notna() & scores[column].notna() & (stored != scores[column])
        reason = "differs from the stored value. If the sheet is correct, add --replace"
        table.reject_invalid_rows(column, is_changed, reason)


def _parse_scores(table: Table, column: str, score_range: _ScoreRange) -> pd.Series:
    numbers = (
        parse_count_column(table, column) if column == "vocabulary_size" else table.parse_numbers(column)
    )
    is_valid, expected = numbers.between(0, score_range.maximum), f"from 0 to {score_range.maximum:,}"
    if score_range.step:
        is_valid &= numbers % score_range.step == 0
        expected += f" in steps of {score_range.step:g}"
    table.reject_invalid_rows(column, numbers.notna() & ~is_valid, f"is not {expected}. Correct it")
    return numbers


def _parse_choices(table: Table, column: str) -> pd.Series:
    choices = STANDARD_CHOICES[column]
    spellings = {
        _normalize_choice(text): value for value, label in choices.items() for text in (value, label)
    }
    spellings |= {text: value for text, value in _CHOICE_ABBREVIATIONS.items() if value in choices}
    if column == "age_band":
        bands = list(choices)
        spellings |= {str(age): bands[min(max(age // 5 - 2, 0), len(bands) - 1)] for age in range(1, 121)}
    cells = table.parse_labels(column).map(_normalize_choice)
    # pandas and SPSS write 21.0 in a column that has an empty cell. An age counts completed years.
    answers = cells.str.replace(r"^(\d+)[.,]\d+$", r"\1", regex=True).map(spellings)
    is_missing = cells.isin(["", "na", "n/a", "_", "."])
    reason = f"is not a choice. Write one of: {', '.join(choices)}"
    table.reject_invalid_rows(column, answers.isna() & ~is_missing, reason)
    return answers


def _normalize_choice(text: str) -> str:
    return normalize_keyword(re.sub("[〜~–−]", "-", unicodedata.normalize("NFKC", text)).removesuffix("歳"))
