"""The Apparatus paragraph of the methods draft."""

from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath

from yomiato.analysis.report.paradigms import load_paradigm_report
from yomiato.analysis.report.prose import list_recorded_values, make_placeholder
from yomiato.analysis.report.text import Message, Text
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.core.journal import Entry
from yomiato.stimuli.build import Build
from yomiato.stimuli.layout.grid import Grid
from yomiato.study.paradigms import METHODS
from yomiato.study.settings.lab import ScreenSettings

type DisplaySetup = tuple[ScreenSettings, Grid]
"""The screen that one run recorded, and the grid of the build that it presented."""


def describe_study_apparatus(study_sessions: StudySessions) -> Iterator[Text]:
    """Yield sentences on the software, the display, the font, and each paradigm's equipment."""
    sessions = study_sessions.sessions
    runs = [(session, run) for session in sessions for run in session.get_entries("run")]
    lab_runs = [(session, run) for session, run in runs if not _is_in_browser(run)]
    setups = [
        (ScreenSettings(**run["lab"]["screen"]), study_sessions.builds[session.plan.build].grid)
        for session, run in lab_runs
    ]
    if lab_runs:
        yield _describe_software(
            [run for _, run in lab_runs], any(session.plan.simulated for session in sessions)
        )
        yield _describe_display(setups)
        yield _describe_refresh_rate([run["display"].get("refresh_hz") for _, run in lab_runs])
    if browser_count := sum(any(map(_is_in_browser, session.get_entries("run"))) for session in sessions):
        versions = (run["yomiato"] for _, run in runs if _is_in_browser(run))
        yield Message(
            "apparatus.browser", count=browser_count, version=list_recorded_values(versions, "version")
        )
    yield _describe_typography(list(study_sessions.builds.values()), setups)
    for method in METHODS:
        if method_sessions := [session for session in sessions if session.plan.method == method]:
            yield from load_paradigm_report(method).describe_apparatus(method_sessions)


def _is_in_browser(run: Entry) -> bool:
    return bool(run["display"].get("player") == "browser")


def _describe_software(runs: Sequence[Entry], is_simulated: bool) -> Message:
    version = list_recorded_values((run["yomiato"] for run in runs), "version")
    if is_simulated:
        return Message("apparatus.simulated", version=version)
    psychopy_version = list_recorded_values((run["display"].get("psychopy") for run in runs), "version")
    return Message("apparatus.software", version=version, psychopy_version=psychopy_version)


def _describe_display(setups: Sequence[DisplaySetup]) -> Message:
    return Message(
        "apparatus.display",
        model=make_placeholder("display_model"),
        resolution=list_recorded_values(
            (f"{grid.width_px} × {grid.height_px}" for _, grid in setups), "resolution"
        ),
        width=list_recorded_values((screen.width_cm for screen, _ in setups), "width", "{:g}"),
        distance=list_recorded_values((screen.distance_cm for screen, _ in setups), "distance", "{:g}"),
    )


def _describe_refresh_rate(rates_hz: Sequence[float | None]) -> Message:
    measured_rates = [rate for rate in rates_hz if rate]
    if not measured_rates:
        return Message("apparatus.refresh_rate", rate=make_placeholder("refresh_rate"))
    low, high = (f"{rate:.1f}" for rate in (min(measured_rates), max(measured_rates)))
    key = (
        "apparatus.partly_measured_rate" if len(measured_rates) < len(rates_hz) else "apparatus.measured_rate"
    )
    return Message(key, rate=low if low == high else Message("range", low=low, high=high))


def _describe_typography(builds: Sequence[Build], setups: Sequence[DisplaySetup]) -> Message:
    grids = [build.grid for build in builds]
    colours = (
        Message(
            "apparatus.colours", colour=build.appearance["colour"], background=build.appearance["background"]
        )
        for build in builds
    )
    lines = (Message("apparatus.lines", lines=grid.lines, characters=grid.text_cells // 2) for grid in grids)
    angles = (screen.to_degrees(2 * grid.cell_px) for screen, grid in setups)
    return Message(
        "apparatus.typography",
        fonts=list_recorded_values(map(_list_font_names, builds), "font"),
        colours=list_recorded_values(colours, "colours"),
        lines=list_recorded_values(lines, "lines"),
        pitch=list_recorded_values((grid.line_px for grid in grids), "line_pitch"),
        width=list_recorded_values((2 * grid.cell_px for grid in grids), "width"),
        angle=Message("apparatus.angle", angle=list_recorded_values(angles, "visual_angle", "{:.2f}"))
        if setups
        else "",
    )


def _list_font_names(build: Build) -> Message:
    names = dict.fromkeys(PureWindowsPath(font["name"]).name for font in build.appearance["fonts"])
    return Message("conjunction", parts=list(names))
