"""Split a Tcl script into commands and words, without evaluating anything."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from yomiato.core.errors import Location, YomiatoError

_WHITESPACE = re.compile(r"(?:[^\S\n]|\\\n)*")
_COMMENT = re.compile(r"#(?:\\.|[^\n])*", re.DOTALL)
_TOKEN = re.compile(r"\\u[0-9a-fA-F]{4}|\\.|.", re.DOTALL)
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\\n": " "}


class TclCommand(NamedTuple):
    """A command and the number of its first line."""

    line: int
    words: list[str | None]
    """A word is None if it contains a variable or command substitution."""


def parse_tcl_commands(script: str, location: Location) -> Iterator[TclCommand]:
    """Yield the commands of `script`. Raise `YomiatoError` at `location` for an unclosed delimiter."""
    offset, line, command_start = 0, 1, 0
    while (offset := _skip_pattern(_WHITESPACE, script, offset)) < len(script):
        line += script.count("\n", command_start, offset)
        command_start = offset
        offset, words = _skip_pattern(_COMMENT, script, offset), []
        while offset < len(script) and script[offset] not in ";\n":
            parse_word = _parse_braced_word if script[offset] == "{" else _parse_unbraced_word
            try:
                word, offset = parse_word(script, offset)
            except EOFError as error:
                message = f"a {error} is never closed. Close it."
                raise YomiatoError(message, "tcl-syntax", location.narrow(line=line)) from error
            words.append(word)
            offset = _skip_pattern(_WHITESPACE, script, offset)
        if words:
            yield TclCommand(line, words)
        offset += 1


def _skip_pattern(pattern: re.Pattern[str], script: str, offset: int) -> int:
    return match.end() if (match := pattern.match(script, offset)) else offset


def _parse_braced_word(script: str, start: int) -> tuple[str | None, int]:
    depth = 0
    for token in _TOKEN.finditer(script, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return script[start + 1 : token.start()], token.end()
    raise EOFError("brace")


def _parse_unbraced_word(script: str, start: int) -> tuple[str | None, int]:
    """Return the value and the end offset of the quoted or bare word at `start`."""
    is_quoted = script[start] == '"'
    quote_length = 1 if is_quoted else 0
    tokens: list[str] = []
    depth, end = 0, len(script)
    for match in _TOKEN.finditer(script, start + quote_length):
        token = match[0]
        is_terminator = token == '"' if is_quoted else token[-1] == "\n" or token == ";" or token.isspace()
        if is_terminator and not depth:
            end = match.start() + quote_length
            break
        depth = max(depth + (token == "[") - (token == "]"), 0)
        tokens.append(token)
    else:
        if is_quoted or depth:
            raise EOFError("quote" if is_quoted else "bracket")
    has_substitution = "[" in tokens or "$" in tokens[:-1]
    return None if has_substitution else "".join(map(_unescape_token, tokens)), end


def _unescape_token(token: str) -> str:
    return chr(int(token[2:], 16)) if len(token) > 2 else _ESCAPES.get(token, token[-1])
