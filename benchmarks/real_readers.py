"""Public reading times and fixations, and simulated readers of the same texts."""

import numpy as np
import pandas as pd

import yomiato
from yomiato.simulation.reader_model import SimulatedReader, group_words_by_screen

SPR2_LIMITS_MS = (100, 3000)
"""BCCWJ-SPR2 is published without the times outside these limits."""
_SPR2_COLUMNS = {
    "SPR_subj_ID": "participant",
    "BCCWJ_start": "word",
    "SPR_surface": "text",
    "SPR_word_length": "length",
    "SPR_reading_time": "reading_ms",
}


def read_spr2(data_directory):
    """Return BCCWJ-SPR2's self-paced times."""
    path = data_directory / "self-paced" / "bccwj-spr2.tsv.gz"
    return pd.read_csv(path, sep="\t", usecols=list(_SPR2_COLUMNS)).rename(columns=_SPR2_COLUMNS)


def simulate_spr2(real_times, reader_count):
    """Return the times of simulated readers, with artefacts, on the same words and within the same limits."""
    units = real_times.drop_duplicates("word").sort_values("word")[["word", "text", "length"]]
    areas = units.assign(screen="text", unit=units["word"], line=1, left=0, right=1, top=0, bottom=1)
    words = group_words_by_screen(areas)["text"]
    parts = []
    for reader in map(SimulatedReader, range(reader_count)):
        parts.append(
            units.assign(participant=reader.seed, reading_ms=list(map(reader.sample_window_time, words)))
        )
    times = pd.concat(parts, ignore_index=True)
    return times[times["reading_ms"].between(*SPR2_LIMITS_MS)]


def read_fixations(data_directory, corpus):
    """Return the fixations of "Oz", or of the adults of "Carr", on the lines that people assigned, and the areas."""
    names = {"Oz": ["oz-fixations.csv.gz", "oz-areas.csv"], "Carr": ["fixations.csv", "areas.csv"]}[corpus]
    fixations, areas = (
        pd.read_csv(data_directory / "lines" / name, dtype={"participant": str, "screen": str})
        for name in names
    )
    fixations = fixations[~fixations["participant"].str.startswith("child")].dropna(subset="gold_line")
    fixations = fixations.assign(line=fixations["gold_line"].astype(int)).drop(columns=["y", "gold_line"])
    return fixations, areas[areas["screen"].isin(fixations["screen"])]


def simulate_fixations(areas, reader_count, screens_per_reader):
    """Return simulated fixations on `areas`, without the stares of over 2 s that cleaning removes."""
    screens = list(group_words_by_screen(areas).items())
    rows = []
    for reader in map(SimulatedReader, range(reader_count)):
        for offset in range(screens_per_reader):
            screen, words = screens[(reader.seed * screens_per_reader + offset) % len(screens)]
            rows += [
                (reader.seed, screen, index, fixation.duration_ms, fixation.x, fixation.line)
                for index, fixation in enumerate(reader.generate_scanpath(words))
                if fixation.line is not None and fixation.duration_ms <= 2000
            ]
    return pd.DataFrame(rows, columns=["participant", "screen", "start_ms", "duration_ms", "x", "line"])


def measure_words(fixations, areas):
    """Return the eye-tracking measures, with `word`."""
    times = yomiato.measure(fixations, areas)
    return times.assign(word=times.groupby(["screen", "unit"]).ngroup())


def estimate_resampled_power(real_times, formula, item_lengths, participant_count, effect_ms, run_count):
    """Return the power of `formula` in Latin-square studies made of real readers and real words of `item_lengths`.

    The effect is added as `power` adds it, with an SD of half its size over participants and over items.
    """
    rng = np.random.default_rng(1)
    matrix = real_times.pivot_table("reading_ms", "participant", ["length", "word"])
    lengths, counts = np.unique(item_lengths, return_counts=True)
    word_lengths = matrix.columns.get_level_values("length")
    participant, item = np.indices((participant_count, len(item_lengths))).reshape(2, -1)
    is_object = (participant + item) % 2 == 1
    design = pd.DataFrame({"participant": participant, "item": item, "length": lengths.repeat(counts)[item]})
    design["condition"] = np.where(is_object, "object", "subject")
    p_values = []
    for _ in range(run_count):
        readers = rng.choice(len(matrix), participant_count, replace=False)
        words = np.concatenate(
            [
                rng.choice(np.flatnonzero(word_lengths == length), count, replace=False)
                for length, count in zip(lengths, counts, strict=True)
            ]
        )
        effects_ms = effect_ms + sum(
            rng.normal(0, effect_ms / 2, group.max() + 1)[group] for group in (participant, item)
        )
        reading_ms = matrix.to_numpy()[readers[participant], words[item]] + is_object * effects_ms
        model = yomiato.fit(formula, design.assign(reading_ms=reading_ms))
        p_values.append(model.coefficients.at["condition[subject - object]", "p"])
    return float(np.mean(np.array(p_values) < 0.05))
