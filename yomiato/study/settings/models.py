"""The `[[models]]` tables of study.toml."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from yomiato.core.normalization import normalize_keyword
from yomiato.study.settings.base import Section

FilterValue = bool | int | float | str
RowFilter = dict[str, FilterValue | list[FilterValue]]
"""Selects the rows in which each named column has the value, or one of the values."""


class ModelSettings(Section):
    """One mixed model, or a grid of them, which `analyze` fits and reports."""

    name: str = Field(min_length=1)
    """A unique name for the model."""
    table: str
    """A result table, such as `eye-bunsetsu`, `self-paced-region` or `questions`."""
    formula: str
    """A formula in lme4's syntax, over any columns of the table."""
    family: Literal["gaussian", "binomial"] = "gaussian"
    """`"binomial"` is for a response of 0 and 1, or true and false."""
    where: RowFilter = {}  # noqa: RUF012
    """The rows to use: a value or a list of values for each column."""
    contrasts: str | dict[str, str | list[FilterValue]] = "centred"
    """A coding scheme such as `"treatment"` or, by column, a scheme or the levels with the reference first:
    `{ condition = ["subject", "object"] }`. By default the levels are in the order of `[levels]`, or sorted."""
    measures: tuple[str, ...] = Field(default=(), max_length=50)
    """Fit each of these columns alone, in place of the column in the formula's response: `log(measure) ~ ...`.
    `skipped`, `regression_out`, `regression_in` and `correct` get logistic models."""
    regions: tuple[str, ...] = Field(default=(), max_length=50)
    """Fit each of these regions alone. In contrast, a list in `where` pools its values."""
    adjust: Literal["holm", "bonferroni", "sidak", "fdr", "none"] = "holm"
    """The correction of each term's p over the grid of `measures` and `regions`, and of pairwise comparisons."""
    reml: bool = True
    """Fit a linear model by restricted maximum likelihood. `false` uses maximum likelihood."""
    trim_residual_sd: float | None = Field(default=None, ge=1)
    """Fit a linear model, drop the rows whose residual is beyond this many standard deviations, and fit again."""
    trim_tail: Literal["both", "upper"] = "both"
    """`"upper"` makes `trim_residual_sd` drop only the rows above their prediction."""
    comparisons: tuple[str, ...] | None = None
    """The pairwise comparisons to report, such as `["clause | noun"]` for `clause` at each level of `noun`. The
    default is each factor, at each level of the factors that it interacts with."""
    equivalence_ms: float | None = Field(default=None, gt=0)
    """Test whether each effect on a time is smaller than this, in either direction."""
    equivalence_bound: float | None = Field(default=None, gt=0)
    """The same test with the bound on the scale of the coefficients, such as log-odds."""
    baseline: str | None = None
    """A formula without the predictors in question. The model's ten-fold cross-validated gain in log-likelihood
    over it is reported. In a grid, it takes each fit's response."""
    robustness: bool | None = None
    """Fit a model of a time again under other trimming rules and transformations. By default this is done if the
    model has a factor and at most 5,000 rows, and in a grid only for the first measure and region."""

    @field_validator("table")
    @classmethod
    def _normalize_table_name(cls, table: str) -> str:
        return normalize_keyword(table).replace("_", "-").removesuffix(".csv").removesuffix(".parquet")

    @field_validator("measures", "regions", "comparisons", mode="before")
    @classmethod
    def _wrap_single_value(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _validate_combinations(self) -> Self:
        if self.regions and "region" in self.where:
            raise ValueError("regions fits each region alone and where.region pools them, so give only one")
        if self.equivalence_ms and self.equivalence_bound:
            raise ValueError("give only one of equivalence_ms and equivalence_bound")
        if "trim_tail" in self.model_fields_set and self.trim_tail != "both" and not self.trim_residual_sd:
            raise ValueError("trim_tail has no effect without trim_residual_sd")
        if self.trim_residual_sd and self.family == "binomial":
            raise ValueError('trim_residual_sd applies only to family = "gaussian"')
        return self
