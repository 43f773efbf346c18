"""Rebuild Japanese texts from areas that are single characters, and add the layers that a study has."""

from dataclasses import replace

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.area_mapping import OFF_TEXT
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS, mark_run_starts
from yomiato.analysis.foreign.data_viewer import BOX_COLUMNS
from yomiato.analysis.reading_data import AREA_LAYER, ReadingData
from yomiato.core.arrays import expand_ranges
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.stimuli.text import Text, count_characters

TEXT_LAYERS = ["bunsetsu", "suw", "luw", "sentence"]
LEXICAL_COLUMNS = ["lemma", "pos", "reading"]
MIN_CHARACTER_SHARE = 0.9
"""A screen's areas are characters if this share of their labels are. A few may be pairs of digits."""
_GEOMETRY = ["line", *BOX_COLUMNS]


def add_text_layers(data: ReadingData) -> ReadingData:
    """Return `data` with `TEXT_LAYERS` on each screen whose areas are all the characters of a Japanese text.

    The first layer gets a column such as `bunsetsu_area`: each character's area in that layer.
    """
    areas = data.areas[AREA_LAYER]
    if TEXT_LAYERS[0] in data.areas or not (screen_rows := _group_character_screens(data)):
        return data
    characters = areas.reindex(columns=["unit", "text", *_GEOMETRY])
    characters["text"] = characters["text"].astype("str").fillna("")
    row_hashes = pd.util.hash_pandas_object(characters, index=False).to_numpy()
    layouts: dict[bytes, int] = {}
    layout = np.array([layouts.setdefault(row_hashes[rows].tobytes(), len(layouts)) for rows in screen_rows])
    first_screens = np.unique(layout, return_index=True)[1]
    table = pd.concat([_segment_screen(characters.iloc[screen_rows[index]]) for index in first_screens])
    sizes = np.array(list(map(len, screen_rows)))
    table["layout"] = np.repeat(np.arange(len(layouts)), sizes[first_screens])
    starts = np.cumsum(sizes[first_screens]) - sizes[first_screens]
    character_screen, character_row = expand_ranges(starts[layout], sizes)
    keys = areas[TRIAL_KEYS].iloc[[rows[0] for rows in screen_rows]]
    layers, lookups = {}, {}
    for layer in TEXT_LAYERS:
        boxes, box_index = _merge_characters(table, layer)
        counts = np.bincount(boxes["layout"], minlength=len(layouts))
        first_boxes = np.cumsum(counts) - counts
        screen, row = expand_ranges(first_boxes[layout], counts[layout])
        parts = keys.iloc[screen], boxes.drop(columns="layout").iloc[row]
        layers[layer] = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
        offsets = np.cumsum(counts[layout]) - counts[layout] - first_boxes[layout]
        lookup = lookups[f"{layer}_area"] = np.full(len(areas), OFF_TEXT)
        index = box_index[character_row]
        lookup[np.concatenate(screen_rows)] = np.where(index < 0, OFF_TEXT, index + offsets[character_screen])
    return replace(data, areas={AREA_LAYER: areas.assign(**lookups), **layers})


def add_area_attributes(times: pd.DataFrame, areas: pd.DataFrame) -> pd.DataFrame:
    """Add to `times` each unit's lexical attributes and, for texts of several lines, whether it starts or ends one."""
    keys = [*TRIAL_KEYS, "unit"]
    attributes = areas.filter([*keys, *LEXICAL_COLUMNS]).drop_duplicates(keys).set_index(keys)
    if "line" in areas and areas["line"].nunique() > 1 and areas["left"].notna().all():
        units = areas.groupby([*TRIAL_KEYS, "line"])["unit"]
        edges = {"is_first": "min", "is_last": "max"}
        flags = areas[keys].assign(
            **{name: areas["unit"] == units.transform(edge) for name, edge in edges.items()}
        )
        attributes = attributes.join(flags.groupby(keys).any())
    attributes = attributes.drop(columns=times.columns, errors="ignore")
    return times.join(attributes, on=keys) if len(attributes.columns) else times


def _group_character_screens(data: ReadingData) -> list[np.ndarray]:
    """Return the row positions, in reading order, of each screen of Japanese characters."""
    areas = data.areas[AREA_LAYER]
    codes, labels = pd.factorize(areas["text"].astype("str").fillna(""))
    # A text of which only the fixated characters are known cannot be segmented.
    if any(problem.code == "fixated-only" for problem in data.problems) or not any(map(is_japanese, labels)):
        return []
    is_character = np.array([count_characters(label) <= 1 for label in labels])[codes]
    texts, units = labels.to_numpy(dtype=object)[codes], areas["unit"].to_numpy()
    screens = []
    for rows in areas.groupby(TRIAL_KEYS, sort=False).indices.values():
        ordered = rows[np.argsort(units[rows], kind="stable")]
        is_text = len(rows) > 1 and is_character[rows].mean() >= MIN_CHARACTER_SHARE
        if is_text and is_japanese("".join(texts[ordered]).replace(" ", "")):
            screens.append(ordered)
    return screens


