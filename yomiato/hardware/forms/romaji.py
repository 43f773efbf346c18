"""Convert romaji to hiragana as it is typed, like an input method without kanji conversion."""

import re

_ROWS = {
    "": "あいうえお",
    "k": "かきくけこ",
    "s": "さしすせそ",
    "t": "たちつてと",
    "n": "なにぬねの",
    "h": "はひふへほ",
    "m": "まみむめも",
    "r": "らりるれろ",
    "g": "がぎぐげご",
    "z": "ざじずぜぞ",
    "d": "だぢづでど",
    "b": "ばびぶべぼ",
    "p": "ぱぴぷぺぽ",
    "c": "かしくせこ",
    **dict.fromkeys("xl", "ぁぃぅぇぉ"),
}
_GLIDES = ["ゃ", "ぃ", "ゅ", "ぇ", "ょ"]
_SYLLABLES = {
    **_ROWS,
    **{f"{c}y": [_ROWS[c][1] + glide for glide in _GLIDES] for c in "kstnhmrgzdbp"},
    **{c: [f"{i}ゃ", i, f"{i}ゅ", f"{i}ぇ", f"{i}ょ"] for c, i in [("sh", "し"), ("ch", "ち"), ("j", "じ")]},
    **{
        c: [i + glide for glide in _GLIDES]
        for c, i in [("jy", "じ"), ("cy", "ち"), ("th", "て"), ("dh", "で")]
    },
    **{c: [f"{u}ぁ", f"{u}ぃ", u, f"{u}ぇ", f"{u}ぉ"] for c, u in [("f", "ふ"), ("ts", "つ"), ("v", "ゔ")]},
    **dict.fromkeys(["xy", "ly"], _GLIDES),
    "y": ["や", "い", "ゆ", "いぇ", "よ"],
    "w": ["わ", "うぃ", "う", "うぇ", "を"],
}
_KANA_BY_ROMAJI = {
    **{c + vowel: kana for c, row in _SYLLABLES.items() for vowel, kana in zip("aiueo", row, strict=True)},
    **dict.fromkeys(["xtu", "ltu", "xtsu", "ltsu"], "っ"),
    **dict.fromkeys(["nn", "n'", "xn"], "ん"),
    "-": "ー",
}
_ROMAJI_PATTERN = re.compile(
    "|".join(sorted(_KANA_BY_ROMAJI, key=len, reverse=True))
    + r"|(?P<nasal>n(?=[^aiueoy])|m(?=[bp]))|(?P<double>[b-df-hj-mp-tv-z])(?=(?P=double))|t(?=ch)"
)


def to_kana(romaji: str, *, is_final: bool = False) -> str:
    """Convert each complete syllable of `romaji`, and keep other letters. If `is_final`, a trailing n becomes ん."""
    text = _ROMAJI_PATTERN.sub(
        lambda match: _KANA_BY_ROMAJI.get(match[0], "ん" if match["nasal"] else "っ"), romaji.lower()
    )
    return re.sub("n$", "ん", text) if is_final else text
