import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.study_factory import write_test_study
from yomiato import YomiatoError
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.items.markup import segment_markup
from yomiato.stimuli.layout.grid import Grid, compute_layout

TWO_LINES_OF_TEN = "[layout]\nlines = 2\ncells = 22\n"


def build_pages(directory, text, settings=""):
    study = write_test_study(directory, f'item,text\n1,"{text}"', TWO_LINES_OF_TEN + settings)
    return ["".join(c.text for c in screen.characters) for screen in prepare_build(study).screens.values()]


def test_page_ends_with_a_sentence_unless_fill_pages_is_set(tmp_path):
    text = "雨が|やんだ。|子どもたちは|広場へ|走って|いった。"
    assert build_pages(tmp_path, text) == ["雨がやんだ。", "子どもたちは広場へ走っていった。"]
    assert build_pages(tmp_path, text, "fill_pages = true") == [
        "雨がやんだ。子どもたちは広場へ",
        "走っていった。",
    ]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [("", "やってきた旅人は宿屋を探した。"), ("fill_pages = true", "旅人は宿屋を探した。")],
)
def test_named_region_moves_to_the_next_page(tmp_path, settings, expected):
    text = "山あいの|小さな|村から|やってきた|{crit:旅人は|宿屋を}|探した。"
    assert build_pages(tmp_path, text, settings)[1:] == [expected]


def test_page_does_not_end_between_a_region_and_its_spillover(tmp_path):
    text = "山あいの|小さな|村から|来た|若い|{crit:旅人たちは}|宿屋を|探した。"
    assert build_pages(tmp_path, text)[1:] == ["若い旅人たちは宿屋を探した。"]


def test_page_does_not_end_at_a_sentence_inside_a_region(tmp_path):
    text = "山あいの|村から|やってきた|{crit:旅人だ。|宿屋は}|遠かった。"
    assert build_pages(tmp_path, text)[1] == "やってきた旅人だ。宿屋は遠かった。"


def test_region_longer_than_a_page_needs_a_marked_break(tmp_path):
    text = "{crit:山あいの|小さな|村から|来た|旅人たちは|%s宿屋を|探した。}"
    with pytest.raises(YomiatoError, match=r'row 2, column text: region "crit" does not fit'):
        build_pages(tmp_path, text % "")
    assert build_pages(tmp_path, text % "\n---\n")[1] == "宿屋を探した。"


@given(st.lists(st.lists(st.integers(1, 8), min_size=1, max_size=3), min_size=1, max_size=12))
def test_each_page_has_as_many_whole_sentences_as_fit(word_lengths):
    sentences = ["|".join("あ" * length for length in lengths) + "。|" for lengths in word_lengths]

    def count_lines(source):
        return compute_layout(segment_markup(source), Grid(lines=99, cells=22))[-1].line

    expected_pages = [sentences[0]]
    for sentence in sentences[1:]:
        if count_lines(expected_pages[-1] + sentence) <= 3:
            expected_pages[-1] += sentence
        else:
            expected_pages.append(sentence)
    characters = compute_layout(segment_markup("".join(sentences)), Grid(lines=3, cells=22))
    assert [(c.page, c.text) for c in characters] == [
        (page, character)
        for page, source in enumerate(expected_pages, 1)
        for character in source.replace("|", "")
    ]
