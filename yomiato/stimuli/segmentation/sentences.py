"""Sentence boundary detection and language detection."""

from collections.abc import Iterator
from itertools import accumulate

import regex

from yomiato.stimuli.segmentation.graphemes import WHITESPACE

BRACKETS = dict(zip("「『（(［[【〈《〔“", "」』）)］]】〉》〕”", strict=True))

_JAPANESE = r"\p{Hiragana}\p{Katakana}\p{Han}ー"
_CLOSERS = r"\p{Pe}\p{Pf}"
_ABBREVIATED_WORDS = r"\p{Lu}|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Sen|Rep|Rev|Capt|Lt|Col|Vol|vs|cf|e\.g|i\.e"
_ABBREVIATION = rf"(?<![\p{{Lu}}\p{{Ll}}])(?:{_ABBREVIATED_WORDS})"
_PARTICLE = "(?:と(?!ても|ころ|にかく|きどき)|って|[のがを]|[はにでもな](?!\\p{Hiragana}))"
_LINE = regex.compile(r"[^\n]+")
_TERMINATOR = regex.compile(r"[。．.！？!?।॥؟۔։።]++")
_SENTENCE_END = regex.compile(
    rf"""
      [。！？!?]++ [{_CLOSERS}]++ (?=[\p{{Ps}}\u3000])             # 「行こう。」「うん。」
    | (?: 。 | (?<=[{_JAPANESE}{_CLOSERS}]) [．.] (?![.．\p{{Latin}}]) ) [。！？!?]*+ (?![{_CLOSERS}、，,])
    | (?<=[{_JAPANESE}{_CLOSERS}…]) [！？!?]++ 。*+ (?![{_CLOSERS}、，,]|{_PARTICLE})
    | (?: (?<!{_ABBREVIATION}|^\d+) \. | [!?] ) [.!?]*+ [{_CLOSERS}"']*+
      (?= [ \t]+ [\p{{Ps}}\p{{Pi}}"'¿¡]* (?![{_JAPANESE}]) [\p{{Lu}}\p{{Lo}}] )
    | [।॥؟۔։።]++ [{_CLOSERS}"']*+
    """,
    regex.VERBOSE,
)
_BRACKET = regex.compile("|".join(map(regex.escape, [*BRACKETS, *BRACKETS.values()])))
_JAPANESE_LETTER = regex.compile(rf"[{_JAPANESE}]")
_SPACED_WORD = regex.compile(rf"(?<![^ \t])[^ \t{_JAPANESE}]++(?![^ \t])")
_JAPANESE_ENDING = regex.compile(rf"(?r)[{_JAPANESE}。]\P{{L}}*\Z")


def find_sentences(normalized: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end index of each sentence in `normalized`.

    A sentence ends at a line feed, or at sentence-final punctuation outside brackets.
    """
    for line in _LINE.finditer(normalized):
        text, start = line[0], 0
        for end in [*_find_sentence_ends(text.rstrip(WHITESPACE + "\u3000")), len(text)]:
            segment = text[start:end]
            if segment.strip(WHITESPACE):
                yield (
                    line.start() + end - len(segment.lstrip(WHITESPACE)),
                    line.start() + start + len(segment.rstrip(WHITESPACE)),
                )
            start = end


def _find_sentence_ends(line: str) -> list[int]:
    terminator_starts = [
        terminator.start() for terminator in _TERMINATOR.finditer(line) if terminator.end() < len(line)
    ]
    ends = [
        end.end()
        for terminator in terminator_starts
        if (end := _SENTENCE_END.match(line, terminator)) and end.end() < len(line)
    ]
    if not ends:
        return ends
    depth = _compute_bracket_depths(line)
    return [end for end in ends if not depth[end]]


def _compute_bracket_depths(line: str) -> list[int]:
    """Return the bracket nesting depth at each index of `line`, ignoring unmatched brackets."""
    depth_changes = [0] * (len(line) + 1)
    unclosed: dict[str, list[int]] = {closer: [] for closer in BRACKETS.values()}
    for bracket in _BRACKET.finditer(line):
        if bracket[0] in BRACKETS:
            unclosed[BRACKETS[bracket[0]]].append(bracket.end())
        elif unclosed[bracket[0]]:
            depth_changes[unclosed[bracket[0]].pop()] += 1
            depth_changes[bracket.end()] -= 1
    return list(accumulate(depth_changes))


def is_japanese(sentence: str) -> bool:
    """Return whether `sentence` has kana or kanji and is not space-delimited text that only quotes them."""
    if not _JAPANESE_LETTER.search(sentence):
        return False
    if " " not in sentence or _JAPANESE_ENDING.match(sentence):
        return True
    return len(_JAPANESE_LETTER.findall(sentence)) >= len(_SPACED_WORD.findall(sentence))
