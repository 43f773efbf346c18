"""Parse lme4's formula syntax into terms. No part of a formula is executed as code.

Each variable, such as `length` or `log(gaze_ms)`, is replaced by a placeholder, so that formulaic receives only
the term algebra.
"""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser

from yomiato.analysis.models.formula.terms import Formula, RandomTerm, Term
from yomiato.analysis.models.formula.tokens import format_variable_name, make_formula_error, tokenize_formula
from yomiato.analysis.models.formula.variables import FUNCTIONS, Variable, is_supported_expression
from yomiato.core.errors import YomiatoError

MAX_CHARACTERS = 4000
MAX_TOKENS = 500
MAX_DEPTH = 12
MAX_VARIABLE_TOKENS = 100
MAX_TERMS = 500
MAX_EXPANSION_COST = 5000
MAX_RANDOM_TERMS = 24
EXAMPLE = "log(gaze_ms) ~ condition + (1 | participant)"
R_BOOLEANS = {"TRUE": "1.0", "T": "1.0", "FALSE": "0.0", "F": "0.0"}
# The function that is equivalent to R's scale(), by its `center` and `scale` arguments.
SCALE_FUNCTIONS = {("1.0", "1.0"): "scale", ("1.0", "0.0"): "center"}


def parse_formula(text: str) -> Formula:
    """Parse and validate a model formula without data.

    Parameters
    ----------
    text
        A formula in lme4's syntax.

    Returns
    -------
    Formula
        The parsed formula. Its `columns` attribute lists the table columns that it reads.

    Raises
    ------
    YomiatoError
        If the formula is invalid or exceeds a size limit. The message marks the position with a caret.

    Examples
    --------
    >>> parse_formula("log(gaze_ms) ~ condition + (1 | participant)").columns
    ['gaze_ms', 'condition', 'participant']
    """
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise YomiatoError(
            f"A formula must be a string of at most {MAX_CHARACTERS} characters, such as {EXAMPLE}.",
            "bad-formula",
        )
    return _parse_cached(text)


@lru_cache(maxsize=128)
def _parse_cached(text: str) -> Formula:
    return _FormulaParser(text).build_formula()


