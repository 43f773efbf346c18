"""The short-unit morpheme, and the part-of-speech categories that the rules use."""

from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cache


class Boundary(IntEnum):
    """The largest unit that ends between two short units."""

    SHORT = 0
    LONG = 1
    BUNSETSU = 2


SHORT, LONG, BUNSETSU = Boundary


class Category(IntEnum):
    """A coarse part-of-speech category."""

    NOUN = auto()
    NAME = auto()
    NUMERAL = auto()
    PRONOUN = auto()
    ADJECTIVAL_NOUN = auto()
    PREFIX = auto()
    SUFFIX = auto()
    VERB = auto()
    ADJECTIVE = auto()
    ADVERB = auto()
    STANDALONE = auto()
    """An adnominal, a conjunction or an interjection."""
    PARTICLE = auto()
    AUXILIARY = auto()
    OPENING = auto()
    CLOSING = auto()
    PUNCTUATION = auto()
    SYMBOL = auto()
    SPACE = auto()


CATEGORY_BY_POS_PREFIX = {
    "名詞-固有名詞": Category.NAME,
    "名詞-数詞": Category.NUMERAL,
    "名詞-助動詞語幹": Category.AUXILIARY,
    "名詞": Category.NOUN,
    "記号": Category.NOUN,
    "代名詞": Category.PRONOUN,
    "形状詞-助動詞語幹": Category.AUXILIARY,
    "形状詞": Category.ADJECTIVAL_NOUN,
    "接頭辞": Category.PREFIX,
    "接尾辞": Category.SUFFIX,
    "動詞": Category.VERB,
    "形容詞": Category.ADJECTIVE,
    "副詞": Category.ADVERB,
    "助詞": Category.PARTICLE,
    "助動詞": Category.AUXILIARY,
    "補助記号-括弧開": Category.OPENING,
    "補助記号-括弧閉": Category.CLOSING,
    "補助記号-句点": Category.PUNCTUATION,
    "補助記号-読点": Category.PUNCTUATION,
    "補助記号": Category.SYMBOL,
    "空白": Category.SPACE,
    "": Category.STANDALONE,
}
"""The category for each prefix of a UniDic part of speech. The first matching prefix applies."""


NOMINAL = {
    Category.NOUN,
    Category.NAME,
    Category.NUMERAL,
    Category.PRONOUN,
    Category.ADJECTIVAL_NOUN,
    Category.SUFFIX,
}
COMPOUNDING = NOMINAL | {Category.PREFIX}
SYMBOLIC = {Category.OPENING, Category.CLOSING, Category.PUNCTUATION, Category.SYMBOL, Category.SPACE}
COMMON_NOUN = "名詞-普通名詞-一般"


@dataclass(slots=True, eq=False)
class Morpheme:
    """A short unit with its dictionary fields. Instances are cached and shared, so must not be mutated."""

    text: str
    """The surface form, with ASCII converted to full width as in the dictionary."""
    pos: str
    lemma: str = ""
    reading: str = ""
    form: str = ""
    """The inflected form, such as 連用形-一般. Empty for a word that does not inflect."""
    base: str = ""
    """The uninflected word, spelled as in the text."""
    origin: str = ""
    """和 for a native word, 漢 for a Sino-Japanese one, and so on."""
    category: Category = field(init=False)

    def __post_init__(self) -> None:
        self.category = _get_category(self.pos)

    @property
    def is_adverbial(self) -> bool:
        """Whether this noun or suffix can modify a verb without a particle: 今日, 後."""
        return self.pos.endswith("副詞可能")

    @property
    def is_counter(self) -> bool:
        """Whether this can follow a numeral as its counter or unit."""
        return self.category is Category.SUFFIX or "助数詞" in self.pos

    @property
    def is_number(self) -> bool:
        """Whether this is a numeral, or a dictionary entry that joins a numeral and its counter."""
        return self.category is Category.NUMERAL or self.lemma in ("一人", "二人")

    @property
    def modifies_noun(self) -> bool:
        """Whether this is an adnominal or is in the attributive form."""
        # The tagger often labels the attributive form as the terminal form, which is spelled the same.
        return self.form.startswith(("連体", "終止")) or self.pos == "連体詞"

    @property
    def is_katakana(self) -> bool:
        """Whether `text` starts and ends with katakana."""
        return "ァ" <= self.text[:1] <= "ヺ" and "ァ" <= self.text[-1] <= "ー"

    @property
    def is_latin(self) -> bool:
        """Whether `text` ends with a full-width Latin letter."""
        return "Ａ" <= self.text[-1:] <= "ｚ"


@cache
def _get_category(pos: str) -> Category:
    return next(category for prefix, category in CATEGORY_BY_POS_PREFIX.items() if pos.startswith(prefix))


SENTINEL = Morpheme("", "補助記号-句点")
"""Padding for both ends of a sentence, so that the rules can index past them."""
