import pytest

from tests.support.paradigm_studies import ITEMS, ScriptedDisplay, get_entry, run_method, write_paradigm_study
from yomiato.core.errors import YomiatoError
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.questions import scale
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.experiments.session.validation import check_session_texts
from yomiato.stimuli.documents import Question

CHOICE, SCALE, YES_NO = "1_a_q1", "2_a_q1", "p1_practice_q1"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_paradigm_study(tmp_path_factory.mktemp("study"))


@pytest.mark.parametrize(
    ("choice_keys", "position", "scale_keys", "rating"),
    [
        (["3"], 3, ["num_6"], 6),
        (["j", "space"], 1, ["j", "space"], 4),
        (["f", "space"], 3, ["f", "f", "space"], 3),
        (["j", "j", "j", "j", "space"], 1, [*"jjjjjj", "space"], 7),
        (["j", "2"], 2, [*"fffff", "j", "space"], 2),
    ],
)
def test_digits_and_three_keys_select_the_displayed_option(study, choice_keys, position, scale_keys, rating):
    display = ScriptedDisplay({CHOICE: choice_keys, SCALE: scale_keys})
    record = run_method(study, "self-paced", display, participant="".join(scale_keys).replace("_", ""))
    entry, [first_frame, *_] = get_entry(record, CHOICE), display.get_frames(CHOICE)
    displayed = first_frame.sprites[0].source.text.splitlines()[1:4]
    assert displayed == [["記者", "議員", "秘書"][number - 1] for number in entry["order"]]
    assert entry["response"] == displayed[position - 1]
    assert entry["key_ms"] - entry["onset_ms"] == 310 * len(choice_keys) - 10
    assert "space" not in first_frame.keys
    assert get_entry(record, SCALE)["response"] == rating


def test_choice_order_varies_by_participant_and_survives_a_resumption(tmp_path):
    study = write_paradigm_study(tmp_path)
    orders = set()
    for participant in "ABCDEF":
        first, second = ScriptedDisplay({CHOICE: ["escape"]}), ScriptedDisplay()
        with pytest.raises(YomiatoError, match="Escape"):
            run_method(write_paradigm_study(tmp_path), "self-paced", first, participant)
        study = write_paradigm_study(tmp_path, "seed = 2")
        orders.add(tuple(get_entry(run_method(study, "self-paced", second, participant), CHOICE)["order"]))
        assert first.messages[-1] in second.messages
    assert len(orders) > 2


def test_choices_keep_the_sheet_order_if_shuffling_is_off(tmp_path):
    study = write_paradigm_study(tmp_path, "[questions]\nshuffle_choices = false")
    assert get_entry(run_method(study, "self-paced"), CHOICE)["order"] == [1, 2, 3]


def test_timeout_counts_from_the_onset_and_gives_no_response_or_feedback(tmp_path):
    study = write_paradigm_study(tmp_path, "[questions]\ntimeout_ms = 2000\n[session]\nfeedback = true")
    display = ScriptedDisplay({YES_NO: ["nothing"], CHOICE: ["j", "j", "nothing"], SCALE: ["nothing"]})
    record = run_method(study, "self-paced", display)
    assert [(entry["response"], entry["key_ms"]) for entry in record.answers] == [(None, None)] * 3
    assert [timeout_ms for name, timeout_ms in display.timeouts_ms if name == CHOICE] == [2000, 1690, 1380]
    assert display.messages.count("時間切れです。") == 3 and "不正解です。" not in display.messages


def test_show_text_draws_the_prompt_below_the_text(tmp_path):
    display = ScriptedDisplay()
    run_method(write_paradigm_study(tmp_path, "[questions]\nshow_text = true"), "self-paced", display)
    prompt, text = display.get_frames(SCALE)[0].sprites
    assert text.source.screen.name == "2_a_p1"
    assert text.box[3] <= prompt.position[1] <= 1080 - (prompt.box[3] - prompt.box[1])


@pytest.mark.parametrize("point_count", range(2, 10))
def test_scale_labels_never_overlap_or_leave_the_line(study, point_count):
    for label_count in {2, point_count}:
        question = Question(
            "評定", None, (), point_count, ("まったく自然だとは思えない文である",) * label_count
        )
        characters = scale.compute_prompt_layout(question, MessageRenderer(study)).characters
        cells = [(glyph.line, glyph.cell + half) for glyph in characters for half in range(glyph.width)]
        assert len(set(cells)) == len(cells) and all(1 <= cell <= 106 for _, cell in cells)


def test_prompt_that_does_not_fit_is_reported_with_its_row(tmp_path):
    study = write_paradigm_study(tmp_path, items=ITEMS.replace("秘書", "とても長い選択肢が続く。" * 150))
    [problem] = check_session_texts(study, prepare_build(study))
    assert (problem.code, problem.location.row) == ("message-too-long", 3)
