import pytest

from tests.support.paradigm_studies import ScriptedDisplay, run_method, write_paradigm_study
from yomiato.core.errors import YomiatoError
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.paradigms.base import load_paradigm_class
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.experiments.session.translation import write_message_file
from yomiato.experiments.session.validation import check_session_texts
from yomiato.study.paradigms import PARADIGMS


@pytest.mark.parametrize("value", ['["一枚目", "二枚目"]', '"""\n一枚目\n---\n二枚目\n"""'])
def test_instructions_have_numbered_pages(tmp_path, value):
    display = ScriptedDisplay()
    run_method(write_paradigm_study(tmp_path, f"[maze]\ninstructions = {value}"), "maze", display)
    assert display.messages[3:5] == [
        "一枚目\n（1／2）　スペースキー：次へ",
        "二枚目\n（2／2）　スペースキー：次へ",
    ]


@pytest.mark.parametrize("language", ["ja", "en"])
def test_written_file_reproduces_the_builtin_session(tmp_path, language):
    builtin, translated = ScriptedDisplay(), ScriptedDisplay()
    run_method(write_paradigm_study(tmp_path / "a", f'language = "{language}"'), "maze", builtin)
    study = write_paradigm_study(tmp_path / "b")
    write_message_file(study, language)
    run_method(study, "maze", translated)
    assert translated.messages == builtin.messages
    assert check_session_texts(study, prepare_build(study)) == []


def test_chinese_file_is_used_needs_a_font_and_is_never_overwritten(tmp_path, cli):
    study, display = write_paradigm_study(tmp_path), ScriptedDisplay()
    cli("messages", tmp_path, "--language", "zh")
    run_method(study, "self-paced", display)
    assert display.messages[0].startswith("按键检查：请按空格键。") and display.messages[-1].startswith(
        "实验结束"
    )
    [problem] = check_session_texts(study, prepare_build(study))
    assert problem.code == "missing-glyph" and "font.file" in problem.message
    with pytest.raises(YomiatoError, match="exists"):
        write_message_file(study)


@pytest.mark.parametrize("spec", PARADIGMS.values(), ids=PARADIGMS)
def test_chinese_file_replaces_every_text_for_participants(tmp_path, spec):
    study = write_paradigm_study(tmp_path)
    write_message_file(study, "zh")
    messages = MessageRenderer(study)
    assert load_paradigm_class(spec).format_instructions(study, messages).endswith("按空格键开始。")
    untranslated = {name for name, text in messages.overrides.items() if text.isascii()}
    assert untranslated == {
        *[
            "poor_calibration",
            "no_validation",
            "mean_error_deg",
            "max_error_deg",
            "rehearsal",
            "mouse_rehearsal",
        ]
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('ende = "x"', "Did you mean end"),
        ('end = "{advance.__class__}"', "cannot contain {advance.__class__}"),
        ('end = "{participant}"', "cannot contain {participant}"),
        ('end = "{advance:>999999999}"', "cannot contain"),
        ('end = "{"', "unmatched brace"),
        ("end = 3", "not a message"),
        ("end = ", "Invalid value"),
    ],
)
def test_invalid_message_stops_the_run_before_it_begins(tmp_path, line, expected):
    study = write_paradigm_study(tmp_path)
    (tmp_path / "messages.toml").write_text(line, encoding="utf-8")
    with pytest.raises(YomiatoError) as caught:
        run_method(study, "self-paced")
    assert expected in str(caught.value) and "messages.toml" in str(caught.value)
    assert not study.data_directory.exists()
