"""`yomiato.measure` compared with eyekit's interest_area_report, on 24 readers and 71 screens of English words."""

import random
import tempfile
from pathlib import Path

import eyekit
import pandas as pd

import yomiato
from benchmarks.timing import Figure, compare_times, format_duration, measure_peak_mb, measure_seconds
from yomiato.simulation.reader_model import SimulatedReader, group_words_by_screen

EYEKIT_MEASURES = [
    "initial_fixation_duration",
    "gaze_duration",
    "total_fixation_duration",
    "go_past_duration",
    "number_of_fixations",
    "second_pass_duration",
]


def make_screens(screen_count):
    rng = random.Random(1)

    def make_line():
        return " ".join(f"[{'x' * rng.randint(2, 10)}]{{{rng.getrandbits(48)}}}" for _ in range(13))

    blocks = {
        f"s{index}": eyekit.TextBlock(
            [make_line() for _ in range(5)], position=(100, 300), font_size=24, line_height=96
        )
        for index in range(screen_count)
    }
    rows = [
        (screen, unit, word.location[0], word.text, word.x_tl, word.y_tl, word.x_br, word.y_br)
        for screen, block in blocks.items()
        for unit, word in enumerate(block.interest_areas())
    ]
    return blocks, pd.DataFrame(
        rows, columns=["screen", "unit", "line", "text", "left", "top", "right", "bottom"]
    )


def make_fixations(areas, participant_count):
    words, rows = group_words_by_screen(areas), []
    for index in range(participant_count):
        reader = SimulatedReader(index)
        for screen, screen_words in words.items():
            start = 0
            for fixation in reader.generate_scanpath(screen_words)[:81]:
                rows.append((f"p{index}", screen, start, fixation.duration_ms, fixation.x, fixation.y))
                start += fixation.duration_ms + 30
    return pd.DataFrame(rows, columns=["participant", "screen", "start_ms", "duration_ms", "x", "y"])


def build_eyekit_trials(fixations, blocks):
    return [
        {
            "participant": participant,
            "fixations": eyekit.FixationSequence(
                [(round(f.x), round(f.y), f.start_ms, f.start_ms + f.duration_ms) for f in trial.itertuples()]
            ),
            "interest_areas": list(blocks[screen].interest_areas()),
        }
        for (participant, screen), trial in fixations.groupby(["participant", "screen"])
    ]


def run():
    blocks, areas = make_screens(71)
    fixations = make_fixations(areas, 24)
    trials = build_eyekit_trials(fixations, blocks)
    yomiato_s = measure_seconds(lambda: yomiato.measure(fixations, areas), 9)
    eyekit_s = measure_seconds(lambda: eyekit.measure.interest_area_report(trials, EYEKIT_MEASURES), 1)
    yield compare_times(
        f"All 19 measures, {len(fixations):,} fixations", yomiato_s, "eyekit, 6 measures", eyekit_s
    )

    large = pd.concat([fixations.assign(participant=fixations["participant"] + f"-{n}") for n in range(10)])
    with tempfile.TemporaryDirectory() as directory:
        paths = [str(Path(directory) / name) for name in ("fixations", "areas")]
        large.to_parquet(paths[0], index=False)
        areas.to_parquet(paths[1])
        memory_mb = measure_peak_mb(
            f"import pandas, yomiato; yomiato.measure(*map(pandas.read_parquet, {paths}))"
        )
    time_s = measure_seconds(lambda: yomiato.measure(large, areas), 3)
    yield Figure(f"The same, {len(large):,} fixations", f"{format_duration(time_s)}, {memory_mb:.0f} MB")
