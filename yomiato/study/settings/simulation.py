"""The `[simulation]` section of study.toml."""

from pydantic import Field

from yomiato.study.settings.base import Section
from yomiato.study.settings.models import RowFilter


class EffectSettings(Section):
    """An effect that simulated readers add to their reading times."""

    where: RowFilter
    """Selects the bunsetsu: any columns of the units or the item sheet, each with a value or a list of values."""
    ms: float
    """The time added to the first pass, or to the self-paced time, of each selected bunsetsu."""
    sd_ms: float = Field(default=0, ge=0)
    """The standard deviation of the effect between participants."""


class RatingEffectSettings(Section):
    """An effect that simulated readers add to their ratings."""

    where: RowFilter
    """Selects the texts: any columns of the item sheet, each with a value or a list of values."""
    points: float
    """The number of scale points added to each rating of a selected text."""
    sd_points: float = Field(default=0, ge=0)
    """The standard deviation of the effect between participants."""


class SimulationSettings(Section):
    """The simulated readers and the simulated tracker."""

    effects: tuple[EffectSettings, ...] = ()
    """The simulated effects, each in a `[[simulation.effects]]` table."""
    rating_effects: tuple[RatingEffectSettings, ...] = ()
    """The simulated effects on ratings, each in a `[[simulation.rating_effects]]` table."""
    drift_lines: float = Field(default=0.15, ge=0, le=2)
    """The standard deviation of the simulated tracker's vertical offset and slope, in line heights."""
    artefacts: bool = True
    """Simulate pauses, key runs, partial track loss and inattentive readers."""
