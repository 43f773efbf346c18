"""The `[report]` and `[levels]` sections of study.toml."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from yomiato.core.normalization import normalize_keyword
from yomiato.study.settings.base import Section

LevelOrder = dict[str, Annotated[tuple[str, ...], Field(min_length=1)]]
"""The levels of each named column, with the reference first."""


class ReportSettings(Section):
    """The contents of the report's table of means and of its figures."""

    language: Literal["en", "ja"] = "en"
    """The language of the figures and of `descriptives.tex`. The report itself is written in both."""
    measures: tuple[str, ...] = Field(default=(), max_length=50)
    """The columns to tabulate and plot, such as `["gaze_ms", "regression_out"]`. By default the report
    tabulates the main times and rates, and plots the times. `descriptives.csv` always has every standard measure."""
    regions: tuple[str, ...] = ()
    """The regions to show, in this order. The default is all, in reading order."""
    factors: tuple[str, ...] = Field(default=(), max_length=2)
    """The column that sets a line's colour, then the one that sets its style. By default these are the two
    columns of the item sheet that the conditions cross, if there are such, and else `condition`."""
    labels: dict[str, str] = {}  # noqa: RUF012
    """The text to show for a region, level, factor or measure: `{ head = "Head noun", "head+1" = "Spillover" }`."""
    figure_formats: tuple[Literal["svg", "pdf", "png"], ...] = ("svg", "pdf", "png")
    """The formats in which each figure is saved in `figures/`."""

    @field_validator("measures", "regions", "factors", "figure_formats", mode="before")
    @classmethod
    def _normalize_names(cls, value: object, info: ValidationInfo) -> object:
        names = [value] if isinstance(value, str) else value
        if info.field_name == "figure_formats" and isinstance(names, list):
            return [normalize_keyword(str(name)).removeprefix(".") for name in names]
        return names
