"""Recording I/O, compared with MNE for ASC and with eyelinkio (SR Research's library) for EDF."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import (
    Figure,
    compare_times,
    format_duration,
    get_data_directory,
    measure_peak_mb,
    measure_seconds,
)
from yomiato.recordings.read import read_recording
from yomiato.recordings.recording import Recording
from yomiato.recordings.write import write_recording

SESSION_SAMPLES = 24 * 60 * 1000


def build_long_recording():
    """Repeat a real one-minute recording at 1000 Hz until it has 24 minutes of samples."""
    source = read_recording(get_data_directory() / "eyelink/pairs/mono-1000.edf", samples=True)
    repeat_count = -(-SESSION_SAMPLES // len(source.samples))
    period_ms = np.ptp(source.messages["time_ms"]) + 1000

    def repeat_table(table):
        time_columns = table.columns.intersection(["time_ms", "start_ms", "end_ms"])
        return pd.concat(
            [table.assign(**table[time_columns] + period_ms * index) for index in range(repeat_count)],
            ignore_index=True,
        )

    names = ["blocks", "fixations", "saccades", "blinks", "messages", "samples"]
    return Recording(header=source.header, **{name: repeat_table(getattr(source, name)) for name in names})


def time_eyelinkio(path):
    import eyelinkio

    with contextlib.redirect_stdout(io.StringIO()):
        return measure_seconds(lambda: eyelinkio.read_edf(path), 1)


def run():
    import eyelinkio
    import mne

    recording = build_long_recording()
    with tempfile.TemporaryDirectory() as directory:
        asc, edf = Path(directory, "session.asc"), Path(directory, "session.edf")
        for path in (asc, edf):
            write_s = measure_seconds(partial(write_recording, recording, path), 2)
            yield Figure(
                f"Write 24 minutes at 1000 Hz as {path.suffix[1:].upper()}", format_duration(write_s)
            )
        label = f"ASC, 24 minutes ({asc.stat().st_size / 1e6:.0f} MB)"
        mne_s = measure_seconds(lambda: mne.io.read_raw_eyelink(asc, verbose="error"), 1)
        yield compare_times(
            f"{label}, with samples", measure_seconds(lambda: read_recording(asc, True)), "MNE", mne_s
        )
        yield compare_times(
            f"{label}, events alone", measure_seconds(lambda: read_recording(asc)), "MNE", mne_s
        )
        for path in (asc, edf):
            memory_mb = measure_peak_mb(
                f"import yomiato; yomiato.read_recording({str(path)!r}, samples=True)"
            )
            yield Figure(
                f"Peak memory of that {path.suffix[1:].upper()}, with samples", f"{memory_mb:.0f} MB"
            )
        for path in [edf, *sorted(Path(eyelinkio.__file__).parent.glob("tests/data/*.edf"))]:
            label = "24 minutes" if path == edf else f"eyelinkio's {path.name}"
            read_s = measure_seconds(partial(read_recording, path, True))
            yield compare_times(f"EDF, {label}, with samples", read_s, "eyelinkio", time_eyelinkio(path))
