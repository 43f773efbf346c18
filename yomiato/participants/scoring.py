"""Score the responses in a private journal, and publish the scores to the public journal."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.participants.assessment_record import (
    AssessmentRecord,
    NamedValues,
    get_private_journal_path,
    open_private_journal,
    open_public_journal,
)
from yomiato.participants.instruments.item_bank import InstrumentItem, ItemBank, order_by_item
from yomiato.participants.instruments.kanji_reading import (
    mark_kanji_responses,
    read_kanji_items,
    score_kanji_reading,
)
from yomiato.participants.instruments.questionnaire import select_public_answers
from yomiato.participants.instruments.reading_span import (
    mark_span_responses,
    read_span_items,
    score_reading_span,
)
from yomiato.participants.instruments.vocabulary import (
    FamiliarityTable,
    read_vocabulary_items,
    score_vocabulary,
)
from yomiato.participants.roster import Participant, find_participant, read_roster
from yomiato.participants.writings import select_public_writings
from yomiato.study.study import Study

ITEM_READERS: dict[str, Callable[[ItemBank], list[InstrumentItem]]] = {
    "vocabulary": read_vocabulary_items,
    "kanji_reading": read_kanji_items,
    "reading_span": read_span_items,
}
RESPONSE_MARKERS = {"kanji_reading": mark_kanji_responses, "reading_span": mark_span_responses}
"""The marking function of each test whose responses are typed."""


class AssessmentScorer:
    """Scores a study's tasks with the current item files. Each file is read once."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._items: dict[tuple[str, bool], list[InstrumentItem]] = {}
        self._familiarity_tables: dict[bool, FamiliarityTable] = {}

    def load_items(self, task: str, is_demo: bool) -> list[InstrumentItem]:
        """Return the demo's or the study's items for `task`."""
        if (task, is_demo) not in self._items:
            self._items[task, is_demo] = ITEM_READERS[task](ItemBank.from_study(self.study, is_demo))
        return self._items[task, is_demo]

    def load_familiarity_table(self, is_demo: bool) -> FamiliarityTable:
        """Return the demo's or the study's familiarity table."""
        if is_demo not in self._familiarity_tables:
            self._familiarity_tables[is_demo] = FamiliarityTable.read(
                ItemBank.from_study(self.study, is_demo)
            )
        return self._familiarity_tables[is_demo]

    def has_item_file(self, task: str) -> bool:
        """Return whether private/ has an item file for `task`."""
        return ItemBank.from_study(self.study, is_demo=False).find_file(task) is not None

    def is_unvalidated(self, task: str, is_demo: bool) -> bool:
        """Return whether `task` uses the demo items or familiarity table, even as a copy in private/."""
        if is_demo or self.load_items(task, is_demo=False) == self.load_items(task, is_demo=True):
            return True
        return task == "vocabulary" and self.load_familiarity_table(is_demo=False).is_equal(
            self.load_familiarity_table(is_demo=True)
        )

    def mark_responses(self, record: AssessmentRecord, task: str) -> list[bool]:
        """Return whether each item of `task` was answered correctly. Manual marks take precedence."""
        items = self._get_corrected_items(record, task)
        responses = order_by_item(items, record.merge_values("answered", task))
        marks = RESPONSE_MARKERS[task](items, responses) if task in RESPONSE_MARKERS else map(bool, responses)
        overrides = order_by_item(items, record.merge_values("overruled", task))
        return [
            mark if override is None else override for mark, override in zip(marks, overrides, strict=True)
        ]

    def publish_scores(self, participant: Participant, record: AssessmentRecord, task: str) -> bool:
        """Append the scores of `task` to the public journal if they have changed, and return whether they had."""
        fields = self.score_task(record, task)
        with open_public_journal(self.study, participant) as journal:
            previous = AssessmentRecord(journal.entries).get_last_entry("scored", task)
            if has_changed := any(previous.get(name) != value for name, value in fields.items()):
                journal.append("scored", task=task, **fields)
        return has_changed

    def score_task(self, record: AssessmentRecord, task: str) -> NamedValues:
        """Return the fields of the public `scored` entry for `task`, from the private `record`."""
        settings = self.study.settings.assess
        if task == "questionnaire":
            return {
                "values": select_public_answers(record.merge_values("answered", task), settings.questions)
            }
        if task == "writing":
            return {"values": {}, "texts": select_public_writings(record, settings.writing)}
        items, marks = self._get_corrected_items(record, task), self.mark_responses(record, task)
        plan = record.get_last_entry("plan", task)
        scores: NamedValues
        if task == "vocabulary":
            scores = score_vocabulary(items, marks, self.load_familiarity_table(plan["demo"]))
        elif task == "kanji_reading":
            scores = score_kanji_reading(items, marks)
        else:
            starts = Counter(
                entry["step"] for entry in record.get_entries("started", task) if not entry["practice"]
            )
            repeated_count = sum(count > 1 for count in starts.values())
            scores = score_reading_span(items, marks) | {"reading_span_repeated_sets": repeated_count}
        return {"values": scores, "marks": marks, "unvalidated": plan["unvalidated"]}

    def _get_corrected_items(self, record: AssessmentRecord, task: str) -> list[InstrumentItem]:
        """Return the presented items, with `accepted` and `familiarity` as the item file now has them."""
        plan = record.get_last_entry("plan", task)
        if plan["demo"] or not self.has_item_file(task):
            return plan["items"]
        current_items = {
            (item["prompt"], item.get("before")): item for item in self.load_items(task, is_demo=False)
        }
        items = []
        for item in plan["items"]:
            current = current_items.get((item["prompt"], item.get("before")), item)
            items.append(
                item | {name: current[name] for name in ["accepted", "familiarity"] if name in current}
            )
        return items


