"""Format values, filters and formula variables as R source code.

User text reaches R only in string literals, escaped to ASCII, or in comments. R identifiers are generated here.
The expressions use the data frame `rows` and the helper functions that `r_script.PREAMBLE` defines.
"""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import Any

import pandas as pd

from yomiato.analysis.models.formula.contrasts import ContrastCoding
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.analysis.models.formula.terms import Term
from yomiato.analysis.models.formula.variables import OPERATORS, Variable
from yomiato.core.tables.write import CSV_DECIMALS, FORMULA_START

RESERVED_WORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
RESERVED_WORDS |= {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA", "NA_integer", "NA_real", "NA_character"}
R_FUNCTIONS = {"scale": "standardize", "poly": "polynomial", "I": ""}


def make_r_identifiers(variables: Iterable[Variable]) -> dict[Variable, str]:
    """Return a unique ASCII identifier for each variable."""
    identifiers: dict[Variable, str] = {}
    for number, variable in enumerate(variables, 1):
        name = "_".join(re.findall("[A-Za-z0-9]+", variable.name))[:60]
        while not name[:1].isalpha() or name in RESERVED_WORDS or name in identifiers.values():
            name = f"v{number}_{name}".rstrip("_")
        identifiers[variable] = name
    return identifiers


def format_r_terms(terms: Sequence[Term], identifiers: Mapping[Variable, str]) -> str:
    """Format `terms` as a sum that R expands to the same columns in the same order."""
    summands = [":".join(identifiers[variable] for variable in term) for term in terms if term]
    variables = list(dict.fromkeys(variable for term in terms for variable in term))
    pairs = [pair for term in terms for pair in pairwise(term)]
    prefix = "1" if () in terms else "0"
    if any(variables.index(left) > variables.index(right) for left, right in pairs):
        # R orders an interaction's columns by the first occurrence of their variables. Subtracting a term that
        # is not yet in the formula fixes that order and has no other effect.
        sorter: TopologicalSorter[Variable] = TopologicalSorter()
        for left, right in pairs:
            sorter.add(right, left)
        prefix += f" - {':'.join(identifiers[variable] for variable in sorter.static_order())}"
    return " + ".join([prefix, *summands])


def format_r_variable(variable: Variable, design: ModelDesign) -> str:
    """Return the expression that computes `variable`, with the type and levels that it has in `design`."""
    tree = variable.inner_tree
    as_number = _format_expression(tree, variable)
    as_text = format_r_column(variable.get_column_name(tree.id)) if isinstance(tree, ast.Name) else as_number
    if variable in design.codings:
        return _format_factor(design.codings[variable], as_text, as_number)
    if variable == design.formula.response or variable in design.formula.predictors:
        return as_number if isinstance(tree, ast.Name) else f"finite({as_number})"
    return f"factor({as_text})"


def format_r_filter(column: str, allowed: Sequence[Any]) -> str:
    """Return the condition that `column` has one of the `allowed` values, which may include a missing value."""
    values: list[Any] = list(allowed) if pd.api.types.is_list_like(allowed) else [allowed]
    strings = [
        "NA" if pd.isna(value) else _format_cell(value)
        for value in values
        if isinstance(value, str) or pd.isna(value)
    ]
    numbers = [value for value in values if not isinstance(value, str) and not pd.isna(value)]
    conditions = [f"{format_r_column(column)} %in% c({', '.join(strings)})"] if strings else []
    if numbers:
        cells = f"round(suppressWarnings(number({format_r_column(column)})), {CSV_DECIMALS})"
        conditions.append(f"{cells} %in% round({format_r_numbers(numbers)}, {CSV_DECIMALS})")
    return " | ".join(conditions) or "FALSE"


def format_r_numbers(values: Iterable[Any]) -> str:
    """Format `values` as a numeric scalar or vector."""
    literals = [repr(float(value)).removesuffix(".0").replace("inf", "Inf") for value in values]
    return literals[0] if len(literals) == 1 else f"c({', '.join(literals)})"


def format_r_column(name: str) -> str:
    """Return the expression for the column `name` of `rows`."""
    return f"rows[[{_format_cell(name)}]]"


def format_r_string(text: str) -> str:
    """Format `text` as an ASCII string literal. R has no NUL character, so that becomes U+FFFD."""

    def escape_character(match: re.Match[str]) -> str:
        return f"\\U{{{ord(match[0]) or 0xFFFD:x}}}"

    return '"' + re.sub(r'[^ -~]|["\\]', escape_character, text) + '"'


def format_r_comment(text: str) -> str:
    """Format `text` as a comment of one line."""
    return "# " + "".join(character if character.isprintable() else " " for character in text)


def _format_cell(text: str) -> str:
    """Format `text` as `write_table` stores it in a CSV file."""
    return format_r_string(f"'{text}" if re.match(FORMULA_START, text) else text)


def _format_factor(coding: ContrastCoding, as_text: str, as_number: str) -> str:
    labels = f"c({', '.join(map(format_r_string, coding.levels))})"
    if coding.level_kind not in "biuf":
        levels = f"c({', '.join(map(_format_cell, coding.levels))})"
        return (
            f"factor({as_text}, {levels})" if levels == labels else f"factor({as_text}, {levels}, {labels})"
        )
    values = [level == "True" if coding.level_kind == "b" else float(level) for level in coding.levels]
    return f"factor(round({as_number}, {CSV_DECIMALS}), round({format_r_numbers(values)}, {CSV_DECIMALS}), {labels})"


def _format_expression(node: ast.expr, variable: Variable) -> str:
    def format_operand(child: ast.expr) -> str:
        text = _format_expression(child, variable)
        return f"({text})" if isinstance(child, ast.BinOp | ast.UnaryOp) else text

    match node:
        case ast.Name(placeholder):
            return f"number({format_r_column(variable.get_column_name(placeholder))})"
        case ast.UnaryOp(op, operand):
            return f"-{format_operand(operand)}" if isinstance(op, ast.USub) else format_operand(operand)
        case ast.Compare(ast.Name(placeholder), [op], [ast.Constant(str(text))]):
            column = format_r_column(variable.get_column_name(placeholder))
            return f"as.numeric({column} {OPERATORS[type(op)][0]} {_format_cell(text)})"
        case ast.Compare(left, [op], [right]):
            symbol = OPERATORS[type(op)][0]
            return f"as.numeric(finite({format_operand(left)}) {symbol} finite({format_operand(right)}))"
        case ast.BinOp(left, op, right):
            return f"{format_operand(left)} {OPERATORS[type(op)][0]} {format_operand(right)}"
        case ast.Call(ast.Name(function), arguments):
            formatted = ", ".join(_format_expression(argument, variable) for argument in arguments)
            return f"{R_FUNCTIONS.get(function, function)}({formatted})"
    return format_r_numbers([ast.literal_eval(node)])
