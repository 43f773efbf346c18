"""Extract the terms (normalized content words) by which summarizers weight and compare sentences."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from yomiato.stimuli.text import Span
from yomiato.summaries.tokens import ensure_segmented, normalize_token

MIN_TERM_COUNT = 3
"""A sentence or pruned sentence with fewer terms is a fragment."""

_STOP_WORDS = """
    a an the this that these those some any each every no all both either neither such other another same own
    i me my mine we us our ours you your yours he him his she her hers it its they them their theirs one
    myself yourself himself herself itself ourselves themselves who whom whose which what when where why how
    am is are was were be been being have has had having do does did doing
    will would shall should can cannot could may might must
    s t d m ll re ve n don doesn didn isn aren wasn weren hasn haven hadn wouldn couldn shouldn
    of in on at by for with about against between among into onto through during before after above below
    to from up down out off over under within without upon per via
    and or but nor so yet if because as until while than though although whether since
    not very too also just only even still then there here now again once more most much many few however
"""
_FORMAL_NOUNS = "事 物 為 様 訳 筈 所 際 時 中 内 上 後 前 方 場合 他 侭 積もり 通り 度 間 頃 程度"
_LIGHT_VERBS = "言う 因る 拠る 対する 関する 於く 就く 付く"
STOP_WORDS, FORMAL_NOUNS, LIGHT_VERBS = (
    frozenset(words.split()) for words in (_STOP_WORDS, _FORMAL_NOUNS, _LIGHT_VERBS)
)

_CONTENT_POS_PATTERN = re.compile("名詞|動詞-一般|形容詞-一般|形状詞-一般")
_WORD_PATTERN = re.compile(r"\w+")
_STEMMER = Stemmer.Stemmer("english", 0)


def extract_stems(string: str) -> list[str]:
    """Return the English stems of the words in space-delimited text, without stop words."""
    words = _WORD_PATTERN.findall(unicodedata.normalize("NFKC", string).casefold())
    return list(filter(None, map(_stem_token, words)))


@lru_cache(maxsize=1 << 16)
def _stem_token(token: str) -> str:
    return "" if token in STOP_WORDS else _STEMMER.stemWord(token)


@lru_cache(maxsize=1 << 14)
def extract_japanese_words(sentence: str) -> tuple[Span, ...]:
    """Return the short units of `sentence` without punctuation. Only content words have a `lemma`."""
    words = []
    for span in ensure_segmented(sentence).layer("suw"):
        surface = sentence[span.start : span.end]
        if normalize_token(surface):
            lemma = normalize_token(span.lemma or surface) if _is_content_word(span) else ""
            words.append(Span(span.start, span.end, lemma, span.pos))
    return tuple(words)


def _is_content_word(span: Span) -> bool:
    has_content_pos = bool(_CONTENT_POS_PATTERN.match(span.pos))
    return has_content_pos and span.lemma not in FORMAL_NOUNS and span.lemma not in LIGHT_VERBS
