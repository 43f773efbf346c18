"""Convert a Linger experiment's preferences to settings."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from PIL import ImageColor

from yomiato.core.errors import Location, Problem
from yomiato.core.files import read_text
from yomiato.stimuli.items.linger import SYNTAX_DEFAULTS, LingerPreferences
from yomiato.study.settings.lab import FontSettings, KeySettings
from yomiato.study.settings.session import SessionSettings
from yomiato.study.settings.study import OrderSettings
from yomiato.workflows.create_study import TEMPLATE_DIRECTORY

LINGER_DEFAULTS = {"GoKey": "space", "YesKey": "f", "NoKey": "j", "WrongAnswer": "Oops."}
"""Linger's defaults that differ from yomiato's, or that are validated together with one that does."""
EQUIVALENT_PREFERENCES = {
    "Experiment": "selfPacedReading",
    "MaskJoins": "1",
    "MaskSpaces": "0",
    "WindowSize": "1",
    "WindowStep": "1",
    "QuestNum": "",
    "QuestRand": "0",
    "QuestProb": "1.0",
    "CollectRatings": "0",
    "RightToLeft": "0",
    "RightAnswer": "",
    "ShowWords": "1",
    "PlayWords": "0",
}
"""The values of preferences with no corresponding setting that match yomiato's behaviour."""


def convert_preferences(preferences: LingerPreferences) -> tuple[dict[str, Any], list[str]]:
    """Return the settings by name, and the preferences that have no corresponding setting or no valid value."""
    converters: dict[str, tuple[str, Callable[[Any], object]]] = {
        "RandomOrder": ("shuffle", lambda value: OrderSettings(shuffle=value).shuffle),
        "BreakInterval": ("break_every", lambda value: SessionSettings(break_every=value).break_every),
        "WrongAnswer": ("feedback", bool),
        "TextColor": ("colour", _convert_colour),
        "BgColor": ("background", _convert_colour),
        "GoKey": ("advance", str),
        "YesKey": ("yes", str),
        "NoKey": ("no", str),
    }
    settings: dict[str, Any] = {}
    unsupported_names = []
    for name, value in (LINGER_DEFAULTS | dict(preferences.values)).items():
        try:
            setting, convert = converters[name]
            settings[setting] = convert(value)
        except (KeyError, ValueError):
            if name not in SYNTAX_DEFAULTS and EQUIVALENT_PREFERENCES.get(name) != value:
                unsupported_names.append(name)
    try:
        settings |= KeySettings(
            **{name: settings.pop(name) for name in KeySettings.model_fields}
        ).model_dump()
    except ValueError:
        unsupported_names += ["GoKey", "YesKey", "NoKey"]
    return settings, unsupported_names


def _convert_colour(name: str) -> str:
    return FontSettings(colour="#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(name.replace(" ", "")))).colour


def format_lab_settings(settings: dict[str, Any]) -> str:
    """Return the lab.toml template with the keys and colours in `settings`."""
    lines = []
    for line in read_text(TEMPLATE_DIRECTORY / "lab.toml").split("\n"):
        name = line.partition(" = ")[0]
        lines.append(f"{name} = {json.dumps(settings[name])}" if name in settings else line)
        if line == "[font]":
            lines += [f'{name} = "{settings[name]}"' for name in ["colour", "background"] if name in settings]
    return "\n".join(lines)


def report_unsupported_preferences(
    preferences: LingerPreferences, unsupported_names: Sequence[str]
) -> Iterator[Problem]:
    """Yield warnings for `unsupported_names` and for Tcl code in the preferences file."""
    messages = []
    if "Experiment" in unsupported_names:
        experiment_type = preferences.values["Experiment"]
        messages.append(f"Experiment is {experiment_type}, but the items will be read with a moving window.")
    if names := [name for name in unsupported_names if name != "Experiment"]:
        messages.append(f"not imported: {', '.join(names)}.")
    if line_numbers := ", ".join(map(str, preferences.code_lines)):
        messages.append(f"the Tcl code at line {line_numbers} was not run, and has no effect.")
    for message in messages:
        yield Problem("not-imported", Location(preferences.path), message, "warning")
