import pytest

from tests.support.summarizer_texts import (
    BUSES_SENTENCE,
    MAYOR_SENTENCE,
    parse_english_sentences,
    prune_sentences,
)
from yomiato import segment


def build_japanese_sentence(marked, heads):
    phrases = marked.split("|")
    text = segment("".join(phrases), [len("".join(phrases[:n])) for n in range(1, len(phrases) + 1)])
    spans = zip(text.layer("bunsetsu"), heads, strict=True)
    return text.replace_layer("bunsetsu", (span._replace(head=head) for span, head in spans))


def test_pruning_retains_obligatory_english_words(tmp_path):
    assert prune_sentences(parse_english_sentences(tmp_path, MAYOR_SENTENCE, BUSES_SENTENCE)) == [
        "Ana Ruiz opened a new bridge.",
        "Buses will not rely on ferries and barges.",
    ]


@pytest.mark.parametrize(
    ("marked", "heads", "expected"),
    [
        ("昨日、|市長が|駅前で|橋を|開通させた。", [4, 4, 4, 4, -1], "市長が橋を開通させた。"),
        (
            "また、|市長は|「急いで|橋を|直す」と|述べた。",
            [5, 5, 4, 4, 5, -1],
            "市長は「急いで橋を直す」と述べた。",
        ),
        ("昨日、|兄は|千と|千尋の|神隠しを|見た。", [5, 5, 3, 4, 5, -1], "兄は千と千尋の神隠しを見た。"),
        ("昨日、|アッ|バス首相が|声明を|出した。", [4, 2, 4, 4, -1], "アッバス首相が声明を出した。"),
        ("また、|地震に|よる|被害が|広がった。", [4, 2, 3, 4, -1], "地震による被害が広がった。"),
        ("また、|橋が|落ちた|ことを|知った。", [4, 2, 3, 4, -1], "橋が落ちたことを知った。"),
        ("今年、|日本、|韓国、|中国が|参加した。", [4, 2, 3, 4, -1], "日本、韓国、中国が参加した。"),
        ("雨が|降れば、|試合は|中止される。", [1, 3, 3, -1], "雨が降れば、試合は中止される。"),
        (
            "兄は|駅へ|走り、|切符を|窓口で|買った。",
            [2, 2, 5, 5, 5, -1],
            "兄は駅へ走り、切符を窓口で買った。",
        ),
        ("朝、|ゆっくり|歩いた。", [2, 2, -1], "朝、ゆっくり歩いた。"),
    ],
)
def test_pruning_retains_obligatory_bunsetsu(marked, heads, expected):
    assert prune_sentences(build_japanese_sentence(marked, heads)) == [expected]
