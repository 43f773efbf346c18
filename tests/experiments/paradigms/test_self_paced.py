import pytest

from tests.support.fake_devices import FakeDisplay, run_fake_session
from tests.support.paradigm_studies import ITEMS, ScriptedDisplay, get_entry, run_method, write_paradigm_study
from tests.support.study_factory import write_test_study
from yomiato.core.errors import YomiatoError
from yomiato.core.journal import Journal


def test_screen_is_presented_with_no_load_or_journal_write_between_windows(tmp_path, monkeypatch):
    calls, append = [], Journal.append

    def record_append(journal, event, **fields):
        calls.append(event)
        return append(journal, event, **fields)

    monkeypatch.setattr(Journal, "append", record_append)
    record = run_fake_session(write_test_study(tmp_path), FakeDisplay(before=calls.append))
    expected = ["load", "started", *["show", "wait"] * (1 + len(record.screens[0]["units"])), "clear"]
    assert calls[calls.index("started") - 1 : calls.index("screen_finished")] == expected


def test_text_without_the_selected_layer_is_read_by_bunsetsu(tmp_path):
    record = run_fake_session(write_test_study(tmp_path, settings='[self_paced]\nlayer = "region"'))
    layers = {record.plan.trials[screen["trial"] - 1][0]: screen["layer"] for screen in record.screens}
    assert layers == {"p1": "bunsetsu", "1": "region", "2": "region", "f1": "bunsetsu"}


@pytest.mark.parametrize(
    ("style", "sprite_counts"),
    [
        ("moving-window", [1, 2, 2, 2, 2]),
        ("cumulative", [1, 2, 3, 4, 5]),
        ("centred", [1] * 4),
        ("whole", [1]),
    ],
)
def test_fixation_cross_precedes_each_display_and_is_not_timed_as_reading(tmp_path, style, sprite_counts):
    study = write_paradigm_study(tmp_path, f'[session]\nfixation_ms = 500\n[self_paced]\ndisplay = "{style}"')
    display = ScriptedDisplay()
    entry = get_entry(run_method(study, "self-paced", display), "1_a_p1")
    cross, *frames = display.get_frames("1_a_p1")
    assert (cross.keys, cross.timeout_ms) == ([], 500)
    assert [len(frame.sprites) for frame in frames] == sprite_counts
    assert {key - flip for flip, key in zip(entry["flip_ms"], entry["key_ms"], strict=True)} == {300}
    assert (entry["display"], len(entry["units"])) == (style, 1 if style == "whole" else 4)


def test_whole_screen_of_two_sentences_gives_neither_a_time(tmp_path):
    items = ITEMS.replace("まず|練習を|", "はい。|練習を|")
    study = write_paradigm_study(tmp_path, '[self_paced]\ndisplay = "whole"', items)
    entry = get_entry(run_method(study, "self-paced"), "p1_practice_p1")
    assert (
        entry["flip_ms"][1] is entry["key_ms"][0] is None and entry["key_ms"][1] - entry["flip_ms"][0] == 300
    )


def test_resumed_session_keeps_its_display(tmp_path):
    with pytest.raises(YomiatoError, match="Escape"):
        run_method(write_paradigm_study(tmp_path), "self-paced", ScriptedDisplay({"1_a_p1": ["escape"]}))
    display = ScriptedDisplay()
    record = run_method(
        write_paradigm_study(tmp_path, '[self_paced]\ndisplay = "whole"'), "self-paced", display
    )
    assert {(entry["display"], entry["layer"]) for entry in record.screens} == {("moving-window", "bunsetsu")}
    assert any("線で隠されて" in message for message in display.messages)
