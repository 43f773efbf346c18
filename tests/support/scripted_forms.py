"""A form presenter that answers from a script, and small item files."""

import random

import pandas as pd

from tests.support.fake_devices import FakeDisplay, run_fake_session
from yomiato.experiments.assessment.runner import AssessmentBattery, run_assessment
from yomiato.hardware.forms.protocols import FormResponse
from yomiato.participants.instruments.item_bank import ItemBank
from yomiato.participants.profile import build_participant_table
from yomiato.simulation.devices.form_presenter import AssessmentAnswerKey

SPAN_CSV = "set,sentence,target\n" + "".join(
    f"{size}{letter},これは秘語{size}{letter}{index}の文だ。,秘語{size}{letter}{index}\n"
    for size in (2, 3)
    for letter in "abc"
    for index in range(size)
)
ITEM_FILES = {
    "vocabulary": "word,familiarity\n極秘甲,6\n極秘乙,5\n極秘丙,3\n極秘丁,2\n",
    "familiarity": "word,familiarity\n" + "".join(f"辞書語{n},{n / 10}\n" for n in range(10, 71)),
    "kanji_reading": "word,readings\n海月,くらげ/かいげつ\n蜥蜴,トカゲ\n躑躅,つつじ\n",
    "reading_span": SPAN_CSV,
}
ASSESSMENT_SETTINGS = """
[[assess.questions]]
name = "hand"
text = "利き手"
choices = ["右", "左"]
[[assess.questions]]
name = "books"
text = "月に読む本"
min = 0
max = 100
[[assess.questions]]
name = "remarks"
text = "ご意見"
[[assess.questions]]
name = "diagnosis"
text = "診断"
choices = ["診断あり", "診断なし"]
private = true
[[assess.writing]]
kind = "explain"
documents = ["兎"]
rounds = 2
minutes = 10
"""
SCRIPTED_ANSWERS = {
    "age_band": "20-24",
    "prefectures": ["Osaka", "abroad", "Osaka"],
    "field_of_study": "私の専門",
    "hand": "左",
    "books": "１２",
    "remarks": "私の意見",
    "diagnosis": "診断あり",
    "蜥蜴": "やもり",
    "text": "私の作文",
}


def write_item_bank(directory, **overrides):
    directory.mkdir(exist_ok=True)
    for stem, text in (ITEM_FILES | overrides).items():
        (directory / f"{stem}.csv").write_text(text, encoding="utf-8")
    return ItemBank(directory)


def write_item_files(study, **overrides):
    write_item_bank(study.private_directory, **overrides)
    return study


def get_correct_answer(answer_key, form, field):
    """Return the correct response to a test item. A word counts as known if its familiarity is above 4."""
    item = answer_key.get_item(form, field)
    if form.task == "vocabulary":
        return item["familiarity"] > 4
    return item["accepted"][0] if form.task == "kanji_reading" else item["prompt"]


class ScriptedFormPresenter:
    """Takes each value from `answers`, by field label or name, and otherwise answers tests correctly.

    It stops at form number `stop_at`, after saving a draft.
    """

    simulated = False

    def __init__(self, battery, participant_id, answers=None, stop_at=None):
        self.answer_key = AssessmentAnswerKey.from_battery(battery, participant_id)
        self.answers, self.stop_at, self.forms, self.drafts = answers or {}, stop_at, [], []

    def present_form(self, form, draft, save_draft):
        self.forms.append(form)
        self.drafts.append(draft)
        values = {field.name: self._get_value(form, field) for field in form.fields}
        if len(self.forms) == self.stop_at:
            if values:
                save_draft(FormResponse(values, 7))
            return None
        return FormResponse(values, 9)

    def _get_value(self, form, field):
        if form.task in self.answer_key.items_by_test:
            default = get_correct_answer(self.answer_key, form, field)
        else:
            default = {"choices": [], "text": "作文"}.get(field.kind, "")
        return self.answers.get(field.label, self.answers.get(field.name, default))


def run_scripted_assessment(study, participant="P01", answers=None, tasks=(), stop_at=None):
    """Return the presenter, with the assessment's result as `result`."""
    battery = AssessmentBattery(study, tasks)
    presenter = ScriptedFormPresenter(battery, participant, answers, stop_at)
    presenter.result = run_assessment(battery, participant, presenter)
    return presenter


def run_self_paced_session(study, participant):
    """Run a self-paced session for a participant who is not marked as simulated, with varying reading times."""
    rng = random.Random(participant)

    def advance_clock(display, keys):
        display.now_ms += rng.uniform(0, 200)

    return run_fake_session(study, FakeDisplay(advance_clock), participant=participant)


def read_first_scores(study):
    """Return the values that the first participant's row has."""
    return build_participant_table(study).iloc[0].dropna().to_dict()


def dump_directory(directory):
    """Return the names and contents of all files as one string, with tables as CSV."""
    parts = []
    for path in sorted(directory.rglob("*")):
        parts.append(str(path.relative_to(directory)))
        if path.suffix == ".parquet":
            parts.append(pd.read_parquet(path).to_csv())
        elif path.suffix == ".xlsx":
            parts += [
                sheet.to_csv() for sheet in pd.read_excel(path, None, header=None, engine="openpyxl").values()
            ]
        elif path.is_file() and path.suffix != ".png":
            parts.append(path.read_bytes().decode(errors="ignore"))
    return "\n".join(parts)
