import random

import pytest

from tests.support.paradigm_studies import ITEMS, ScriptedDisplay, get_entry, run_method, write_paradigm_study
from tests.support.study_factory import write_test_study
from yomiato.core.errors import YomiatoError, get_problems
from yomiato.experiments.paradigms.maze import sample_sides

WORDS = [
    "まず",
    "練習を",
    "します。",
    "記者を",
    "批判した",
    "議員は",
    "辞めた。",
    "学生を",
    "助けた",
    "警官は",
    "戻った。",
]


class MazeDisplay(ScriptedDisplay):
    """Reads the two words from the frame's sprites, and presses the key on the correct one's side."""

    def __init__(self, wrong_words=(), side_keys="fj", **options):
        super().__init__(**options)
        self._wrong_words, self._side_keys = set(wrong_words), side_keys

    def _choose_key(self, display, keys):
        name, frame = self.frames[-1]
        if not name or "_q" in name or len(frame.keys) < 2:
            return super()._choose_key(display, keys)
        words = [
            sprite.source.text.splitlines()[sprite.box[1] // 96]
            for sprite in sorted(frame.sprites, key=lambda sprite: sprite.position)
        ]
        [correct_index] = [index for index, word in enumerate(words) if word in WORDS]
        return self._side_keys[correct_index ^ (words[correct_index] in self._wrong_words)]


@pytest.mark.parametrize("lab", ["", '[keys]\nyes = "f"\nno = "j"'])
def test_the_key_on_the_side_of_the_correct_word_is_correct(tmp_path, lab):
    record = run_method(write_paradigm_study(tmp_path, lab=lab), "maze", MazeDisplay())
    assert [entry["correct"] for entry in record.screens] == [[True] * 3, [True] * 4, [True] * 4]
    sides = [side for entry in record.screens for side in entry["sides"]]
    assert sides.count("left") in {5, 6} and len(record.answers) == 3


def test_redo_records_the_error_and_continues(tmp_path):
    record = run_method(write_paradigm_study(tmp_path), "maze", MazeDisplay(["批判した", "辞めた。"]))
    entry = get_entry(record, "1_a_p1")
    assert entry["correct"] == [True, False, True, False] and not entry["ends_trial"]
    times = zip(entry["flip_ms"], entry["key_ms"], entry["corrected_ms"], strict=True)
    assert [(key - flip, corrected and corrected - flip) for flip, key, corrected in times] == [
        (300, None),
        (300, 920),
    ] * 2
    assert len(record.answers) == 3


def test_stop_skips_the_rest_of_the_trial_even_after_a_resumption(tmp_path):
    items = ITEMS.replace(
        "記者を|{verb:批判した}|議員は|辞めた。", '"記者を|{verb:批判した}\n---\n議員は|辞めた。"'
    )
    study = write_paradigm_study(tmp_path, '[maze]\non_error = "stop"', items)
    with pytest.raises(YomiatoError, match="Escape"):
        run_method(study, "maze", MazeDisplay(["記者を"], scripts={"2_a_p1": ["escape"]}))
    record = run_method(study, "maze", MazeDisplay())
    assert [entry["step"] for entry in record.screens] == ["p1_practice_p1", "1_a_p1", "2_a_p1"]
    assert [entry["step"] for entry in record.answers] == ["p1_practice_q1", "2_a_q1"]
    assert get_entry(record, "1_a_p1")["units"] == [1] and record.is_finished


@pytest.mark.parametrize("count", [0, 1, 7, 16, 17, 333])
def test_sample_sides_is_balanced(count):
    differences = {2 * sample_sides(count, random.Random(seed)).count("left") - count for seed in range(20)}
    assert differences == ({-1, 1} if count % 2 else {0})


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [("x-x-x|けれども|眠るを|窓の。", "", "no-distractors"), ("けれども", "け" * 30, "maze-word-too-wide")],
)
def test_unusable_row_is_rejected_before_anything_is_stored(tmp_path, old, new, code):
    study = write_paradigm_study(tmp_path, items=ITEMS.replace(old, new))
    with pytest.raises(YomiatoError) as caught:
        run_method(study, "maze")
    assert [(problem.code, problem.location.row) for problem in get_problems(caught.value)] == [(code, 3)]
    assert not study.data_directory.exists()


def test_sheet_without_distractors_gets_one_error(tmp_path):
    with pytest.raises(YomiatoError, match=r"^the item sheet: no text has distractors[^\n]*$"):
        run_method(write_test_study(tmp_path), "maze")
