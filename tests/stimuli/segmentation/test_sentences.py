import pytest

from yomiato.stimuli.segmentation import segment


@pytest.mark.parametrize(
    "sentences",
    [
        ["雨だ。", "「帰る。すぐ帰る。」と言った。", "本当？", "うん！"],
        ["「行こう。」", "「うん。」"],
        ["値は3.5だ．", "次も同じだ．"],
        ["Yahoo!ニュースを見て、なぜ？と思った。"],
        ["兄はMr. Brownに会った。"],
        ["「閉じ忘れた。", "次の文。"],
        ["Dr. J. Smith paid $3.50, e.g. Monday.", ' "Why?" she asked.', " No!"],
        ["वह आया।", " वह गया।"],
        ["見出し", "\n\n\u3000本文。\u3000"],
    ],
)
def test_segment_finds_sentence_boundaries(sentences):
    assert segment("".join(sentences)).units("sentence") == [sentence.lstrip(" \n") for sentence in sentences]


@pytest.mark.parametrize("terminator", "︒｡︕﹗")
def test_compatibility_forms_of_punctuation_end_a_sentence(terminator):
    sentences = [f"雪が積もった{terminator}", f"道も凍った{terminator}"]
    assert segment("".join(sentences)).units("sentence") == sentences
