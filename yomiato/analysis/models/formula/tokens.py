"""Split a formula into tokens, and report an error at a position in it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from yomiato.core.errors import Location, YomiatoError

# The operators that a Japanese input method produces in place of the ASCII ones.
FULL_WIDTH_OPERATORS = str.maketrans("～〜＋－−＊／：｜（）＾，＝＜＞！", "~~+--*/:|()^,=<>!")
NAME_CHARACTER = r"[\w.・･\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff\u3099\u309a]"
TOKEN_PATTERN = re.compile(
    rf"""(?P<quoted_name>`[^`]+`)|(?P<string>"[^"]*"|'[^']*')
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!{NAME_CHARACTER}))|(?P<name>{NAME_CHARACTER}+)
    |(?P<symbol>\|\||\*\*|[=!<>]=|[-~+*/:|()^,<>=])|(?P<invalid>\S)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class FormulaToken:
    """One token. `kind` is a group name of `TOKEN_PATTERN`, and `start` is a character offset."""

    kind: str
    text: str
    start: int

    def is_symbol(self, *symbols: str) -> bool:
        """Return whether the token is one of the operators or brackets `symbols`."""
        return self.kind == "symbol" and self.text in symbols


def tokenize_formula(text: str) -> list[FormulaToken]:
    """Split `text` into tokens. Quoted tokens lose their quotes and retain any full-width operators."""
    tokens = []
    for match in TOKEN_PATTERN.finditer(text.translate(FULL_WIDTH_OPERATORS)):
        kind = str(match.lastgroup)
        is_quoted = kind in {"quoted_name", "string"}
        token_text = text[match.start() + 1 : match.end() - 1] if is_quoted else match[0]
        tokens.append(FormulaToken(kind, token_text, match.start()))
    return tokens


def format_variable_name(tokens: Sequence[FormulaToken]) -> str:
    """Join the `tokens` of a variable with canonical spacing."""
    name = ""
    for previous, token in zip([FormulaToken("symbol", "(", 0), *tokens], tokens, strict=False):
        if token.is_symbol("+", "-", "*", "/", "==", "!=", "<", ">", "<=", ">=", "="):
            is_unary = previous.kind == "symbol" and previous.text != ")"
            name += token.text if is_unary else f" {token.text} "
        elif token.is_symbol(","):
            name += ", "
        else:
            name += f'"{token.text}"' if token.kind == "string" else token.text
    return name


def make_formula_error(text: str, offset: int, message: str, code: str = "bad-formula") -> YomiatoError:
    """Return an error whose message shows the formula `text` with a caret under the character at `offset`."""
    line = re.sub(r"[^\S\u3000]|[\x00-\x1f]", " ", text)
    indent = sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line[:offset])
    return YomiatoError(
        f"{message}\n    {line}\n    {' ' * indent}^", code, Location(name="Formula", character=offset + 1)
    )
