"""Create a study from a Linger experiment, and report what was not imported."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path

import pandas as pd

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.stimuli.items import linger
from yomiato.stimuli.items.linger import LingerItem, LingerPreferences
from yomiato.stimuli.items.markup import Markup, format_markup
from yomiato.stimuli.items.questions import format_question_cells
from yomiato.stimuli.layout.grid import Grid, compute_layout
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.stimuli.text import Span, Text
from yomiato.workflows.create_study import write_study
from yomiato.workflows.linger_preferences import (
    convert_preferences,
    format_lab_settings,
    report_unsupported_preferences,
)

STUDY_TEMPLATE = """\
# From a Linger experiment. Each Linger region is one bunsetsu, and therefore one self-paced window.
version = 1
title = {title}
language = "{language}"
seed = 1

[layout]
lines = {lines}

[order]
shuffle = {shuffle}
# Linger does not limit run lengths. Remove these two lines to use the default limits.
max_condition_run = 1000
max_answer_run = 1000
{condition_subsets}
[session]
break_every = {break_every}
feedback = {feedback}

{models}"""
MODEL_TEMPLATE = """\
# To fit this model, set its region and uncomment these lines. Keep the slopes even if the fit is singular.
# [[models]]
# name = {name}
# table = "self-paced-region"
# formula = "{formula}"
# where = {{ region = {region}, experiment = {experiment} }}
"""
SUBSETS_SETTING = "# The items do not all have the same conditions.\nallow_condition_subsets = true\n"

type Versions = dict[tuple[str, str], Markup]
"""The text of each item and condition of one experiment."""


def import_linger(study_directory: Path, linger_path: Path) -> list[Problem]:
    """Create a study from `linger_path`, an experiment directory or its items file.

    Return warnings about everything that was not imported or that differs from Linger.
    """
    is_directory = linger_path.is_dir()
    experiment_directory = linger_path if is_directory else linger_path.parent
    preferences = linger.read_preferences(experiment_directory)
    items_path = linger.find_file(linger_path, preferences["ItemFile"]) if is_directory else linger_path
    if not items_path:
        message = "no items file in this directory. Pass one experiment's directory, or its items file."
        raise YomiatoError(message, "missing-file", Location(linger_path))
    items = linger.read_linger_items(items_path, preferences)
    if not items:
        raise YomiatoError(
            "the file has no items. Pass Linger's items file.", "no-items", Location(items_path)
        )
    introduction_path = linger.find_file(experiment_directory, preferences["IntroFile"])
    if introduction_path:
        items = [*linger.read_introduction_items(introduction_path, preferences), *items]
    markups = list(map(_build_markup, items))
    texts = [markup.to_text() for markup in markups]
    settings, unsupported_names = convert_preferences(preferences)
    experiments: dict[str, Versions] = {}
    for item, markup in zip(items, markups, strict=True):
        if preferences.get_role(item.experiment) == "item":
            experiments.setdefault(item.experiment, {})[item.item, item.condition] = markup
    study_toml = STUDY_TEMPLATE.format(
        title=json.dumps(experiment_directory.resolve().name, ensure_ascii=False),
        language="ja" if 2 * sum(is_japanese(text.string) for text in texts) > len(texts) else "en",
        lines=_compute_line_count(texts),
        shuffle=json.dumps(settings.get("shuffle", True)),
        break_every=settings.get("break_every", 0),
        feedback=json.dumps(settings["feedback"]),
        condition_subsets=SUBSETS_SETTING if any(map(_has_condition_subsets, experiments.values())) else "",
        models="\n".join(_format_model(name, versions) for name, versions in experiments.items()),
    )
    item_sheet = _build_item_sheet(items, markups, preferences)
    write_study(study_directory, study_toml, item_sheet, format_lab_settings(settings))
    problems = list(report_unsupported_preferences(preferences, unsupported_names))
    if introduction_path:
        message = "only the items were imported. Put the instructions in self_paced.instructions."
        problems.append(Problem("not-imported", Location(introduction_path), message, "warning"))
    return [*problems, *_report_item_differences(items, markups, texts)]


def _has_condition_subsets(versions: Versions) -> bool:
    items, conditions = map(set, zip(*versions, strict=True))
    return len(versions) < len(items) * len(conditions)


def _format_model(experiment: str, versions: Versions) -> str:
    """Return a model of the most frequent region, with a slope wherever `condition` varies within a group."""
    items, conditions = map(set, zip(*versions, strict=True))
    regions = [(key[1], span) for key, markup in versions.items() for span in markup.regions]
    region = next(iter(Counter(span.label for _, span in regions).most_common(1)), ("verb",))[0]
    lengths = {(condition, span.end - span.start) for condition, span in regions if span.label == region}
    # Length cannot be separated from condition if it is constant within each.
    has_length = len(lengths) > len({condition for condition, _ in lengths})
    predictors = [
        name for name, is_used in {"condition": len(conditions) > 1, "length": has_length}.items() if is_used
    ]
    slope = "1 + condition " + ("||" if len(conditions) > 2 else "|")
    terms = [
        *(predictors or ["1"]),
        f"({slope if len(conditions) > 1 else '1 |'} participant)",
        f"({slope if len(versions) > len(items) else '1 |'} item)",
    ]
    values = {"name": f"reading time in {experiment}", "region": region, "experiment": experiment}
    return MODEL_TEMPLATE.format(
        formula=f"log(reading_ms) ~ {' + '.join(terms)}",
        **{name: json.dumps(value, ensure_ascii=False) for name, value in values.items()},
    )


def _build_markup(item: LingerItem) -> Markup:
    """Make each window one bunsetsu, and each run of windows with the same tag one region."""
    string = "".join(window.separator + window.text for window in item.windows)
    ends = list(accumulate(len(window.separator + window.text) for window in item.windows))
    spans = [
        Span(end - len(window.text), end, label=window.tag or "")
        for window, end in zip(item.windows, ends, strict=True)
    ]
    regions, label_counts = [], Counter[str]()
    for tag, group in groupby(spans, lambda span: span.label):
        if tag:
            windows, label = list(group), re.sub(r"[^\w.-]", "_", unicodedata.normalize("NFKC", tag))
            label_counts[label] += 1
            unique_label = label if label_counts[label] == 1 else f"{label}.{label_counts[label]}"
            regions.append(Span(windows[0].start, windows[-1].end, label=unique_label))
    words = string.split()
    is_word_by_word = len(words) == len(ends) and all(window.separator for window in item.windows[1:])
    # Space-delimited words are windows by default, and the text is easier to edit without bars.
    needs_bars = not is_word_by_word or any(map(is_japanese, words))
    return Markup(string, tuple(ends) if needs_bars else (), tuple(regions), ())


def _compute_line_count(texts: Iterable[Text]) -> int:
    """Return the `layout.lines` that keeps each text on one screen, as in Linger, within the screen's height."""
    default_grid = Grid()
    tallest_grid = replace(default_grid, lines=default_grid.height_px // default_grid.line_px)
    lines = (character.line for text in texts for character in compute_layout(text, tallest_grid))
    return max([default_grid.lines, *lines])


def _build_item_sheet(
    items: Sequence[LingerItem], markups: Sequence[Markup], preferences: LingerPreferences
) -> pd.DataFrame:
    version_counts = Counter((item.experiment, item.item) for item in items)
    has_id_collision = len({item_id for _, item_id in version_counts}) < len(version_counts)
    rows = []
    for item, markup in zip(items, markups, strict=True):
        role = preferences.get_role(item.experiment)
        has_versions = version_counts[item.experiment, item.item] > 1
        has_condition = has_versions or (role == "item" and item.condition != "-")
        row = {
            "item": f"{item.experiment}-{item.item}" if has_id_collision else item.item,
            "condition": item.condition if has_condition else "",
            "experiment": item.experiment if role == "item" else "",
            "role": role,
            "text": format_markup(markup),
        }
        rows.append(row | format_question_cells(item.questions))
    return pd.DataFrame(rows)


def _report_item_differences(
    items: Sequence[LingerItem], markups: Sequence[Markup], texts: Sequence[Text]
) -> Iterator[Problem]:
    """Yield one warning for each type of difference, located at the first text that it affects."""
    labelled_items = [
        (item, {region.label for region in markup.regions})
        for item, markup in zip(items, markups, strict=True)
    ]
    labels_by_item: dict[tuple[str, str], set[str]] = {}
    for item, labels in labelled_items:
        labels_by_item.setdefault((item.experiment, item.item), set()).update(labels)
    missing_labels = [labels_by_item[item.experiment, item.item] - labels for item, labels in labelled_items]
    renamed_labels = [labels - {window.tag for window in item.windows} for item, labels in labelled_items]
    # For each message, one value per item, which is truthy if the message applies.
    differences: dict[str, Sequence[object]] = {
        "a multiple-choice question has several correct answers, so it was imported with no key.": [
            item.unscored_question_count for item in items
        ],
        "fill-in questions, and questions without 2 to 9 choices, were not imported. Rewrite them.": [
            item.unsupported_question_count for item in items
        ],
        "a word that Linger never masked is now an ordinary window.": [
            any(window.tag == "" for window in item.windows) for item in items
        ],
        "a region crosses a sentence boundary, and is now two windows.": [
            len(text.layer("bunsetsu")) > len(item.windows) for item, text in zip(items, texts, strict=True)
        ],
        f"tags that repeat or contain symbols became the regions {_join_labels(renamed_labels)}.": renamed_labels,
        f"other conditions of the item have tags that this one lacks ({_join_labels(missing_labels)}). Every "
        "condition needs the same regions, so give these tags one name in the sheet, or remove them.": missing_labels,
    }
    for message, values in differences.items():
        if locations := [item.location for item, value in zip(items, values, strict=True) if value]:
            note = f" Other texts affected: {len(locations) - 1}." if len(locations) > 1 else ""
            yield Problem("differs-from-linger", locations[0], message + note, "warning")


def _join_labels(label_sets: Iterable[set[str]]) -> str:
    return ", ".join(sorted(set().union(*label_sets)))
