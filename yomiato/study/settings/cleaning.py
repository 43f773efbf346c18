"""The `[cleaning]` section of study.toml."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from yomiato.core.normalization import normalize_keyword
from yomiato.study.settings.base import Section


class CleaningSettings(Section):
    """The rules that flag rows in the column `excluded`. Only `exclude_implausible` is on by default."""

    exclude_implausible: bool = True
    """Exclude the times that cannot be reading: pauses, key runs, and fixations over 2 s. Each of the four limits
    on fixations and reading times replaces the corresponding part of this rule."""
    merge_under_ms: float | None = Field(default=None, gt=0)
    """Add the duration of a shorter fixation to a neighbouring fixation."""
    merge_within_cells: float = Field(default=2, gt=0)
    """The greatest horizontal distance to that neighbour, in half-width characters."""
    min_fixation_ms: float | None = Field(default=None, gt=0)
    """Remove a fixation that is shorter, after merging."""
    max_fixation_ms: float | None = Field(default=None, gt=0)
    """Remove a fixation that is longer, after merging, and exclude its unit in every layer."""
    ignore_undershoots: bool = False
    """Remove the fixations between a return sweep and its last corrective saccade, so that the first unit of a
    line does not count as skipped."""
    blinks: Literal["keep", "first-pass", "any"] = "keep"
    """Exclude a unit with a blink next to a fixation of its first run, or next to any of its fixations."""
    blink_regions: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    """Exclude a screen with a blink just before, within or just after the first run on one of these regions."""
    max_data_loss: float | None = None
    """Exclude a screen in which a greater proportion of the time, from 0 to 1, has no gaze."""
    max_loss_ms: float | None = Field(default=None, ge=0)
    """Exclude a screen with a longer continuous interval without gaze."""
    max_off_text: float | None = None
    """Exclude a screen in which a greater proportion of the fixations, from 0 to 1, is off the text."""
    max_validation_mean_deg: float | None = Field(default=None, gt=0)
    """Exclude a screen whose latest validation had a greater mean error."""
    max_validation_worst_deg: float | None = Field(default=None, gt=0)
    """Exclude a screen whose latest validation had a greater error at its worst point."""
    min_reading_ms: float | None = Field(default=None, gt=0)
    """Exclude a self-paced window with a shorter time, and its region."""
    max_reading_ms: float | None = Field(default=None, gt=0)
    """Exclude a self-paced window with a longer time, and its region."""
    min_accuracy: float | None = None
    """Exclude a session, with its answers, in which a smaller proportion of answers, from 0 to 1, is correct."""
    min_item_accuracy: float | None = None
    """Exclude an item, in all its conditions, with a smaller proportion of correct answers, from 0 to 1."""
    min_maze_accuracy: float | None = None
    """Exclude a maze session, with its answers, that has a smaller proportion of correct choices, from 0 to 1."""
    exclude_wrong_answers: bool = False
    """Exclude a trial if any of its questions was answered incorrectly."""
    trim_sd: float | None = Field(default=None, gt=0)
    """After the other rules, trim a time that is more standard deviations from the mean of its group."""
    trim_within: tuple[Literal["participant", "region", "condition"], ...] = Field(
        default=("participant",), min_length=1
    )
    """The columns that define the groups of `trim_sd`, such as `["region", "condition"]`."""
    trim_log: bool = False
    """Compute the means and standard deviations of `trim_sd` from the logarithms of the times."""

    @field_validator(
        "max_data_loss", "max_off_text", "min_accuracy", "min_item_accuracy", "min_maze_accuracy"
    )
    @classmethod
    def _validate_proportion(cls, proportion: float | None) -> float | None:
        if proportion is not None and not 0 <= proportion <= 1:
            raise ValueError("must be a proportion from 0 to 1, such as 0.8 for 80%")
        return proportion

    @model_validator(mode="after")
    def _validate_combinations(self) -> Self:
        for name in ["fixation_ms", "reading_ms"]:
            minimum, maximum = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if minimum and maximum and minimum >= maximum:
                raise ValueError(f"min_{name}={minimum:g} must be less than max_{name}={maximum:g}")
        if "merge_within_cells" in self.model_fields_set and self.merge_under_ms is None:
            raise ValueError("merge_within_cells has no effect without merge_under_ms")
        if (names := self.model_fields_set & {"trim_within", "trim_log"}) and self.trim_sd is None:
            raise ValueError(f"{min(names)} has no effect without trim_sd")
        return self

    @field_validator("trim_within", mode="before")
    @classmethod
    def _normalize_groups(cls, names: object) -> object:
        names = [names] if isinstance(names, str) else names
        return [normalize_keyword(str(name)) for name in names] if isinstance(names, list) else names
