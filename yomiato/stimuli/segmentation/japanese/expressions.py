"""Multiword expressions that form one long unit: NINJAL's compound particles and auxiliaries, and idioms."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from yomiato.stimuli.segmentation.japanese.morphemes import COMMON_NOUN, Category, Morpheme


class MultiwordExpression(NamedTuple):
    """The morphemes from index `start` up to `end` of a sentence, and their joint part of speech."""

    start: int
    end: int
    pos: str


class MatchContext(NamedTuple):
    """The first and last morpheme of a candidate expression, and the morphemes on either side of it."""

    before: Morpheme
    first: Morpheme
    last: Morpheme
    after: Morpheme


def _is_any_context(context: MatchContext) -> bool:
    return True


def _is_after_predicate(context: MatchContext) -> bool:
    return bool(context.before.form) or (
        context.before.category is Category.CLOSING and context.first.lemma == "事"
    )


def _is_conjunctive(context: MatchContext) -> bool:
    return context.first.pos == "助詞-接続助詞" and context.first.text not in ("ちゃ", "じゃ")


def _is_copula(context: MatchContext) -> bool:
    is_compound = context.last.text == "あり" and context.after.category is Category.VERB
    return not is_compound and (
        context.first.category is Category.AUXILIARY or context.first.pos == "助詞-格助詞"
    )


def _is_nominalizer(context: MatchContext) -> bool:
    return (
        bool(context.before.form)
        and context.first.category is Category.PARTICLE
        and context.last.text != "なら"
    )


def _is_grammaticalized(context: MatchContext) -> bool:
    """Return whether the verb is part of a particle: true in 件について話す, false in 職についている."""
    if context.last.text == "て":
        return context.after.lemma not in ("居る", "おる", "仕舞う") and context.after.text not in (
            "いく",
            "いっ",
            "き",
            "くる",
        )
    if context.last.form.startswith("連用"):
        return context.after.lemma not in ("た", "て", "ます", "たい", "ながら", "たり", "そう", "易い")
    return context.last.form.startswith(("連体", "終止", "仮定")) or not context.last.form


def _is_after_extent(context: MatchContext) -> bool:
    """Return whether に渡り follows a period or range, as opposed to a location."""
    is_extent = context.before.is_adverbial or context.before.is_counter
    return _is_grammaticalized(context) and (
        (is_extent and context.before.text not in "手国島") or context.before.text in ("長期", "多岐", "全般")
    )


def _is_role_marker(context: MatchContext) -> bool:
    """Return whether と+し+て means "as" (講師として), as opposed to following a quoted clause or an adverb."""
    is_quoted = (
        context.before.form.startswith(("終止", "意志", "命令")) or context.before.category is Category.ADVERB
    )
    return _is_grammaticalized(context) and not is_quoted and context.before.pos != "形状詞-タリ"


def _is_before_noun(context: MatchContext) -> bool:
    """Return whether と+いう modifies a noun (雪という意味), as opposed to meaning "they say"."""
    if not context.last.form.startswith(("連体", "終止")) and context.last.text != "た":
        return False
    if context.after.category in (Category.PARTICLE, Category.AUXILIARY):
        return context.after.text in ("の", "ん", "より", "よう", "だけ")
    return context.after.category is not Category.CLOSING and context.after.pos != "補助記号-句点"


def _is_example_marker(context: MatchContext) -> bool:
    return _is_grammaticalized(context) and context.after.text != "と"


def _is_concessive(context: MatchContext) -> bool:
    return bool(context.before.form) and (
        context.before.lemma in ("た", "ない", "居る", "有る", "無い")
        or context.after.category is Category.PUNCTUATION
    )


def _is_clause_initial(context: MatchContext) -> bool:
    is_initial = (
        context.before.category in (Category.PUNCTUATION, Category.OPENING, Category.SPACE)
        or context.before.pos == "接続詞"
    )
    return (
        is_initial
        and context.after.lemma not in ("居る", "有る", "無い")
        and context.after.category is not Category.AUXILIARY
    )


AUXILIARY, CASE, CONJUNCTIVE = "助動詞", "助詞-格助詞", "助詞-接続助詞"

# Each rule is a part of speech, a condition and patterns. In a pattern, "+" separates short units and "/"
# separates alternatives. A short unit matches by surface form or by lemma.
EXPRESSION_RULES: list[tuple[str, Callable[[MatchContext], bool], str]] = [
    (
        AUXILIARY,
        _is_conjunctive,
        """て+居る/有る/おる/行く/来る/仕舞う/置く/見る/呉れる/下さる/貰う/頂く/遣る/参る/いらっしゃる/欲しい
        て+も+良い て+は+成る/行く+ない/ず て+は+成る/行く+ます+ず て+なら+ない つつ+有る ば+良い""",
    ),
    (
        AUXILIARY,
        _is_copula,
        "で+有る/無い/御座る で+は+無い じゃ+無い で+も+有る で+は+あり+ませ+ん じゃ+あり+ませ+ん で+御座る+ます",
    ),
    (
        AUXILIARY,
        _is_nominalizer,
        "の+だ/です/で の+で+有る の+で+は+無い の+じゃ+無い の+で+は+あり+ませ+ん",
    ),
    (
        AUXILIARY,
        _is_after_predicate,
        """事+が+出来る/有る 事+に/と+成る/為る 事+は/も+無い 事+も+ある 事+も+あり+ます
        たら+良い しか+無い まで+も+無い
        なけれ/ね+ば+成る/行く+ない/ず なけれ/ね+ば+成る/行く+ます+ず
        なく+て+は+成る/行く+ない/ず なく+て+は+成る/行く+ます+ず
        ない+と+いけ+ない ない+と+いけ+ませ+ん ざる+を+得る+ない/ず
        ざる+を+得る+ます+ず 訳+に+は+行く+ない/ず 訳+に+は+行く+ます+ず""",
    ),
    (
        AUXILIARY,
        _is_any_context,
        """か+も+知れる+ない/ず か+も+知れる+ます+ず に+過ぎる+ない/ず に+過ぎる+ます+ず
        に+違い+無い に+違い+あり+ませ+ん""",
    ),
    (
        CASE,
        _is_grammaticalized,
        """に+つい/おい/於い/とっ/よっ/因っ/依っ/関し/対し/際し/わたっ/亘っ/あたっ/当たっ+て
        に+おけ/於け+る に+おける に+よる+と に+よれ+ば に+より+ます+と
        に+つき/おき/より/関し/対し/とり+まし+て
        に+より/よる/因る/依る/対し/際し/つき/わたり/わたる/亘り/亘る
        を+通じ/以っ/以+て から+する+と から+すれ+ば と+し+まし+て""",
    ),
    (CASE, _is_before_noun, "と/って+いう と+いっ+た"),
    (CASE, lambda context: context.last.text.endswith("する"), "に+関する/対する"),
    (CASE, lambda context: bool(context.before.form) or "サ変" in context.before.pos, "に+あたり/当たり"),
    (
        CASE,
        lambda context: context.before.is_counter or context.before.category is Category.PRONOUN,
        "を+もっ+て",
    ),
    (CASE, _is_after_extent, "に+渡り/渡る に+渡っ+て"),
    (CASE, _is_example_marker, "を+はじめ/始め"),
    (CASE, _is_role_marker, "と+し+て"),
    (CASE, _is_after_predicate, "為+の 際+に"),
    (CONJUNCTIVE, _is_concessive, "もの+の"),
    (
        CONJUNCTIVE,
        _is_after_predicate,
        "為+に うえ/上+で と+共+に と+し+たら と+すれ+ば から+に+は に+つれ/連れ に+つれ/連れ/従っ/したがっ+て",
    ),
    (
        CONJUNCTIVE,
        _is_any_context,
        """に+も+かかわら/関わら/拘ら/拘わら+ず から+と+いっ/言っ+て と+は+いえ と+いえ+ども と+いっ+て+も
        に+せよ に+つれ に+つれ+て""",
    ),
    ("助詞-副助詞", _is_any_context, "だけ+で+なく のみ+なら+ず"),
    (
        "接続詞",
        _is_clause_initial,
        """で+も/は だ+が/から/けど です+が/から する+と ところ+が/で それ+で+も それ+から それ+と+も
        しかし+ながら したがっ/従っ/よっ+て に+も+かかわら/関わら/拘ら+ず と+は+いえ それ+故""",
    ),
    ("接続詞", _is_any_context, "又+は 並び+に ちなみ/因み+に"),
    (
        "副詞",
        lambda context: _is_clause_initial(context) and context.after.category is not Category.VERB,
        "何+より",
    ),
    (
        "副詞",
        lambda context: context.after.category not in (Category.VERB, Category.PARTICLE),
        "なん+と 今+や",
    ),
    (
        "副詞",
        _is_any_context,
        """少なく/すくなく+とも 少なく+と+も もし+か+し+たら/て もし+か+する+と どう+し+て+も 何+と+なく/か
        何+だ+か 必ず+しも やむ+を+得+ず 要する+に""",
    ),
    ("副詞", _is_grammaticalized, "どう+し+て"),
    ("副詞", lambda context: not context.before.form and context.before.text != "の", "間/ま+も+なく"),
    ("連体詞", _is_any_context, "主/確固/最+たる"),
    ("連体詞", lambda context: context.after.category is Category.NOUN, "ちょっと+し+た"),
    ("代名詞", _is_any_context, "貴方+がた"),
    (COMMON_NOUN, lambda context: context.before.text != "を", "見+た+目"),
    (COMMON_NOUN, _is_any_context, "我が+国/家"),
    ("形状詞-一般", _is_any_context, "いい+加減"),
]


class _TrieNode(NamedTuple):
    children: dict[str, "_TrieNode"]
    rules: list[tuple[str, Callable[[MatchContext], bool]]]


def _build_trie() -> _TrieNode:
    root = _TrieNode({}, [])
    for pos, condition, patterns in EXPRESSION_RULES:
        for pattern in patterns.split():
            for spelling in product(*(part.split("/") for part in pattern.split("+"))):
                node = root
                for key in spelling:
                    node = node.children.setdefault(key, _TrieNode({}, []))
                node.rules.append((pos, condition))
    return root


_TRIE = _build_trie()


def find_expressions(morphemes: Sequence[Morpheme]) -> Iterator[MultiwordExpression]:
    """Yield the leftmost longest matches in `morphemes`, which must begin and end with `SENTINEL`."""
    previous_end = 0
    for start, first in enumerate(morphemes):
        if start >= previous_end and (first.text in _TRIE.children or first.lemma in _TRIE.children):
            expression = _match_longest(morphemes, start, start, _TRIE)
            if expression:
                previous_end = expression.end
                yield expression


def _match_longest(
    morphemes: Sequence[Morpheme], start: int, end: int, node: _TrieNode
) -> MultiwordExpression | None:
    keys = node.children.keys() & (morphemes[end].text, morphemes[end].lemma)
    longer_matches = [
        expression
        for key in keys
        if (expression := _match_longest(morphemes, start, end + 1, node.children[key]))
    ]
    if longer_matches:
        return max(longer_matches)
    for pos, condition in node.rules:
        if condition(
            MatchContext(morphemes[start - 1], morphemes[start], morphemes[end - 1], morphemes[end])
        ):
            return MultiwordExpression(start, end, pos)
    return None
