"""Generate an R script that fits the same models with lme4 and lmerTest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from yomiato.analysis.models.follow_ups import FollowUps
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.analysis.models.formula.variables import Variable
from yomiato.analysis.models.model import MixedModel
from yomiato.analysis.models.r_follow_ups import (
    FOLLOW_UP_PREAMBLE,
    format_r_strings,
    generate_follow_up_lines,
)
from yomiato.analysis.models.r_syntax import (
    format_r_column,
    format_r_comment,
    format_r_filter,
    format_r_numbers,
    format_r_string,
    format_r_terms,
    format_r_variable,
    make_r_identifiers,
)
from yomiato.core.errors import YomiatoError
from yomiato.core.files import PathLike

PREAMBLE = """\
# Fits yomiato's models again with lme4 and lmerTest, on the same rows and with the same contrasts.
# Run it in the directory that contains it. It defines two lists, `models` and `coefficients`.

suppressPackageStartupMessages(library(lmerTest))

read_table <- function(path) {
  text <- rawToChar(readBin(path, "raw", file.size(path))[-(1:3)])  # without the byte-order mark
  Encoding(text) <- "UTF-8"
  read.csv(text = text, colClasses = "character", na.strings = "", check.names = FALSE)
}
finite <- function(x) replace(x, !is.finite(x), NA)
number <- function(x) finite(as.numeric(sub("^'", "", sub("^TRUE$", "1", sub("^FALSE$", "0", x)))))
center <- function(x) finite(x) - mean(finite(x), na.rm = TRUE)
standardize <- function(x) center(x) / sd(finite(x), na.rm = TRUE)
polynomial <- function(x, degree) predict(poly(x[is.finite(x)], degree), finite(x))

# With its defaults, lme4 may stop short of a singular optimum, and its logistic standard errors may be a few
# percent off in a small study.
linear_control <- lmerControl(optimizer = "bobyqa", optCtrl = list(maxfun = 1e5))
logistic_control <- glmerControl(optimizer = "bobyqa", optCtrl = list(maxfun = 1e5), tolPwrss = 1e-12)

models <- list()
coefficients <- list()
report <- function(name, terms) {
  cat("\\n====", name, "====\\n")
  fitted <- summary(models[[name]])
  print(fitted, correlation = FALSE)
  coefficients[[name]] <<- `rownames<-`(coef(fitted), terms)
}
"""


@dataclass(frozen=True)
class ScriptModel:
    """A fitted model and the source of its rows, for `r_script`.

    Parameters
    ----------
    name
        The model's key in the script's lists `models` and `coefficients`.
    model
        The result of `fit`.
    file
        The path, as R should open it, of a CSV file that yomiato wrote.
    where
        The allowed values of each column, if the model was fitted to a subset of the file's rows.
    follow_ups
        The follow-up tests to repeat, as `yomiato analyze` ran them.
    correction
        The name of the grid over which the model's p values are corrected, and the method.
    """

    name: str
    model: MixedModel
    file: PathLike
    where: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    follow_ups: FollowUps | None = None
    correction: tuple[str, str] | None = None


def r_script(models: Iterable[ScriptModel]) -> str:
    """Generate an R script that fits `models` with lmerTest, on the same rows and with the same contrasts.

    Parameters
    ----------
    models
        The models, each with the file that holds its rows.

    Returns
    -------
    str
        The source code of the script. It stops if it selects a different number of rows than a model had.

    Raises
    ------
    YomiatoError
        If a model's name is empty or not unique.

    Examples
    --------
    >>> text = r_script([ScriptModel("gaze", model, "eye-bunsetsu.csv", where={"region": ["verb"]})])
    """
    models = list(models)
    names = [entry.name for entry in models]
    if "" in names or len(set(names)) < len(names):
        raise YomiatoError(
            f"The models are named {names}. Give each a unique, non-empty name.", "duplicate-model-name"
        )
    grids: dict[tuple[str, str], list[str]] = {}
    for entry in models:
        if entry.correction:
            grids.setdefault(entry.correction, []).append(entry.name)
    corrections = [
        f"adjusted_p[[{format_r_string(grid)}]] <- "
        f"adjust_over_grid({format_r_strings(members)}, {format_r_string(adjust)})\n"
        for (grid, adjust), members in grids.items()
    ]
    preambles = (
        [PREAMBLE, FOLLOW_UP_PREAMBLE] if grids or any(entry.follow_ups for entry in models) else [PREAMBLE]
    )
    return "\n".join([*preambles, *map(_format_section, models), *corrections])


def _format_section(entry: ScriptModel) -> str:
    model, name = entry.model, format_r_string(entry.name)
    identifiers = make_r_identifiers(model.design.formula.variables)
    lines = [*_generate_data_lines(entry, identifiers), *_generate_fit_lines(model, identifiers)]
    body = "".join(f"  {line}\n" for line in lines)
    terms = ", ".join(map(format_r_string, model.coefficients.index))
    heading = format_r_comment(f"{entry.name}: {model.formula}")
    statements = [heading, f"models[[{name}]] <- local({{\n{body}}})", f"report({name}, c({terms}))"]
    if entry.follow_ups:
        statements += generate_follow_up_lines(name, model.design, entry.follow_ups, identifiers)
    return "".join(f"{statement}\n" for statement in statements)


def _generate_data_lines(entry: ScriptModel, identifiers: Mapping[Variable, str]) -> Iterator[str]:
    """Yield the statements that build the data frame `data`, with the model's rows and contrasts."""
    design = entry.model.design
    yield f"rows <- read_table({format_r_string(Path(entry.file).as_posix())})"
    for column, allowed in entry.where.items():
        yield f"rows <- rows[{format_r_filter(column, allowed)}, , drop = FALSE]"
    yield "data <- data.frame(row.names = seq_len(nrow(rows)))"
    for variable, identifier in identifiers.items():
        comment = "" if identifier == variable.name else f"  {format_r_comment(variable.name)}"
        yield f"data${identifier} <- {format_r_variable(variable, design)}{comment}"
    if design.flag_columns:
        condition = " & ".join(
            f'{format_r_column(name)} %in% c(NA, "FALSE", "0")' for name in design.flag_columns
        )
        yield f"data <- data[{condition}, , drop = FALSE]"
    yield "data <- na.omit(data)"
    trimmed_count = len(entry.model.trimming.rows) if entry.model.trimming else 0
    yield f"stopifnot(nrow(data) == {entry.model.n_rows + trimmed_count})"
    for variable, coding in design.codings.items():
        columns = ", ".join(map(format_r_numbers, coding.matrix.T))
        labels = ", ".join(format_r_string(f"[{name}]") for name in coding.names)
        target = f"contrasts(data${identifiers[variable]}, {len(coding.names)})"
        yield f"{target} <- `colnames<-`(cbind({columns}), c({labels}))"


