"""Select the report's sample screens, and read the tables of one screen."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from yomiato.analysis.report.scanpath_images import draw_area_scanpath, draw_build_scanpath
from yomiato.analysis.report.text import Message
from yomiato.analysis.results.store import ResultStore
from yomiato.stimuli.build import Build
from yomiato.study.paradigms import GAZE_METHODS

SCREEN_KEYS = ["participant", "screen"]
FIXATION_COLUMNS = [
    *["line", "cell", "order", "start_ms", "end_ms", "duration_ms"],
    *["bunsetsu", "suw", "unit", "text", "excluded"],
]
UNIT_COLUMNS = [
    *[
        "line",
        "unit",
        "first_pass_ms",
        "first_pass_z",
        "first_pass_flag",
        "total_ms",
        "total_z",
        "total_flag",
    ],
    *["regression_path_ms", "regression_path_z", "regression_path_flag", "text"],
]
UNIT_TABLES = ("eye-bunsetsu", "eye-suw", "eye")


@dataclass(frozen=True)
class SampleScreen:
    """One participant's screen that the report shows."""

    caption: Message
    participant: str
    screen: str
    scanpath_png: bytes | None


def select_sample_screens(
    store: ResultStore, builds: Mapping[str, Build], areas: pd.DataFrame | None = None
) -> list[SampleScreen]:
    """Return the analyzed screens with the median, highest and lowest mean `line_confidence`.

    Without that column, return the first screen. Scanpaths are drawn over the screen images in `builds`, or else
    over `areas`.
    """
    screens = _read_tracked_screens(store)
    if screens.empty:
        return []
    captions = {0: "first"}
    if "line_confidence" in store.get_columns("eye-fixations"):
        confidence = (
            store.read("eye-fixations", [*SCREEN_KEYS, "line_confidence"]).groupby(SCREEN_KEYS).mean()
        )
        screens = screens.join(confidence, SCREEN_KEYS).sort_values("line_confidence", kind="stable")
        if screen_count := screens["line_confidence"].count():
            captions = {screen_count // 2: "typical"}
            captions.setdefault(screen_count - 1, "most_confident")
            captions.setdefault(0, "least_confident")
    samples = []
    for index, caption in captions.items():
        participant, screen = screens[SCREEN_KEYS].iloc[index]
        fixations = store.read("eye-fixations", participant=participant, screen=screen)
        image = None
        if len(fixations) and builds:
            image = draw_build_scanpath(fixations, builds[fixations["build"].iloc[0]])
        elif len(fixations) and areas is not None:
            is_on_screen = (areas["participant"] == participant) & (areas["screen"] == screen)
            image = draw_area_scanpath(fixations, areas[is_on_screen])
        samples.append(SampleScreen(Message(f"scanpaths.{caption}"), participant, screen, image))
    return samples


def _read_tracked_screens(store: ResultStore) -> pd.DataFrame:
    """Return the participant and screen of each analyzed screen that was read under a tracker."""
    table = next((table for method, table in store.time_tables.items() if method in GAZE_METHODS), "")
    if "screen" not in store.get_columns(table):
        return pd.DataFrame()
    if "method" in store.get_columns("screens"):
        screens = store.read_analyzed("screens", [*SCREEN_KEYS, "method"])
        screens = screens[screens["method"].isin(GAZE_METHODS)]
    else:
        screens = store.read_analyzed(table, SCREEN_KEYS)
    return screens[SCREEN_KEYS].drop_duplicates()


def read_screen_tables(store: ResultStore, sample: SampleScreen) -> dict[str, pd.DataFrame]:
    """Return, by table name, the tables of Asahara, Kato and Imada (2014) for one screen: by fixation and by unit."""
    screen_filter = {"participant": sample.participant, "screen": sample.screen}
    tables = {"eye-fixations": store.read("eye-fixations", FIXATION_COLUMNS, **screen_filter)}
    for name in UNIT_TABLES:
        tables[name] = store.read(name, UNIT_COLUMNS, **screen_filter)
    return {name: table.dropna(axis=1, how="all") for name, table in tables.items() if len(table)}
