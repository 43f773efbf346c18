import pytest

from yomiato.stimuli.segmentation import segment


@pytest.mark.parametrize(
    "expected",
    [
        "1900 年 代 の 11 日",
        "2人 と 12 人",
        "当駅 は 市内 に ある",
        "隣国 と も 話す",
        "ミウラ ・ ザビエラ",
        "ラブ ストーリー と ハイ クラス",
        "ドイツ キリスト 教 と タタールスタン の ザトウクジラ",
        "コンピュータ エンターテインメント レーティング 機構",
        "佐藤 天彦 の 3 勝 目",
        "𠮷 ☆ 」 、",
    ],
)
def test_segment_finds_short_units_that_the_dictionary_lacks(expected):
    assert segment(expected.replace(" ", "")).units("suw") == expected.split()


def test_segment_tags_a_noun_after_a_temporal_noun_as_a_noun():
    assert segment("昨日店で").layer("suw")[1][2:5] == ("店", "名詞-普通名詞-一般", "ミセ")