def _generate_fit_lines(model: MixedModel, identifiers: Mapping[Variable, str]) -> Iterator[str]:
    design = model.design
    assignments, random_terms = _format_random_terms(design, identifiers)
    yield from assignments
    right_side = " + ".join([format_r_terms(design.formula.fixed, identifiers), *random_terms])
    formula = f"{identifiers[design.formula.response]} ~ {right_side}"
    if not design.groupings:
        call = f"lm({formula}, data)" if model.family == "gaussian" else f"glm({formula}, binomial, data)"
    elif model.family == "gaussian":
        call = f"lmer({formula}, data, REML = {str(model.reml).upper()}, control = linear_control)"
    else:
        call = f"glmer({formula}, data, binomial, control = logistic_control)"
    if trimming := model.trimming:
        yield f"z <- as.vector(scale(residuals({call})))"
        z = "z" if trimming.tail == "upper" else "abs(z)"
        yield f"data <- data[{z} <= {format_r_numbers([trimming.sd])}, , drop = FALSE]"
        yield f"stopifnot(nrow(data) == {model.n_rows})"
    yield call


def _format_random_terms(
    design: ModelDesign, identifiers: Mapping[Variable, str]
) -> tuple[list[str], list[str]]:
    """Return the statements that add explicit random-effect columns to `data`, and the random terms."""
    assignments: list[str] = []
    random_terms = []
    for grouping in design.groupings:
        group = ":".join(identifiers[variable] for variable in grouping.variables)
        for term, blocks in grouping.blocks_by_term.items():
            effects = format_r_terms(term.terms, identifiers)
            # lme4's || leaves the columns of one factor correlated, so each becomes a separate term.
            is_expressible = term.correlated or not any("[" in block.names[0] for block in blocks)
            if is_expressible and all(block.is_retained.all() for block in blocks):
                random_terms.append(f"({effects} {'|' if term.correlated else '||'} {group})")
                continue
            for block_index, block in enumerate(blocks):
                if block.is_retained.any():
                    name = f"effect.{len(assignments) + 1}"
                    columns = format_r_numbers(np.flatnonzero(block.is_retained) + block_index + 1)
                    comment = format_r_comment(", ".join(block.retained_names))
                    assignments.append(
                        f"data${name} <- model.matrix(~ {effects}, data)[, {columns}]  {comment}"
                    )
                    random_terms.append(f"(0 + {name} | {group})")
    return assignments, random_terms
