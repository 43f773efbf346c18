import itertools

from hypothesis import given
from hypothesis import strategies as st

from yomiato import segment
from yomiato.stimuli.layout.grid import PROHIBITED_AT_LINE_START, Grid, compute_layout

FRAGMENTS = [
    "猫が",
    "走った",
    "。",
    "、",
    "「あ」",
    "Wi-Fi",
    "１２３",
    "ｶﾞｲﾄﾞ",
    "か\u3099",
    "葛\U000e0100",
    "𠮟る",
    "…",
    " ",
    "\n",
    "　",
]
strings = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=60).map("".join).filter(str.strip)


def join_lines(characters):
    return ["".join(c.text for c in line) for _, line in itertools.groupby(characters, key=lambda c: c[:2])]


@given(strings, st.integers(12, 40), st.booleans())
def test_compute_layout_assigns_disjoint_cells_in_reading_order(string, cells, spacing):
    characters = compute_layout(segment(string), Grid(lines=3, cells=cells), spacing=spacing)
    assert "".join(c.text for c in characters if c.text != " ") == string.replace(" ", "").replace("\n", "")
    assert all(string.startswith(c.text, c.offset) for c in characters if c.text != " ")
    assert characters == sorted(characters)
    for _, group in itertools.groupby(characters, key=lambda c: c[:2]):
        line = list(group)
        assert [c.cell for c in line] == list(itertools.accumulate([1, *(c.width for c in line[:-1])]))
        assert line[-1].cell + line[-1].width <= cells - 1
        assert " " not in {line[0].text, line[-1].text}


@given(st.lists(st.text("あ亜", min_size=1, max_size=4).map(lambda s: s + "、"), min_size=2, max_size=30))
def test_compute_layout_fills_lines_and_breaks_only_between_bunsetsu(words):
    marks = list(itertools.accumulate(map(len, words)))
    expected = [""]
    for word in words:
        if len(expected[-1] + word) > 10:
            expected.append("")
        expected[-1] += word
    assert join_lines(compute_layout(segment("".join(words), marks), Grid(cells=22))) == expected


def test_compute_layout_fits_53_characters_and_never_starts_a_line_with_closing_punctuation():
    assert list(map(len, join_lines(compute_layout(segment("あ" * 54, range(55)), Grid())))) == [53, 1]
    for marks in ([55], range(56)):
        lines = join_lines(compute_layout(segment("あ" * 53 + "」。", marks), Grid()))
        assert len(lines) == 2
        assert lines[1][0] not in PROHIBITED_AT_LINE_START


def test_compute_layout_makes_ambiguous_characters_full_width_only_in_japanese():
    assert [c.width for c in compute_layout(segment("あ“é×”"), Grid())] == [2, 2, 1, 2, 2]
    assert {c.width for c in compute_layout(segment("“Привет” café×"), Grid())} == {1}


def test_compute_layout_does_not_split_a_bunsetsu_across_screens():
    characters = compute_layout(segment("あ" + "い" * 8, [1, 9]), Grid(lines=2, cells=12))
    assert {c.page for c in characters[1:]} == {2}
