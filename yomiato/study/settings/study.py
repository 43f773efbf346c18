"""The settings in study.toml: layout, trial order, and the sections of other modules."""

from typing import Literal

from pydantic import Field, field_validator

from yomiato.core.normalization import normalize_keyword
from yomiato.study.paradigms import EYE_TRACKING, METHODS, SELF_PACED
from yomiato.study.settings.analysis import AnalysisSettings
from yomiato.study.settings.assessment import AssessmentSettings
from yomiato.study.settings.base import Section
from yomiato.study.settings.cleaning import CleaningSettings
from yomiato.study.settings.models import ModelSettings
from yomiato.study.settings.report import LevelOrder, ReportSettings
from yomiato.study.settings.session import (
    EyeSettings,
    MazeSettings,
    QuestionSettings,
    SelfPacedSettings,
    SessionSettings,
)
from yomiato.study.settings.simulation import SimulationSettings
from yomiato.study.settings.web import WebSettings


class LayoutSettings(Section):
    """The grid on which texts are laid out."""

    lines: int = Field(default=5, ge=1, le=100)
    """The number of lines on a screen."""
    cells: int = Field(default=108, ge=8, le=1000)
    """The number of half-character cells in a line, including one margin cell at each end."""
    spacing: bool = False
    """Insert a half-width space between bunsetsu. The item sheet's `spacing` column overrides this."""
    spillover: int = Field(default=1, ge=0, le=10)
    """The number of bunsetsu after a region that each become a separate region."""
    fill_pages: bool = False
    """Fill every line of a screen. By default, a screen ends with the last sentence that fits on it."""


class OrderSettings(Section):
    """The selection and order of trials."""

    shuffle: bool = True
    """Randomize the trial order. `false` keeps the sheet's order in each block, and ignores the next four settings."""
    fixed_per_list: bool = False
    """Give all participants of a list the same random order, which `check` writes to `preview/lists.csv`."""
    fillers_between: int = Field(default=0, ge=0)
    """The minimum number of fillers between two items. With 0, fillers still separate as many items as possible."""
    max_condition_run: int = Field(default=3, ge=1)
    """The maximum number of consecutive items in one condition, ignoring fillers between them."""
    max_answer_run: int = Field(default=4, ge=1)
    """The maximum number of consecutive yes/no questions with the same answer."""
    block_order: Literal["counterbalanced", "fixed"] = "counterbalanced"
    """The order of the blocks in the `block` column: different between lists, or always as in the sheet."""
    methods: tuple[str, ...] = (EYE_TRACKING.name, SELF_PACED.name)
    """The methods to which `split_methods` and `method_order` apply."""
    split_methods: bool = False
    """Divide the texts among `methods`, so that a participant reads each text with only one."""
    method_order: Literal["any", "fixed", "counterbalanced"] = "any"
    """The order of a participant's sessions: any, always as in `methods`, or assigned by the list."""
    sets_per_session: int | None = Field(default=None, ge=1)
    """The number of text sets in one session. By default, a participant reads every set."""
    conditions_by_set: bool = False
    """Present all items of a text set in the same condition, which changes between lists."""
    allow_condition_subsets: bool = False
    """Allow the items of one experiment to have different conditions. By default, a missing row is an error."""
    balance_by: tuple[str, ...] = ()
    """The participant variables, such as `["group"]`, within whose values the lists are balanced."""

    @field_validator("methods", "balance_by", mode="before")
    @classmethod
    def _wrap_single_value(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("methods")
    @classmethod
    def _normalize_methods(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        methods = tuple(normalize_keyword(name).replace("_", "-") for name in names)
        if not methods or len(set(methods) & set(METHODS)) < len(methods):
            raise ValueError(f"must list one or more of {', '.join(METHODS)}, each once")
        return methods


class StudySettings(Section):
    """The contents of study.toml. Every setting has a default."""

    version: Literal[1] = 1
    """The version of the file format."""
    title: str = ""
    """The study's title in the preview and the report."""
    language: Literal["ja", "en"] = "ja"
    """The language of the texts and messages that participants read."""
    seed: int = Field(default=1, ge=0)
    """The random seed for trial orders and simulations."""
    layout: LayoutSettings = LayoutSettings()
    """The grid on which texts are laid out."""
    order: OrderSettings = OrderSettings()
    """The selection and order of trials."""
    session: SessionSettings = SessionSettings()
    """The session settings that all methods share."""
    questions: QuestionSettings = QuestionSettings()
    """Yes/no questions, choices and rating scales."""
    self_paced: SelfPacedSettings = SelfPacedSettings()
    """Self-paced reading sessions."""
    eye: EyeSettings = EyeSettings()
    """Eye-tracking sessions."""
    maze: MazeSettings = MazeSettings()
    """Maze sessions."""
    web: WebSettings = WebSettings()
    """Sessions in participants' browsers."""
    assess: AssessmentSettings = AssessmentSettings()
    """The participant assessment."""
    analysis: AnalysisSettings = AnalysisSettings()
    """Line assignment, covariates and residuals."""
    cleaning: CleaningSettings = CleaningSettings()
    """The cleaning and exclusion rules."""
    models: tuple[ModelSettings, ...] = ()
    """The mixed models to fit, each in a `[[models]]` table."""
    levels: LevelOrder = {}  # noqa: RUF012
    """The order of each factor's levels in every model, table and figure, with the reference first."""
    report: ReportSettings = ReportSettings()
    """The report's table of means and its figures."""
    simulation: SimulationSettings = SimulationSettings()
    """The simulated readers and the simulated tracker."""
