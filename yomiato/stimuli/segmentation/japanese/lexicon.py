"""Word classes that UniDic's parts of speech do not distinguish.

Entries are lemmas, unless a class's docstring says that they are surface forms.
"""


def _parse_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


CONNECTORS = _parse_word_set("・ ＝ ＆ ． ＠ ／ ＋ － ‐ − ’ ＇ ＿ ： × 〜 ～ ☆ ★")
"""Symbols that join two nouns into one."""
RANGE_SYMBOLS = _parse_word_set("－ ‐ − 〜 ～")
NUMBER_PREFIX_SYMBOLS = _parse_word_set("＃ ＄ £ ￡ ¥ ￥ € № ± − § ＋")

SHORT_LOANWORDS = _parse_word_set(
    """イン オン オフ ハイ ロー ノー マイ イー ワン ツー フル ミニ プロ メガ ネオ エコ レア ソロ ラブ デス
    キー カー バー バス ガス ビル ドア ペン ジム ゴム ヘア ケア ログ ロゴ デモ メモ ピザ パン ハム ロボ
    ラン ラボ スパ コア ロス チリ アイ デイ ツナ"""
)
"""Two-kana surface forms that are more often a word in a compound than a fragment of a name."""
NAME_ENDINGS = _parse_word_set(
    "マン トン ドン ソン ロン リア シー ニー ディ スタン バーグ ベルク ブルク シャー ヴィル"
)

FORMAL_NOUNS = _parse_word_set("為 侭 所 他 内 際 旨 事 物 筈 訳 通り 度 頃 故")
"""Semantically light nouns that end a clause."""

ADVERBIAL_NOUNS = _parse_word_set(
    """今 今回 現在 当時 実際 本来 以後 以来 以前 以降 今後 最近 近年 当初 結局 一方 昔 将来 元来 従来
    普段 通常 今日 昨日 明日 先日 同日 翌日 後日 当日 前日 本日 連日 今朝 今夜 今晩 昨夜 昨晩 前夜 翌朝
    午前 午後 夕方 週末 先程 後程 今度 今週 先週 来週 翌週 今月 先月 来月 翌月 今年 昨年 去年 来年 同年
    翌年 後年 晩年 毎日 毎朝 毎晩 毎週 毎月 毎年 毎回 長年 一時 一瞬 当分 終日 早速 是非 抑 元々 嫌々
    時々 全て 殆ど 多く 一切 多数 大変 其々 各自 各々 皆 全部 自ら 一番 絶対 正直 結果 以下 沢山 少々
    若干 多少 大体 結構 色々 全然 一応 偶然 事実 反面 相当 唯一 無事 一生 再度 常時 随時 別途 即日 年々
    内心 昨今 生前 大概 段々 最低限 幾分 今季 昨季 極力"""
)
"""Nouns that are far more often adverbs than the first part of a compound."""
NON_ADVERBIAL_COMPOUNDS = _parse_word_set(
    "今年度 今シーズン 今大会 今国会 今世紀 今場所 今学期 毎日新聞 毎日放送 唯一無二"
)
NOUNS_TAGGED_AS_SUFFIXES = _parse_word_set(
    "店 家 車 人 町 街 駅 金 酒 国 村 島 山 川 海 水 本 手 犬 船 橋 寺 城 薬 歌 花 鳥 魚 肉"
)
"""Surface forms that the tagger labels as a suffix after any noun, as in 昨日店で."""

ADVERBIAL_ENDINGS = _parse_word_set(
    """後 以降 以後 以来 以前 以上 間 年間 頃 ごろ 現在 当時 当初 直後 直前 間際 通り あたり 当たり
    同様 懸命 自ら 次第 どおり とも"""
)
"""Surface forms that end a compound and make it an adverb."""

SUFFIX_LIKE_NOUNS = _parse_word_set("自身 自体 以外 以下 以内 未満 前後 程度 全体 限定 専用 早々 版 無し")

DATES = _parse_word_set(
    """今年 昨年 去年 来年 同年 翌年 前年 同日 翌日 今月 先月 来月 同月 翌月 毎年 毎月 毎週 毎日 過去
    今日 本日 昨日 明日 翌朝 今朝 今夜 昨夜 午前 午後 朝 夜"""
)
"""Temporal nouns that a more specific time can follow within one bunsetsu."""
TIMES_OF_DAY = _parse_word_set(
    "午前 午後 正午 未明 朝 夜 深夜 早朝 夕 夕方 月曜 火曜 水曜 木曜 金曜 土曜 日曜"
)

ADMINISTRATIVE_DIVISIONS = _parse_word_set("都 道 府 県 州 郡 市 区 町 村")
TOPONYM_SUFFIXES = ADMINISTRATIVE_DIVISIONS | _parse_word_set("川 山 湖 湾 海 島 諸島 半島 山脈 地方")
EVENTS = _parse_word_set("大会 オリンピック 五輪 選手権 ワールド グランプリ 万博 地震 選挙 協定")
"""Nouns that head an event name, which can include a year."""
INSTITUTIONS = _parse_word_set("大学 院 省 庁")
DEPARTMENTS = _parse_word_set("部 学部 科 学科 局 課 院 校舎 キャンパス")
HONORIFICS = _parse_word_set("氏 さん 様 さま 君 くん ちゃん 卿 先生")
LIGHT_VERBS = _parse_word_set("為る 出来る 致す 為さる 下さる 頂く 願う 申し上げる")
COMPOUNDING_ADJECTIVES = _parse_word_set("深い 臭い 懐こい 易い 難い 辛い")
