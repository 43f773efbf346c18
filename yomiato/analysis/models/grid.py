"""Expand each `[[models]]` block into one model for each of its measures and regions."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from yomiato.analysis.models.formula.parser import parse_formula
from yomiato.analysis.models.formula.tokens import tokenize_formula
from yomiato.core.errors import YomiatoError
from yomiato.study.settings.models import ModelSettings

BINARY_MEASURES = {"skipped", "regression_out", "regression_in", "correct"}


class GridCell(ModelSettings):
    """The settings of a single fit. `measure` and `region` are empty unless its block lists several."""

    block: str
    measure: str = ""
    region: str = ""

    @property
    def is_in_grid(self) -> bool:
        """Whether the block has `measures` or `regions`."""
        return bool(self.measure or self.region)


def expand_models(models: Iterable[ModelSettings]) -> list[GridCell]:
    """Return the single models of the blocks `models`. Raise `YomiatoError` if a grid's formula is invalid."""
    return [cell for model in models for cell in _expand_block(model)]


def replace_response(formula: str, response: str) -> str:
    """Return `formula` with `response` as its left side."""
    return f"{response} ~{formula[_find_tilde(formula) + 1 :]}"


def quote_column(column: str) -> str:
    """Return `column` as a formula names it."""
    return column if column.isidentifier() else f"`{column}`"


def _expand_block(block: ModelSettings) -> Iterator[GridCell]:
    if isinstance(block, GridCell):
        yield block
        return
    for measure, region in product(
        dict.fromkeys(block.measures or [""]), dict.fromkeys(block.regions or [""])
    ):
        fields: dict[str, Any] = dict(block) | {"block": block.name, "measure": measure, "region": region}
        fields |= {"measures": (), "regions": ()}
        if suffix := ", ".join(filter(None, [measure, region])):
            fields["name"] = f"{block.name}: {suffix}"
        if region:
            fields["where"] = {**block.where, "region": region}
        if measure in BINARY_MEASURES:
            parse_formula(block.formula)
            fields |= {"formula": replace_response(block.formula, measure), "family": "binomial"}
            if block.family != "binomial":  # These were chosen for the block's times.
                fields |= {"trim_residual_sd": None, "equivalence_ms": None, "equivalence_bound": None}
            if measure == "skipped":  # A unit that the reader never reached was not skipped.
                fields["where"] = {"reached": True, **fields["where"]}
        elif measure:
            fields["formula"] = _replace_response_column(block.formula, measure)
        if measure and block.baseline:
            parse_formula(block.baseline)
            fields["baseline"] = replace_response(block.baseline, _get_left_side(fields["formula"]))
        yield GridCell.model_construct(**fields)


def _get_left_side(formula: str) -> str:
    return formula[: _find_tilde(formula)].strip()


def _find_tilde(formula: str) -> int:
    return next(token.start for token in tokenize_formula(formula) if token.is_symbol("~"))


def _replace_response_column(formula: str, column: str) -> str:
    response = parse_formula(formula).response
    if len(response.columns) > 1:
        raise YomiatoError(
            f"The response {response.name} reads several columns. With measures, write one, as in log(measure).",
            "bad-formula",
        )
    tokens = tokenize_formula(formula)
    tilde_index = next(index for index, token in enumerate(tokens) if token.is_symbol("~"))
    for index, token in reversed(list(enumerate(tokens[:tilde_index]))):
        if (
            token.kind.endswith("name")
            and token.text in response.columns
            and not tokens[index + 1].is_symbol("(")
        ):
            end = token.start + len(token.text) + (2 if token.kind == "quoted_name" else 0)
            formula = formula[: token.start] + quote_column(column) + formula[end:]
    return formula
