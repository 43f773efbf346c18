import pytest

from tests.support.paradigm_studies import ScriptedDisplay, run_method, write_paradigm_study
from yomiato.core.errors import YomiatoError

ITEMS = """\
item,role,block,text
p1,practice,,練習です。
1,item,A,雨が降った。
2,item,A,風が吹いた。
3,item,B,雪が積もった。
"""


def list_steps(display):
    """Return the name of each screen, and "break" for each break, in order."""
    names = [
        name or "break" for name, frame in display.frames if name or "休憩" in frame.sprites[0].source.text
    ]
    return list(dict.fromkeys(names)), names.count("break")


@pytest.mark.parametrize(
    ("list_number", "expected"),
    [(1, ["p1_p1", "1_p1", "2_p1", "break", "3_p1"]), (2, ["p1_p1", "3_p1", "break", "1_p1", "2_p1"])],
)
def test_requested_list_orders_the_blocks_with_one_break_between_them(tmp_path, list_number, expected):
    study, display = write_paradigm_study(tmp_path, items=ITEMS), ScriptedDisplay()
    assert run_method(study, "self-paced", display, list_number=list_number).plan.list == list_number
    assert list_steps(display) == (expected, 1)


def test_unknown_list_is_rejected_before_any_screen(tmp_path):
    study, display = write_paradigm_study(tmp_path, items=ITEMS), ScriptedDisplay()
    with pytest.raises(YomiatoError, match="3"):
        run_method(study, "self-paced", display, list_number=3)
    assert not display.frames and not study.data_directory.exists()
