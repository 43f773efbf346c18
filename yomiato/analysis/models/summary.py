"""The notes, the table of random effects and the printed summary of a fit."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from yomiato.analysis.models.estimation.estimates import Estimates
from yomiato.analysis.models.formula.design_matrix import ModelDesign


def generate_notes(
    design: ModelDesign, estimates: Estimates, singular_groups: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Yield the code and the text of each caveat of a fit. Non-convergence comes first."""
    if estimates.separated:
        yield (
            "separated",
            (
                "The fit did not converge: the outcomes are separated, as when a condition, or every participant, "
                "has only 0s or only 1s. Some estimates are not finite. Do not report their tests."
            ),
        )
    elif not estimates.converged:
        yield (
            "not-converged",
            (
                "The fit did not converge. Do not report it. Keep the random slopes, remove their correlations by "
                "writing || for |, and fit again."
            ),
        )
    if singular_groups:
        yield (
            "singular",
            (
                f"The fit is singular: among the random effects of {' and of '.join(singular_groups)}, a variance is "
                "zero or some effects are perfectly correlated. This is common, and the tests can be reported. Keep "
                "the random slopes that the design calls for: without them, false positives are more frequent."
            ),
        )
    yield from _generate_column_notes(design)
    for name in design.pooled_columns:
        yield "pooled", f"The model pools rows with different values of {name}."
    if design.drop_counts:
        reasons = "; ".join(f"{count:,} where {reason}" for reason, count in design.drop_counts.items())
        total = sum(design.drop_counts.values())
        verb = "was" if total == 1 else "were"
        yield "dropped-rows", f"{total:,} of {len(design.is_used):,} rows {verb} dropped: {reasons}."


def _generate_column_notes(design: ModelDesign) -> Iterator[tuple[str, str]]:
    if dropped_names := design.fixed.dropped_names:
        yield (
            "rank-deficient",
            (
                "The design is rank-deficient. These columns follow from earlier ones and were dropped: "
                f"{', '.join(dropped_names)}."
            ),
        )
    for grouping in design.groupings:
        if dropped_names := [name for block in grouping.blocks for name in block.dropped_names]:
            yield (
                "dependent-effects",
                (
                    f"These random effects of {grouping.name} follow from earlier ones and were dropped: "
                    f"{', '.join(dropped_names)}."
                ),
            )
    for variable, coding in design.codings.items():
        if coding.level_kind in "OU" and variable.name in variable.columns:
            is_numeric = pd.to_numeric(pd.Series(coding.levels), errors="coerce").notna()
            if is_numeric.sum() > 3 and (~is_numeric).sum() < 3:
                example = "" if is_numeric.all() else f", such as {coding.levels[is_numeric.argmin()]!r}"
                yield (
                    "text-column",
                    (
                        f"{variable.name} holds text{example}, so it "
                        f"was fitted as a factor of {len(is_numeric)} levels. For a slope, convert it to numbers. "
                        f"If it is a factor, write factor({variable.name})."
                    ),
                )


def tabulate_random_effects(design: ModelDesign, covariances: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return standard deviations and correlations. A correlation is missing if not estimated or undefined."""
    rows = []
    for grouping in design.groupings:
        covariance, names = covariances[grouping.name].to_numpy(), grouping.effect_names
        sds = np.sqrt(covariance.diagonal())
        start = 0
        for block in grouping.blocks:
            for i in range(start, start + len(block.basis)):
                row = {"group": grouping.name, "term": names[i], "sd": sds[i]}
                for j in range(start, i):
                    sd_product = sds[i] * sds[j]
                    row[f"r {names[j]}"] = (
                        np.clip(covariance[i, j] / sd_product, -1, 1) if sd_product else np.nan
                    )
                rows.append(row)
            start += len(block.basis)
    return pd.DataFrame(rows, columns=None if rows else ["group", "term", "sd"])


def format_coefficients(coefficients: pd.DataFrame, is_linear: bool) -> str:
    """Format the coefficient table as text, with t and df for a linear model and z for a logistic one."""
    formats = {"df": "{:.1f}", "statistic": "{:.2f}", "p": "{:.3g}"}
    formatted = coefficients.apply(lambda column: column.map(formats.get(column.name, "{:.4g}").format))
    formatted = formatted.rename(columns={"statistic": "t" if is_linear else "z"}).rename_axis(None)
    return _format_table(formatted if is_linear else formatted.drop(columns="df"))


def format_random_effects(table: pd.DataFrame) -> str:
    """Format the result of `tabulate_random_effects` as text, or return "" if it is empty."""
    if table.empty:
        return ""
    indexed = table.set_index(["group", "term"]).rename_axis([None, None])
    return _format_table(
        indexed.apply(
            lambda column: column.map(("{:.4g}" if column.name == "sd" else "{:.2f}").format, "ignore")
        )
    )


def _format_table(table: pd.DataFrame) -> str:
    with pd.option_context("display.unicode.east_asian_width", True):
        return "\n".join(line.rstrip() for line in table.to_string(na_rep="").splitlines())
