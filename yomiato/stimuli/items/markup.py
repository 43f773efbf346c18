r"""The markup in an item's text.

    記者を|{verb:批判した}|{head:議員は}|辞めた。

`|` ends a bunsetsu, `{name:text}` is a region, and a line `---` starts a new screen. `薔薇《ばら》` is ruby over the
preceding kanji, and `{お土産《おみやげ》}` is ruby over exactly the text in the braces. `\` escapes any of these marks.
The full-width forms that an input method produces are equivalent.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.segmentation import segment
from yomiato.stimuli.text import Span, Text

_METACHARACTER = r"[|｜{｛}｝《\\]|(?<=\n\\?)-(?=--[^\S\n]*\n)"
_BASE_CHARACTERS = [
    rf"[{letters}]\p{{M}}*" for letters in (r"\p{Han}〆ヶ", r"\p{Latin}\d", r"\p{Katakana}ー")
]
_IMPLICIT_BASE = regex.compile(
    rf"(?r)(?:{'|'.join(f'(?:{character})+' for character in _BASE_CHARACTERS)})\Z"
)
_READING = r"[\p{Hiragana}\p{Katakana}\p{Bopomofo}ー・ˊˇˋ˙\p{M} \u3000]+"
IMPLICIT_RUBY = regex.compile(rf"(?=《)(?<={'|'.join(_BASE_CHARACTERS)})《{_READING}》")
_RUBY_TEXT = r"[^|｜{｛}｝《》\\\n]{1,100}"
_AOZORA_RUBY = regex.compile(rf"(?<!\\)｜({_RUBY_TEXT}《{_RUBY_TEXT}》)")
_TOKEN = regex.compile(
    rf"""[\\](?P<escaped>{_METACHARACTER})
    | (?P<bar>[|｜])
    | [{{｛][ ]*(?P<region_name>[\w.-]+)[ ]*[:：]
    | [{{｛](?P<base>{_RUBY_TEXT})《(?P<reading>{_RUBY_TEXT})》[}}｝]
    | (?P<implicit_ruby>{IMPLICIT_RUBY.pattern})
    | (?P<unnamed_region>[{{｛])
    | (?P<region_end>[}}｝])
    | (?P<screen_break>\n---[ ]*\n)""",
    regex.VERBOSE,
)


@dataclass(frozen=True)
class Markup:
    """A string with its markup removed, and the offsets that the markup specified."""

    string: str
    bunsetsu_ends: tuple[int, ...]
    regions: tuple[Span, ...]
    screen_breaks: tuple[int, ...]
    ruby: tuple[Span, ...] = ()
    """The base of each ruby, with the ruby as its `reading`."""

    def to_text(self) -> Text:
        """Segment the string. The regions and ruby, if there are any, become the layers "region" and "ruby"."""
        text = segment(self.string, self.bunsetsu_ends)
        for name, spans in {"region": self.regions, "ruby": self.ruby}.items():
            if spans:
                text = text.replace_layer(name, spans)
        return text


def parse_markup(source: str) -> Markup:
    """Separate `source` into plain text and markup. Raise `YomiatoError` if the markup is malformed."""
    _reject_aozora_bars(source)
    string, bunsetsu_ends, regions, screen_breaks, ruby = "", [], [], [], []
    open_region: Span | None = None
    source_offset = 0
    for token in _TOKEN.finditer(source):
        plain_text = source[source_offset : token.start()]
        string += plain_text
        source_offset = token.end()
        if token["escaped"]:
            string += token["escaped"]
        elif token["bar"]:
            bunsetsu_ends.append(len(string))
        elif token["base"]:
            string += token["base"]
            ruby.append(_create_ruby(token["base"], token["reading"], len(string)))
        elif token["implicit_ruby"]:
            ruby.append(_create_ruby(_IMPLICIT_BASE.findall(plain_text)[0], token[0][1:-1], len(string)))
        elif token["screen_break"]:
            string += "\n"
            screen_breaks.append(len(string))
        elif token["region_name"] and not open_region:
            label = unicodedata.normalize("NFKC", token["region_name"])
            open_region = Span(len(string), len(string), label=label)
        elif token["region_end"] and open_region:
            regions.append(_trim_region(open_region._replace(end=len(string)), string))
            open_region = None
        else:
            context = source[max(token.start() - 6, 0) : token.end() + 6]
            raise YomiatoError(
                f'unexpected brace in "{context}". Write a region as {{name:text}}, not inside another region, '
                "or put \\ before a brace that is part of the text.",
                "unexpected-brace",
            )
    if open_region:
        raise YomiatoError(
            f'region "{open_region.label}" is never closed. End it with }}.', "unclosed-region"
        )
    string += source[source_offset:]
    return Markup(string, tuple(bunsetsu_ends), tuple(regions), tuple(screen_breaks), tuple(ruby))


def _reject_aozora_bars(source: str) -> None:
    """Raise `YomiatoError` if every bar could instead start a ruby's base, as it does in Aozora Bunko's notation."""
    matches = _AOZORA_RUBY.findall(source)
    if matches and len(matches) == len(regex.findall(r"(?<!\\)[|｜]", source)):
        raise YomiatoError(
            f'the bar in "｜{matches[0]}" may end a bunsetsu or start the base of the ruby. '
            f"Write a half-width | for the former, or {{{matches[0]}}} for the latter.",
            "ambiguous-bar",
        )


def _create_ruby(base: str, reading: str, end: int) -> Span:
    if not reading.strip() or base != base.strip():
        message = f'ruby "{base}《{reading}》" has a stray space or no text. Correct it, or remove it.'
        raise YomiatoError(message, "empty-ruby")
    return Span(end - len(base), end, reading=reading.strip())


def _trim_region(region: Span, string: str) -> Span:
    content = string[region.start : region.end]
    if not (stripped := content.strip(" \t\n")):
        raise YomiatoError(f'region "{region.label}" is empty. Put text in it, or remove it.', "empty-region")
    start = region.start + content.index(stripped)
    return region._replace(start=start, end=start + len(stripped))


def segment_markup(source: str) -> Text:
    """Parse the markup in `source`, and segment the plain text."""
    return parse_markup(source).to_text()


def format_markup(markup: Markup) -> str:
    """Invert `parse_markup`. A bunsetsu end inside the base of a ruby is omitted."""
    base_offsets = {offset for span in markup.ruby for offset in range(span.start + 1, span.end)}
    # The second element orders the tokens that have the same offset.
    tokens = [(span.end, 0, f"《{span.reading}》}}") for span in markup.ruby]
    tokens += [(region.end, 1, "}") for region in markup.regions]
    tokens += [(offset, 2, "|") for offset in markup.bunsetsu_ends if offset not in base_offsets]
    tokens += [(offset, 3, "---\n") for offset in markup.screen_breaks]
    tokens += [(region.start, 4, f"{{{region.label}:") for region in markup.regions]
    tokens += [(span.start, 5, "{") for span in markup.ruby]
    tokens += [(match.start(), 6, "\\") for match in regex.finditer(_METACHARACTER, markup.string)]
    source, previous_offset = "", 0
    for offset, _, token in [*sorted(tokens), (len(markup.string), 0, "")]:
        source += markup.string[previous_offset:offset] + token
        previous_offset = offset
    return source


def escape_markup(string: str) -> str:
    """Escape everything in `string` that would be read as markup."""
    return format_markup(Markup(string, (), (), ()))


def convert_plain_text(string: str) -> str:
    """Return the markup for a text file, in which only ruby, in Aozora Bunko's notation, is not literal text."""
    pattern = f"{_AOZORA_RUBY.pattern}|{IMPLICIT_RUBY.pattern}"
    source, offset = "", 0
    for match in regex.finditer(pattern, string):
        source += escape_markup(string[offset : match.start()]) + (
            f"{{{match[1]}}}" if match[1] else match[0]
        )
        offset = match.end()
    return source + escape_markup(string[offset:])


def select_named_regions(text: Text) -> list[Span]:
    """Return the regions that the user named, without those that `tile_regions` adds."""
    return [span for span in text.layers.get("region", ()) if "+" not in span.label and span.label != "start"]


def list_named_regions(text: Text) -> list[str]:
    """Return the labels of `select_named_regions`."""
    return [span.label for span in select_named_regions(text)]


def tile_regions(text: Text, spillover: int) -> Text:
    """Add regions for the text outside the named ones, so that a fixation back on it counts as a regression.

    The text before the first region is "start". Region R is followed by `spillover` regions "R+1", "R+2"... of one
    bunsetsu each, and then by "R+rest".
    """
    named_regions = text.layers.get("region")
    if not named_regions:
        return text

    def fill_gap(start: int, end: int, previous_label: str | None) -> Iterator[Span]:
        spans = [Span(max(span.start, start), min(span.end, end)) for span in text.layer("bunsetsu")]
        spans = [span for span in spans if text.string[span.start : span.end].strip(" \t\n")]
        spillover_count = spillover if previous_label else 0
        for number, span in enumerate(spans[:spillover_count], 1):
            yield span._replace(label=f"{previous_label}+{number}")
        if remainder := spans[spillover_count:]:
            label = f"{previous_label}+rest" if previous_label else "start"
            yield Span(remainder[0].start, remainder[-1].end, label=label)

    regions = list(fill_gap(0, named_regions[0].start, None))
    gap_ends = [*(region.start for region in named_regions[1:]), len(text.string)]
    for region, gap_end in zip(named_regions, gap_ends, strict=True):
        regions += [region, *fill_gap(region.end, gap_end, region.label)]
    return text.replace_layer("region", regions)