def rescore_participants(study: Study) -> list[str]:
    """Score every finished task again, and return the ids of the participants whose scores changed."""
    scorer, changed_ids = AssessmentScorer(study), []
    for participant in read_roster(study):
        record = AssessmentRecord.read(get_private_journal_path(study, participant.id))
        tasks = [entry["task"] for entry in record.get_entries("finished")]
        if record.get_entries("written"):
            tasks.append("writing")
        has_changed = [scorer.publish_scores(participant, record, task) for task in tasks]
        if any(has_changed):
            changed_ids.append(participant.id)
    return changed_ids


def override_mark(study: Study, raw_id: str, task: str, item_label: str, is_correct: bool) -> NamedValues:
    """Set one item's mark manually, and return the new scores of `task`. `item_label` is its word or number."""
    participant = find_participant(study, raw_id)
    path = get_private_journal_path(study, participant.id)
    if task not in RESPONSE_MARKERS or not AssessmentRecord.read(path).get_entries("finished", task):
        message = f"{participant.id} has no finished {task} test to mark. Run `yomiato assess` first."
        raise YomiatoError(message, "test-not-finished", Location(path))
    with open_private_journal(study, participant) as journal:
        record = AssessmentRecord(journal.entries)
        items = enumerate(record.get_last_entry("plan", task)["items"], 1)
        numbers = [
            str(number) for number, item in items if item_label.strip() in {str(number), item["prompt"]}
        ]
        if len(numbers) != 1:
            raise YomiatoError(
                f'{len(numbers)} items of {task} match "{item_label}". '
                "Give the item's number, which `yomiato participants responses` lists.",
                "test-item-not-unique",
                Location(path),
            )
        journal.append("overruled", task=task, values={numbers[0]: is_correct})
        scorer = AssessmentScorer(study)
        scorer.publish_scores(participant, record, task)
        return scorer.score_task(record, task)["values"]


def build_response_table(study: Study) -> pd.DataFrame:
    """Return a row for every response. The table is private: it holds licensed items and free text."""
    scorer = AssessmentScorer(study)
    rows: list[tuple[Any, ...]] = []
    for participant in read_roster(study):
        record = AssessmentRecord.read(get_private_journal_path(study, participant.id))
        rows += [(participant.id, *row) for row in _iter_response_rows(scorer, record)]
    columns = ["participant", "task", "item", "set", "prompt", "response", "correct", "overruled"]
    dtypes = {
        "item": "Int64",
        "set": "Int64",
        "response": "str",
        "correct": "boolean",
        "overruled": "boolean",
    }
    return pd.DataFrame(rows, columns=columns).astype(dtypes)


def _iter_response_rows(scorer: AssessmentScorer, record: AssessmentRecord) -> Iterator[tuple[Any, ...]]:
    for name, answer in record.merge_values("answered", "questionnaire").items():
        text = " > ".join(answer) if isinstance(answer, list) else answer
        yield "questionnaire", None, None, name, text or None, None, None
    for task in ITEM_READERS:
        if not (responses := record.merge_values("answered", task)):
            continue
        items, marks = record.get_last_entry("plan", task)["items"], scorer.mark_responses(record, task)
        overrides = record.merge_values("overruled", task)
        for key, response in responses.items():
            number = int(key)
            item, text = items[number - 1], response if task in RESPONSE_MARKERS else None
            yield task, number, item.get("set"), item["prompt"], text, marks[number - 1], key in overrides
