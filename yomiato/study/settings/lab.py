"""lab.toml: the screen, font, keys and tracker of one lab."""

import math
import unicodedata
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from yomiato.study.settings.base import Section

COLOUR_PATTERN = "^#[0-9A-Fa-f]{6}$"
KEY_ALIASES = {"": "space", "スペース": "space", "enter": "return", "esc": "escape"}
ACCEPT_CALIBRATION_KEY = "c"
"""The key with which the experimenter accepts a poor calibration."""


class ScreenSettings(Section):
    """The participant's monitor."""

    width_px: int = Field(default=1920, ge=320, le=8192)
    """The horizontal resolution."""
    height_px: int = Field(default=1080, ge=200, le=8192)
    """The vertical resolution."""
    width_cm: float | None = Field(default=None, gt=0)
    """The width of the displayed area. With `distance_cm`, it gives the visual angle."""
    distance_cm: float | None = Field(default=None, gt=0)
    """The distance from the eyes to the screen."""
    refresh_hz: float | None = Field(default=None, gt=0)
    """The expected refresh rate, which `yomiato doctor` compares with the measured rate."""
    number: int = Field(default=0, ge=0)
    """The index of the participant's monitor, from 0."""

    def to_degrees(self, pixels: float) -> float | None:
        """Return the visual angle of `pixels` at the screen's centre, or None without the two lengths in cm."""
        if self.width_cm is None or self.distance_cm is None:
            return None
        return math.degrees(2 * math.atan(pixels * self.width_cm / self.width_px / 2 / self.distance_cm))


class FontSettings(Section):
    """The appearance of the text."""

    file: str | None = None
    """The font file for full-width characters. The default is IPAexGothic."""
    half_width_file: str | None = None
    """The font file for half-width characters. The default is DejaVu Sans Mono."""
    size_px: int = Field(default=32, ge=8, le=200, multiple_of=2)
    """The width of a full-width character. It must be even."""
    line_pitch_px: int = Field(default=96, ge=8, le=1000)
    """The distance between lines. It must be at least 1.25 times `size_px`."""
    colour: str = Field(default="#000000", pattern=COLOUR_PATTERN)
    """The colour of the text and of calibration targets."""
    background: str = Field(default="#e0e0e0", pattern=COLOUR_PATTERN)
    """The background colour, also during calibration."""

    @model_validator(mode="after")
    def _validate_line_pitch(self) -> Self:
        if self.line_pitch_px < self.size_px * 1.25:
            raise ValueError("line_pitch_px must be at least 1.25 times size_px")
        return self


class KeySettings(Section):
    """Three different response keys, by PsychoPy's names, such as `return`, `left` or `num_1`."""

    advance: str = "space"
    """The key that ends a screen, a window or a message."""
    yes: str = "j"
    """The key that answers yes."""
    no: str = "f"
    """The key that answers no."""

    @field_validator("*")
    @classmethod
    def _normalize_key_name(cls, name: str) -> str:
        key = unicodedata.normalize("NFKC", name).strip().lower()
        return KEY_ALIASES.get(key, key)

    @model_validator(mode="after")
    def _validate_distinct_keys(self) -> Self:
        if len({self.advance, self.yes, self.no, "escape"}) < 4:
            raise ValueError("advance, yes and no must be three different keys, none of them escape")
        if self.advance == ACCEPT_CALIBRATION_KEY:
            raise ValueError(
                f"advance cannot be {ACCEPT_CALIBRATION_KEY}, with which the experimenter accepts a poor calibration"
            )
        return self


class TrackerSettings(Section):
    """The EyeLink. The eye, the mount and the screen's physical geometry are set on the Host PC."""

    sample_rate_hz: Literal[250, 500, 1000, 2000, "host"] = 1000
    """The sampling rate, which the tracker's model and mount must support. "host" keeps the Host PC's rate."""
    calibration: Literal["H3", "HV3", "HV5", "HV9", "HV13"] = "HV9"
    """The pattern of calibration targets."""
    address: str = Field(default="100.1.1.1", pattern=r"^[0-9]{1,3}(\.[0-9]{1,3}){3}$")
    """The IP address of the Host PC."""
    start: Literal["drift-check", "gaze"] = "drift-check"
    """What starts a screen: an accepted drift check, or gaze that stays on the target."""
    saccade_velocity_deg_s: int = Field(default=30, gt=0)
    """The velocity threshold for saccades. It replaces the Host PC's value."""
    saccade_acceleration_deg_s2: int = Field(default=8000, gt=0)
    """The acceleration threshold for saccades. It replaces the Host PC's value."""
    saccade_motion_deg: float = Field(default=0.1, ge=0)
    """The motion threshold for saccades. It replaces the Host PC's value."""

    @property
    def nominal_rate_hz(self) -> int:
        """`sample_rate_hz`, or an EyeLink's default rate if that is "host"."""
        return 1000 if self.sample_rate_hz == "host" else self.sample_rate_hz


class LabSettings(Section):
    """The contents of lab.toml."""

    version: Literal[1] = 1
    """The version of the file's format."""
    booth: int = Field(default=1, ge=1, le=2)
    """Which of two booths this is, if two computers run copies of the study. Booth 2 takes the lists from the last
    one down, so that the merged study is balanced."""
    screen: ScreenSettings = ScreenSettings()
    """The participant's monitor."""
    font: FontSettings = FontSettings()
    """The appearance of the text."""
    keys: KeySettings = KeySettings()
    """The response keys."""
    tracker: TrackerSettings = TrackerSettings()
    """The EyeLink."""
