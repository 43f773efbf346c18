"""Read the array and object literals of a JavaScript file, without running it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from yomiato.core.errors import Location, YomiatoError

_TOKEN = re.compile(
    r"""(?P<skipped>\s+ | //[^\n]* | /\*.*?(?:\*/|\Z))
    | (?P<string>"(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | `(?:[^`\\]|\\.)*+`)
    | (?P<integer>[0-9]{1,18}(?![\w.]))
    | (?P<name>[\w$.]+)
    | (?P<symbol>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}
_CLOSING_BRACKETS = {"[": "]", "{": "}", "(": ")"}


@dataclass(frozen=True)
class Symbol:
    """An identifier or an operator."""

    text: str


@dataclass(eq=False)
class Group:
    """The comma-separated elements between two brackets. An element is a list of tokens and nested groups."""

    bracket: str
    line: int
    elements: list[list["Token"]] = field(default_factory=lambda: [[]])

    def list_values(self) -> list["Token"]:
        """Return an array's values. An expression that would have to be run is a `Symbol`."""
        return [_evaluate_tokens(tokens) for tokens in self.elements if tokens]

    def get_properties(self) -> dict[str, "Token"]:
        """Return an object's values by name."""
        return {
            str(key.text if isinstance(key := tokens[0], Symbol) else key): _evaluate_tokens(tokens[2:])
            for tokens in self.elements
            if tokens[1:2] == [Symbol(":")]
        }


type Token = str | int | bool | Symbol | Group


def _evaluate_tokens(tokens: list[Token]) -> Token:
    """Return a single token, or the concatenation of strings that are joined by +."""
    if len(tokens) == 1:
        return tokens[0]
    strings = [token for token in tokens[::2] if isinstance(token, str)]
    if len(tokens) == 2 * len(strings) - 1 and all(token == Symbol("+") for token in tokens[1::2]):
        return "".join(strings)
    return Symbol("expression")


def iter_groups(source: str, location: Location) -> Iterator[Group]:
    """Yield each bracketed group of `source` when it closes. Raise `YomiatoError` for an unmatched bracket."""
    stack, line = [Group("", 1)], 1
    for match in _TOKEN.finditer(source):
        text, group = match[0], stack[-1]
        if text in _CLOSING_BRACKETS:
            stack.append(Group(text, line))
            group.elements[-1].append(stack[-1])
        elif text == _CLOSING_BRACKETS.get(group.bracket):
            yield stack.pop()
        elif text in _CLOSING_BRACKETS.values() or text in {'"', "'"}:
            message = (
                f"unmatched {text}. Add the missing bracket or quote, or escape a quote in a text with \\."
            )
            raise YomiatoError(message, "javascript-syntax", location.narrow(line=line))
        elif text == ",":
            group.elements.append([])
        elif match.lastgroup != "skipped":
            group.elements[-1].append(_convert_token(match))
        line += text.count("\n")
    if len(stack) > 1:
        message = f"this {stack[-1].bracket} is never closed. The file may be incomplete."
        raise YomiatoError(message, "javascript-syntax", location.narrow(line=stack[-1].line))


def _convert_token(match: re.Match[str]) -> Token:
    text = match[0]
    if match.lastgroup == "string":
        # A character beyond U+FFFF is escaped as two surrogates.
        return (
            _ESCAPE.sub(_decode_escape, text[1:-1])
            .encode("utf-16", "surrogatepass")
            .decode("utf-16", "replace")
        )
    if match.lastgroup == "integer":
        return int(text)
    return text == "true" if text in {"true", "false"} else Symbol(text)


def _decode_escape(match: re.Match[str]) -> str:
    if digits := match[1] or match[2] or match[3]:
        return chr(int(digits, 16))
    return _ESCAPED_CHARACTERS.get(match[4], match[4])
