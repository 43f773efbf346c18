"""Benchmark the readers of other programs' files at 100,000 and 1,000,000 rows. No one tool reads these formats."""

import json
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import yomiato
from benchmarks.timing import Figure, format_duration
from yomiato.analysis.foreign import read_gaze

UNIT_COUNT, ITEM_COUNT = 20, 250
"""Each participant has 5,000 rows."""
ROW_COUNTS = [100_000, 1_000_000]
PENN_COLUMNS = ["Time", "Hash", "Controller", "Item", "Element", "Label", "Group", "PennElementType"]
PENN_COLUMNS += ["PennElementName", "Parameter", "Value", "EventTime", "item", "Comments"]


def iter_trials(row_count):
    """Yield each trial's participant, item, words and times."""
    durations = np.random.default_rng(0).integers(150, 500, (row_count // UNIT_COUNT, UNIT_COUNT)).tolist()
    texts = [[f"w{item}x{unit}" for unit in range(UNIT_COUNT)] for item in range(ITEM_COUNT)]
    for trial, times in enumerate(durations):
        yield trial // ITEM_COUNT, trial % ITEM_COUNT, texts[trial % ITEM_COUNT], times


def write_lines(path, *groups):
    path.write_text("".join(f"{line}\n" for lines in groups for line in lines), encoding="utf-8")
    return path


def write_da1(directory, row_count):
    trials = {}
    for participant, item, _, times in iter_trials(row_count):
        fields = " ".join(f"{7 * n + 2} 0 {520 * n} {520 * n + ms}" for n, ms in enumerate(times))
        trials.setdefault(participant, []).append(f"{item + 1} 1 {item} 11000 5 0 0 {UNIT_COUNT} {fields}")
    paths = [write_lines(directory / f"p{participant}.da1", lines) for participant, lines in trials.items()]
    regions = (f"1 {item} /{'/ '.join(words)}/" for _, item, words, _ in iter_trials(UNIT_COUNT * ITEM_COUNT))
    areas = write_lines(directory / "regions.del", regions)
    return lambda: read_gaze(paths, areas=areas).fixations


def write_events(directory, row_count):
    rows = (
        f"p{participant},{item},{'saccade' if n % 2 else 'fixation'},{520 * n},{ms},{50 * n + 5},20"
        for participant, item, _, times in iter_trials(row_count)
        for n, ms in enumerate(times)
    )
    path = write_lines(directory / "events.csv", ["participant,screen,name,start_ms,duration_ms,x,y"], rows)
    (directory / "ias").mkdir()
    for _, item, words, _ in iter_trials(UNIT_COUNT * ITEM_COUNT):
        areas = (
            f"RECTANGLE {n + 1} {100 * n} 0 {100 * n + 100} 50 {word}" for n, word in enumerate(words[:10])
        )
        write_lines(directory / "ias" / f"{item}.ias", areas)
    return lambda: read_gaze([path], areas=directory / "ias").fixations


def write_fixation_report(directory, row_count):
    header = (
        "RECORDING_SESSION_LABEL TRIAL_INDEX IP_LABEL item CURRENT_FIX_DURATION CURRENT_FIX_INTEREST_AREA_ID"
    )
    rows = (
        f"p{participant}\t{item}\t{'text' if n < 15 else 'question'}\t{item}\t{ms}\t{n + 1}"
        for participant, item, _, times in iter_trials(row_count)
        for n, ms in enumerate(times)
    )
    path = write_lines(directory / "fixations.txt", [header.replace(" ", "\t")], rows)
    return lambda: read_gaze([path]).fixations


def write_area_report(directory, row_count):
    rows = (
        f"p{participant}\t{item}\t{n + 1}\t{words[n]}\t{ms}\t0"
        for participant, item, words, times in iter_trials(row_count)
        for n, ms in enumerate(times)
    )
    header = "RECORDING_SESSION_LABEL\tTRIAL_INDEX\tIA_ID\tIA_LABEL\tIA_DWELL_TIME\tIA_SKIP"
    path = write_lines(directory / "areas.txt", [header], rows)
    return lambda: yomiato.read_results(path)


def write_r_table(directory, row_count):
    rows = (
        f'"{(participant * ITEM_COUNT + item) * UNIT_COUNT + n + 1}" "p{participant}" {item} {n} "{words[n]}" {ms}'
        for participant, item, words, times in iter_trials(row_count)
        for n, ms in enumerate(times)
    )
    path = write_lines(directory / "table.txt", ['"participant" "item" "unit" "text" "reading_ms"'], rows)
    return lambda: yomiato.read_results(path)


def write_jspsych(directory, row_count):
    rows = (
        f'p{participant},{item},self-paced-reading,"{json.dumps(words).replace(chr(34), 2 * chr(34))}","{times}"'
        for participant, item, words, times in iter_trials(row_count)
    )
    path = write_lines(directory / "jspsych.csv", ["subject,item,trial_type,spr_words,spr_rts"], rows)
    return lambda: yomiato.read_results(path)


def write_key_presses(directory, row_count):
    rows = (
        f"{1_700_000_000 + participant},{'a' * 32},PennController,{item},0,trial,NULL,Key,r{n},PressedKey, ,"
        f"{1_700_000_000_000 + 600 * n + ms},{item},NULL"
        for participant, item, _, times in iter_trials(row_count)
        for n, ms in enumerate(times)
    )
    path = write_lines(
        directory / "results.csv", (f"# {n}. {name}." for n, name in enumerate(PENN_COLUMNS, 1)), rows
    )
    return lambda: yomiato.read_results(path, key_elements=["r*"])


FORMATS = {
    "DA1 files and a .del file": write_da1,
    "Table of events and a directory of .ias files": write_events,
    "Fixation report with two interest periods": write_fixation_report,
    "Interest-area report": write_area_report,
    "R's write.table": write_r_table,
    "jsPsych arrays": write_jspsych,
    "PCIbex key presses": write_key_presses,
}


def measure_cpu_seconds(write_files, row_count):
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
        read_files = write_files(Path(directory), row_count)
        start = time.process_time()
        if len(read_files()) < row_count / 2:
            raise RuntimeError(f"{write_files.__name__} lost rows")
        return time.process_time() - start


def run():
    """Yield each reader's CPU time for both sizes."""
    for name, write_files in FORMATS.items():
        measure_cpu_seconds(write_files, UNIT_COUNT * ITEM_COUNT)
        times = " and ".join(format_duration(measure_cpu_seconds(write_files, count)) for count in ROW_COUNTS)
        yield Figure(f"{name}, 100,000 and 1,000,000 rows", times)