def _segment_screen(characters: pd.DataFrame) -> pd.DataFrame:
    """Return `characters` with their text's edges and, for each layer, their unit (0 for none) and attributes."""
    from yomiato.stimuli.layout.grid import count_cells

    labels = [label or " " for label in characters["text"]]
    line, left, _, right, _ = (characters[name].to_numpy(dtype=float) for name in _GEOMETRY)
    cells = np.array([sum(count_cells(part, True) for part in label[:2]) for label in labels])
    cell_px = np.median((right - left) / cells)
    is_line_start = mark_run_starts(np.nan_to_num(line))
    is_line_end = np.roll(is_line_start, -1)
    # A box at the end of a line may already include a margin.
    has_margin = right - left > (cells + 0.5) * cell_px
    text_left = np.where(is_line_start & has_margin, right - cells * cell_px, left)
    text_right = np.where(is_line_end & has_margin, left + cells * cell_px, right)
    # Spaces that only separate bunsetsu on the screen are no part of the text.
    parts = [
        "" if label == " " and not (0 < index < len(labels) - 1 and (labels[index - 1] + labels[index + 1]).isascii())
        else label
        for index, label in enumerate(labels)
    ]  # fmt: skip
    text, offsets = _segment_parts(parts)
    # A line ends a paragraph or a title if the next bunsetsu would have fitted on it.
    units = _find_units(text, "bunsetsu", offsets)
    unit_widths = np.bincount(units, text_right - text_left)
    ends = np.flatnonzero(is_line_end)[:-1]
    breaks = ends[text_right.max() - text_right[ends] > unit_widths[units[ends + 1]] + 4 * cell_px]
    if len(breaks):
        text, offsets = _segment_parts([part + "\n" * (index in breaks) for index, part in enumerate(parts)])
    columns = {"part": parts, "text_left": text_left, "text_right": text_right, "cell_px": cell_px}
    for layer in TEXT_LAYERS:
        is_space = np.array([label == " " for label in labels])
        units = columns[layer] = _find_units(
            text, layer, offsets + is_space * np.array(list(map(len, parts)))
        )
        for name in LEXICAL_COLUMNS:
            values = np.array(
                [None, *(getattr(span, name) or None for span in text.layer(layer))], dtype=object
            )
            columns[f"{layer}_{name}"] = values[units]
    return characters.assign(**columns, is_space=is_space)


def _segment_parts(parts: list[str]) -> tuple[Text, np.ndarray]:
    from yomiato.stimuli.segmentation import segment

    lengths = np.array(list(map(len, parts)))
    return segment("".join(parts)), np.cumsum(lengths) - lengths


def _find_units(text: Text, layer: str, offsets: np.ndarray) -> np.ndarray:
    """Return the number, from 1, of the span that contains each offset, or 0."""
    starts, ends = np.array([(-1, -1), *text.spans(layer)]).T
    units = np.searchsorted(starts, offsets, "right") - 1
    return np.where(offsets < ends[units], units, 0)


def _merge_characters(characters: pd.DataFrame, layer: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Return one box for each unit and line, and each character's row in those boxes or -1.

    As in a study, a box includes the space before its unit and, at either end of a line, a margin of one cell.
    """
    rows = characters.assign(unit=characters[layer], line_key=characters["line"].fillna(0)).reset_index(
        drop=True
    )
    rows.loc[rows["is_space"], ["text_left", "text_right"]] = np.nan
    keys = ["layout", "unit", "line_key"]
    has_text = (~rows["is_space"]).groupby([rows[key] for key in keys]).transform("any")
    groups = rows[(rows["unit"] > 0) & has_text].groupby(keys, sort=False)
    boxes = groups.agg(
        line=("line", "first"),
        text=("part", "sum"),
        **{name: (name, "min") for name in ["left", "top", "text_left", "cell_px"]},
        **{name: (name, "max") for name in ["right", "bottom", "text_right"]},
        **{name: (f"{layer}_{name}", "first") for name in LEXICAL_COLUMNS},
    ).reset_index()
    is_first = mark_run_starts(boxes["layout"].to_numpy(), boxes.pop("line_key").to_numpy())
    cell_px, previous_right = boxes.pop("cell_px"), boxes["right"].shift()
    is_adjacent = ~is_first & (boxes["left"] - previous_right).between(0, 2 * cell_px)
    boxes["left"] = boxes["left"].mask(is_adjacent, previous_right)
    boxes["left"] = boxes["left"].mask(is_first, np.minimum(boxes["left"], boxes["text_left"] - cell_px))
    is_last = np.roll(is_first, -1)
    boxes["right"] = boxes["right"].mask(is_last, np.maximum(boxes["right"], boxes["text_right"] + cell_px))
    boxes = boxes.astype(dict.fromkeys(["text", *LEXICAL_COLUMNS], "str"))
    boxes = boxes.assign(text=boxes["text"].str.strip(" ")).dropna(axis="columns", how="all")
    if "line" in boxes and not boxes["line"].hasnans:
        boxes = boxes.astype({"line": int})
    return boxes, groups.ngroup().reindex(rows.index, fill_value=-1).to_numpy()
