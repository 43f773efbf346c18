import pytest
import regex

from yomiato.stimuli.segmentation import segment


def format_boundaries(text):
    """Return the text with / after each long unit and | after each bunsetsu."""
    separators = {start: "/" for start, _ in text.spans("luw")} | {
        start: "|" for start, _ in text.spans("bunsetsu")
    }
    return "".join(separators.get(i, "") + letter for i, letter in enumerate(text.string))[1:]


@pytest.mark.parametrize(
    "expected",
    [
        "記者/が|非難し/た|議員/は|誤り/を|認め/た/。",
        "昨日|先生/が|生徒/を|ほめ/てい/た/。",
        "雨/が|降る/かもしれない/ので/、|傘/を|持っ/ていく/。",
        "税制/について|話し合わ/なければならない/。",
        "姉/は|新しい|職/に|つい/ている/。",
        "講師/として|働く/ことができる/。",
        "弟/は|逃げよう/と|し/て|転ん/だ/。",
        "雪解け/という|言葉/が|好き/だ/と|いう/。",
        "鳥/の|よう/に|飛べる/よう/に|なっ/た/。",
        "2021年/4月/1日/に|約1,200人/が|集まっ/た/。",
        "全長/3.5km/の|橋/の|3分の2/が|沈ん/だ/。",
        "福井県|敦賀市/に|住む|マリア・ロペス氏/です/。",
        "会議終了後|社長/は|何/も|言わ/なかっ/た/。",
        "その|ため|列車/は|3回|停車し/た/。",
        "彼/の|説明/は|誤解されやすい/。",
        "後ほど|お伝えし/ます/。",
        "母/は|「/もう|寝る/」/と|言っ/た/。",
        '母/は|"/もう|寝る/"/と|言っ/た/。',
        "でも/、|病院/の|待ち時間/は|長い/。",
        "New York/で|iPhone/を|買っ/た/。",
        "\u3000/春/が|来/た/。",
        "昨日|店/で|作家/に|会っ/た/。",
        "湖畔/の|町/と|南アジア/を|巡る/。",
        "京都大学|法学部/を|出/た/。",
        "1985年|東京/に|移り/、|1998年長野オリンピック/に|出/た/。",
        "19日|都内/で|第3回アジア会議/が|開か/れ/た/。",
        "乗客/2人/は|予定通り|3日/に|着い/た/。",
        "都市間バス/は|比較的|安価/だ/。",
        "県内/（/離島/を/除く/）/で|雪/が|降る/とともに|風/も|強まっ/た/。",
        "（/1/）|見た目/は|今シーズン/も|変わら/ない/。",
        "栄養たっぷり/の|汁/に|ほっとする/。",
        "夜/9時/〜/午前/1時",
    ],
)
def test_segment_finds_long_units_and_bunsetsu(expected):
    assert format_boundaries(segment(regex.sub("[/|]", "", expected))) == expected


def test_segment_splits_a_long_gloss_like_other_text():
    gloss = "兄が去年の夏に駅の前の古い店で母のために買った"
    assert (
        len(segment(f"時計（{gloss}）を見た").units("bunsetsu")) == len(segment(gloss).units("bunsetsu")) + 1
    )


def test_segment_ends_bunsetsu_at_spaces_except_in_names():
    assert segment("山田 太郎が 大学 図書館を 見た").units("bunsetsu") == [
        "山田 太郎が",
        "大学",
        "図書館を",
        "見た",
    ]
