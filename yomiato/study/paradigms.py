"""The registry of paradigms: the properties that other packages look up instead of comparing method names.

The command line imports this module at start-up, so it must not import pandas, pydantic or a device library.
"""

from collections.abc import Mapping
from typing import NamedTuple

from yomiato.core.errors import YomiatoError

type MethodName = str
"""A key of `PARADIGMS`."""


class ParadigmSpec(NamedTuple):
    """The static description of one paradigm."""

    name: MethodName
    """The value of `--method`, the session's directory name, and the prefix of its result tables."""
    module_name: str
    """Its module in `experiments.paradigms` and in `simulation.paradigms`."""
    measures_module_name: str
    """The module in `analysis.measures` that turns its sessions into tables."""
    settings_section: str
    """Its section of study.toml."""
    labels: Mapping[str, str]
    """Its display name, by language."""
    participation_phrase: str
    """Completes "24 participants took part ..." in the methods draft."""
    records_gaze: bool
    """Whether its sessions need a tracker and have recordings."""
    uses_windows: bool
    """Whether it presents a screen one unit of the plan's `layer` at a time."""
    table_layers: Mapping[str, str]
    """The layer of a row, by reading-time table. "window" stands for the units that were presented."""
    extra_tables: tuple[str, ...]
    """Its result tables whose rows are not units."""
    total_time_measure: str
    """The column that holds all the time spent on a unit."""
    plotted_measures: tuple[str, ...]
    """The columns that the report plots by region."""
    bids_task_name: str
    bids_task_description: str

    @property
    def result_tables(self) -> tuple[str, ...]:
        """The names of all result tables that only this paradigm produces."""
        return (*self.table_layers, *self.extra_tables)


EYE_TRACKING = ParadigmSpec(
    name="eye",
    module_name="eye_tracking",
    measures_module_name="eye_movements",
    settings_section="eye",
    labels={"en": "Eye tracking", "ja": "視線計測"},
    participation_phrase="under eye tracking",
    records_gaze=True,
    uses_windows=False,
    table_layers={f"eye-{layer}": layer for layer in ("bunsetsu", "suw", "luw", "region", "sentence")},
    extra_tables=("eye-fixations", "eye-cells"),
    total_time_measure="total_ms",
    plotted_measures=("first_fixation_ms", "gaze_ms", "go_past_ms", "total_ms"),
    bids_task_name="reading",
    bids_task_description="Reading whole screens of text under an eye tracker.",
)
SELF_PACED = ParadigmSpec(
    name="self-paced",
    module_name="self_paced",
    measures_module_name="self_paced",
    settings_section="self_paced",
    labels={"en": "Self-paced reading", "ja": "自己ペース読文"},
    participation_phrase="in self-paced reading",
    records_gaze=False,
    uses_windows=True,
    table_layers={"self-paced": "window", "self-paced-region": "region"},
    extra_tables=(),
    total_time_measure="reading_ms",
    plotted_measures=("reading_ms",),
    bids_task_name="selfpaced",
    bids_task_description="Self-paced reading, one window at each key press.",
)
MAZE = ParadigmSpec(
    name="maze",
    module_name="maze",
    measures_module_name="maze",
    settings_section="maze",
    labels={"en": "Maze", "ja": "迷路課題"},
    participation_phrase="in the maze task",
    records_gaze=False,
    uses_windows=False,
    table_layers={"maze": "bunsetsu", "maze-region": "region"},
    extra_tables=(),
    total_time_measure="reading_ms",
    plotted_measures=("reading_ms",),
    bids_task_name="maze",
    bids_task_description="Choosing each word of a text over a distractor.",
)

PARADIGMS = {paradigm.name: paradigm for paradigm in (EYE_TRACKING, SELF_PACED, MAZE)}
METHODS = tuple(PARADIGMS)
GAZE_METHODS = tuple(name for name, paradigm in PARADIGMS.items() if paradigm.records_gaze)
WINDOW_METHODS = tuple(name for name, paradigm in PARADIGMS.items() if paradigm.uses_windows)
DEFAULT_METHOD = EYE_TRACKING.name


def get_paradigm(method: MethodName) -> ParadigmSpec:
    """Return the paradigm named `method`. Raise `YomiatoError` if there is none."""
    if method not in PARADIGMS:
        raise YomiatoError(f'Unknown method "{method}". Use one of: {", ".join(METHODS)}.', "unknown-method")
    return PARADIGMS[method]


def find_table_paradigm(table: str) -> ParadigmSpec | None:
    """Return the paradigm whose name is `table` or its prefix, or None for a table such as "questions"."""
    return next((spec for name, spec in PARADIGMS.items() if f"{table}-".startswith(f"{name}-")), None)
