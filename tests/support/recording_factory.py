"""Build small synthetic recordings."""

import zlib

import numpy as np
import pandas as pd

from yomiato.recordings.eyelink.interest_areas import resolve_areas, select_area_messages
from yomiato.recordings.eyelink.trials import build_trial_table
from yomiato.recordings.read import read_recording
from yomiato.recordings.recording import EYES, Recording

EDF_HEADER = b"SR_RESEARCH_1000FILE\nDATE: today\nENDP:\n"
# Hexadecimal EDF records. The block has the right eye at 500 Hz from time 256, in tenths of a pixel.
EDF_BLOCK_START = "0f00 2100000100 4101f40000 30000a b46500 00"
EDF_SAMPLE = "6501 00000100 0064 00c8 0384"
EDF_FIXATION = "48c0 2100000100 4100000162 6a006400c8 720384 00"
EDF_END = "1000 4100000400 00 0000"


def format_asc_block(start, end, *lines, eyes="RIGHT", rate=1000, flags="", events="GAZE", samples="GAZE"):
    """Return the text of one ASC block. If `end` is None, it has no END line."""
    return "\n".join(
        [
            f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS",
            f"EVENTS\t{events}\t{eyes}\tRATE\t{rate}.00\tTRACKING\tCR\tFILTER\t2",
            f"SAMPLES\t{samples}\t{eyes}\t{flags}\tRATE\t{rate}.00\tTRACKING\tCR\tFILTER\t2",
            *lines,
            *([] if end is None else [f"END\t{end} \tSAMPLES\tEVENTS"]),
        ]
    )


def format_asc_fixation(start, duration, x=10, y=10, eye="R"):
    return f"EFIX {eye}   {start}\t{start + duration - 1}\t{duration}\t  {x}\t  {y}\t  900"


def write_lines(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join((line if isinstance(line, bytes) else line.encode()) + b"\n" for line in lines))
    return path


def read_asc_lines(directory, *lines):
    """Write `lines` to an ASC file with a Japanese name, and read it with its samples."""
    return read_recording(write_lines(directory / "読者 1.asc", *lines), samples=True)


def read_edf_records(directory, *hex_records):
    """Write `hex_records` to an EDF file with a Japanese name, and read it with its samples."""
    path = directory / "読者.edf"
    path.write_bytes(EDF_HEADER + bytes.fromhex("".join(hex_records)))
    return read_recording(path, samples=True)


def compress_edf(data):
    header, header_end, body = data.partition(b"ENDP:\n")
    return header.replace(b"FILE\n", b"FILE ZIP\n", 1) + header_end + zlib.compress(body)


def resolve_recording_areas(recording):
    """Return the areas and problems of all trials in `recording`."""
    return resolve_areas(select_area_messages(recording), build_trial_table(recording), recording.path)


def make_reading_recording(seed=0, layouts=(("right", 1000), ("both", 500)), noise=0.3):
    """Return one block of eight fixations for each (eyes, rate_hz), with a blink in the fourth saccade."""
    rng = np.random.default_rng(seed)
    rows = {name: [] for name in ["blocks", "fixations", "saccades", "blinks", "messages"]}
    samples = []
    for block_index, (eyes, rate_hz) in enumerate(layouts):
        sample_ms, origin = 1000 / rate_hz, 99_000 + 10_000 * block_index
        starts = origin + np.append(0, np.cumsum(rng.integers(45, 80, 8) * 4))
        x, y = rng.integers(60, 120, 9).cumsum().astype(float), 300.0
        time = np.arange(origin, starts[-1] - 32, sample_ms)
        sample_x = np.interp(time, np.column_stack([starts[:-1], starts[1:] - 32]).ravel(), x[:8].repeat(2))
        is_blink = (time >= starts[4] - 24) & (time < starts[4] - 8)
        gaze = {"time_ms": time}

        for eye in EYES if eyes == "both" else [eyes]:
            for name, values in {"x": sample_x, "y": y}.items():
                gaze[f"{eye}_{name}"] = (values + rng.normal(0, noise, len(time))).round(1)
                gaze[f"{eye}_{name}"][is_blink] = np.nan
            gaze[f"{eye}_pupil"] = np.where(is_blink, np.nan, 900)
            for index in range(8):
                fixation = _make_event(eye, starts[index], starts[index + 1] - 32, sample_ms)
                rows["fixations"].append(fixation | {"x": x[index], "y": y, "pupil": 900.0})
            for index in range(1, 8):
                saccade = _make_event(eye, starts[index] - 32, starts[index], sample_ms)
                saccade |= {"start_x": x[index - 1], "start_y": y, "end_x": x[index], "end_y": y}
                saccade["blink"] = index == 4
                if not saccade["blink"]:
                    saccade |= {"amplitude_deg": (x[index] - x[index - 1]) / 50, "peak_velocity": 200.0}
                rows["saccades"].append(saccade)
            rows["blinks"].append(_make_event(eye, starts[4] - 24, starts[4] - 8, sample_ms))
        samples.append(pd.DataFrame(gaze))
        rows["blocks"].append({"start_ms": origin, "end_ms": starts[-1], "eyes": eyes, "rate_hz": rate_hz})
        rows["messages"] += [
            {"time_ms": origin - 5, "text": f"TRIALID {block_index}"},
            {"time_ms": origin + 100, "text": "12 人の　読者"},
            {"time_ms": starts[-1] + 5, "text": "TRIAL_RESULT 0"},
        ]
    tables = {name: pd.DataFrame(table) for name, table in rows.items()}
    for name in ["fixations", "saccades", "blinks"]:
        tables[name] = tables[name].sort_values(["start_ms", "eye"], ignore_index=True)
    return Recording(
        header="DATE: Mon Feb  3 01:38:26 2014\nSYNTHETIC",
        samples=pd.concat(samples, ignore_index=True).reindex(columns=Recording().samples.columns),
        buttons=pd.DataFrame({"time_ms": [99_010, 99_020], "button": [7, 7], "pressed": [True, False]}),
        inputs=pd.DataFrame({"time_ms": [99_001], "value": [127]}),
        **tables,
    )


def _make_event(eye, start, stop, sample_ms):
    return {"eye": eye, "start_ms": start, "end_ms": stop - sample_ms, "duration_ms": stop - start}


def get_problem_codes(result):
    return [problem.code for problem in result.problems]