class _FormulaParser:
    """In the methods, `start` and `stop` delimit a half-open range of token indices."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.variables: list[Variable] = []
        self.tokens = tokenize_formula(text)
        self.closing_index = self._match_brackets()

    def build_formula(self) -> Formula:
        tildes = [index for index, token in enumerate(self.tokens) if token.is_symbol("~")]
        if len(tildes) != 1 or tildes[0] == 0:
            index = tildes[1] if len(tildes) > 1 else 0
            raise self._make_error(index, f"write a response, one ~, then the predictors, as in {EXAMPLE}.")
        response = self._parse_variable(0, tildes[0])
        random_terms: list[RandomTerm] = []
        fixed_terms = self._parse_terms(tildes[0] + 1, len(self.tokens), random_terms)
        if not fixed_terms:
            raise self._make_error(
                tildes[0] + 1, "there is no fixed effect. Keep the intercept, or add a term."
            )
        formula = Formula(self.text, response, fixed_terms, tuple(random_terms))
        if response in [*formula.predictors, *formula.groups]:
            raise self._make_error(0, f"{response.name} is on both sides of the ~. Remove it from the right.")
        return formula

    def _make_error(self, index: int, message: str) -> YomiatoError:
        offset = self.tokens[index].start if index < len(self.tokens) else len(self.text)
        return make_formula_error(self.text, offset, message)

    def _match_brackets(self) -> dict[int, int]:
        """Validate the tokens, and map the index of each opening bracket to that of its closing bracket."""
        closing_index: dict[int, int] = {}
        stack: list[int] = []
        for index, token in enumerate(self.tokens):
            if token.kind == "invalid":
                message = f"{token.text!r} is not allowed here. Put a name that contains it in `backticks`."
                raise self._make_error(index, message)
            if index >= MAX_TOKENS or len(stack) > MAX_DEPTH:
                message = f"the formula has over {MAX_TOKENS} tokens or is too deeply nested. Simplify it."
                raise self._make_error(index, message)
            if token.is_symbol("("):
                stack.append(index)
            elif token.is_symbol(")"):
                if not stack:
                    raise self._make_error(index, "this bracket was never opened. Remove it.")
                closing_index[stack.pop()] = index
        if stack:
            raise self._make_error(stack[-1], "this bracket is never closed. Add a ).")
        return closing_index

    def _iter_spans(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Yield the token ranges at one nesting level: a bracketed expression, a call or a single token."""
        while start < stop:
            is_call = self.tokens[start].kind == "name" and start + 1 in self.closing_index
            end = self.closing_index.get(start + 1 if is_call else start, start) + 1
            yield start, end
            start = end

    def _find_bars(self, start: int, stop: int) -> list[int]:
        return [
            index for index, _ in self._iter_spans(start, stop) if self.tokens[index].is_symbol("|", "||")
        ]

    def _parse_terms(
        self, start: int, stop: int, random_terms: list[RandomTerm] | None = None
    ) -> tuple[Term, ...]:
        algebra = self._build_algebra(start, stop, random_terms)
        parser = DefaultFormulaParser()
        try:
            is_expandable = _compute_expansion_cost(parser.get_ast(algebra)) <= MAX_EXPANSION_COST
            expansion: Any = parser.get_terms(algebra) if is_expandable else None
        except (FormulaicError, TypeError):
            raise self._make_error(
                start, f"these terms cannot be combined. Write them as in {EXAMPLE}."
            ) from None
        if expansion is None or len(expansion.root) > MAX_TERMS:
            raise self._make_error(start, f"this expands to over {MAX_TERMS} terms. Use fewer interactions.")
        placeholders = list(dict.fromkeys(re.findall(r"v\d+", algebra)))
        factor_sets = ({factor.expr for factor in term.factors} for term in expansion.root)
        terms = (
            tuple(self.variables[int(name[1:])] for name in placeholders if name in factors)
            for factors in factor_sets
        )
        return tuple(sorted(dict.fromkeys(terms), key=len))

    def _build_algebra(self, start: int, stop: int, random_terms: list[RandomTerm] | None) -> str:
        """Return the terms with a placeholder for each variable. Random terms are moved to `random_terms`."""
        parts: list[str] = []
        expects_term = True
        if bars := self._find_bars(start, stop):
            raise self._make_error(bars[0], "a random term must be in brackets, as in (1 | participant).")
        for index, end in self._iter_spans(start, stop):
            token, previous = self.tokens[index], parts[-1] if parts else "+"
            is_operator = token.kind == "symbol" and not token.is_symbol("(")
            if token.kind == "string" or (
                is_operator and not token.is_symbol("+", "-", "*", ":", "/", "^", "**")
            ):
                raise self._make_error(
                    index, "this is not a term. Put a comparison in I(), a name in `backticks`."
                )
            if is_operator == expects_term and not (token.is_symbol("+", "-") and previous == "+"):
                missing = "a term" if expects_term else "a +"
                raise self._make_error(index, f"{missing} is missing before this. Add it.")
            expects_term = is_operator
            is_summand = previous in "+-" and (end == stop or self.tokens[end].is_symbol("+", "-"))
            if previous in {"^", "**"}:
                is_base_bracketed = parts[-2].startswith("(")
                if token.kind != "number" or not is_base_bracketed or float(token.text) not in range(1, 10):
                    message = (
                        "for a power, write I(length^2). For all two-way interactions, write (a + b + c)^2."
                    )
                    raise self._make_error(index, message)
                parts.append(f"{float(token.text):g}")
            elif token.kind == "number" and not (float(token.text) in {0, 1} and is_summand):
                raise self._make_error(
                    index, "a number is not a term. Put arithmetic in I(), as in I(length / 2)."
                )
            elif is_operator or token.kind == "number":
                parts.append(token.text if is_operator else f"{float(token.text):g}")
            elif not token.is_symbol("("):
                parts.append(f"v{self.variables.index(self._parse_variable(index, end))}")
            elif bars := self._find_bars(index + 1, end - 1):
                if random_terms is None or previous != "+" or not is_summand:
                    raise self._make_error(
                        index, "a random term can only be added. Join it to the others with +."
                    )
                random_terms += self._parse_random_terms(index + 1, bars[0], end - 1)
                parts[-1:] = []
                if len(random_terms) > MAX_RANDOM_TERMS:
                    raise self._make_error(
                        index, f"this makes over {MAX_RANDOM_TERMS} random terms. Use fewer."
                    )
            else:
                parts.append(f"({self._build_algebra(index + 1, end - 1, None)})")
        if expects_term:
            raise self._make_error(stop, "a term is missing here. Add one, or remove the operator before it.")
        return " ".join(parts) or "1"

    def _parse_random_terms(self, start: int, bar_index: int, stop: int) -> list[RandomTerm]:
        terms = self._parse_terms(start, bar_index)
        groups = [group for group in self._parse_terms(bar_index + 1, stop) if group]
        if not terms or not groups:
            raise self._make_error(
                bar_index, "write effects before the | and a group after it: (1 | participant)."
            )
        return [RandomTerm(terms, group, self.tokens[bar_index].text == "|") for group in groups]

    def _parse_variable(self, start: int, stop: int) -> Variable:
        if stop - start > MAX_VARIABLE_TOKENS:
            raise self._make_error(start, "this expression is too long. Compute it as a column of the table.")
        source, column_offsets = self._translate_expression(start, stop)
        try:
            tree = _KeywordRewriter().visit(ast.parse(source, mode="eval").body)
        except SyntaxError:
            tree = ast.Constant(None)
        if not column_offsets or not is_supported_expression(tree):
            raise self._make_error(
                start,
                "this cannot be computed. Use columns, numbers, + - * / ^, one comparison, functions of one "
                "argument, scale(column, scale = FALSE), or poly(column, degree) with a degree from 1 to 9.",
            )
        name = format_variable_name(self.tokens[start:stop])
        variable = Variable(name, tuple(column_offsets), tree, tuple(column_offsets.values()))
        if variable not in self.variables:
            self.variables.append(variable)
        return variable

    def _translate_expression(self, start: int, stop: int) -> tuple[str, dict[str, int]]:
        """Return the expression in Python syntax with c0, c1, ... for its columns, and each column's offset."""
        column_offsets: dict[str, int] = {}
        parts = []
        for index, token in enumerate(self.tokens[start:stop], start):
            if token.kind == "name" and index + 1 in self.closing_index:
                if token.text not in FUNCTIONS:
                    message = f"there is no function {token.text}. Use one of: {', '.join(FUNCTIONS)}."
                    raise self._make_error(index, message)
                parts.append(token.text.removeprefix("as."))
            elif token.kind == "name" and index + 1 < stop and self.tokens[index + 1].is_symbol("="):
                parts.append(token.text)
            # T and F are booleans only as keyword arguments. Elsewhere they may be column names.
            elif (
                token.kind == "name" and token.text in R_BOOLEANS and (token.text[1:] or parts[-1:] == ["="])
            ):
                parts.append(R_BOOLEANS[token.text])
            elif token.kind in {"name", "quoted_name"}:
                column_offsets.setdefault(token.text, token.start)
                parts.append(f"c{list(column_offsets).index(token.text)}")
            elif token.kind == "number":
                parts.append(repr(min(float(token.text), 1e308)))
            else:
                parts.append(repr(token.text) if token.kind == "string" else token.text.replace("^", "**"))
        return " ".join(parts), column_offsets


class _KeywordRewriter(ast.NodeTransformer):
    """Rewrite the supported keyword arguments of scale() and poly(). Any others remain, and are rejected later."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        function = ast.unparse(node.func)
        keywords = {keyword.arg: ast.unparse(keyword.value) for keyword in node.keywords}
        if function == "scale" and (
            equivalent := SCALE_FUNCTIONS.get((keywords.pop("center", "1.0"), keywords.pop("scale", "1.0")))
        ):
            return node if keywords else ast.Call(ast.Name(equivalent), node.args, [])
        if function == "poly" and list(keywords) == ["degree"]:
            return ast.Call(node.func, [*node.args, node.keywords[0].value], [])
        return node


def _compute_expansion_cost(node: Any) -> int:
    """Count the terms that expanding `node` would generate, including duplicates, without generating them."""
    if not hasattr(node, "operator"):
        return 1
    costs = [min(_compute_expansion_cost(argument), MAX_EXPANSION_COST + 1) for argument in node.args]
    match node.operator.symbol:
        case "*":
            return costs[0] * costs[1] + sum(costs)
        case ":":
            return costs[0] * costs[1]
        case "^" | "**":
            return costs[0] ** int(node.args[1].token)
    return sum(costs)
