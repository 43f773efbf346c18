"""Benchmark whole commands, including start-up. Takes several minutes and about 6 GB of disk."""

import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.studies import write_corpus_study
from benchmarks.timing import Figure, format_duration, measure_peak_mb, measure_seconds


def measure_process(code):
    """Run `code` in a new process, and format its duration and peak memory."""
    start = time.perf_counter()
    peak_memory_mb = measure_peak_mb(code)
    return f"{format_duration(time.perf_counter() - start)}, {peak_memory_mb:.0f} MB"


def measure_command(*arguments):
    """Apply `measure_process` to a yomiato command."""
    return measure_process(
        f"from yomiato.cli import program; program({list(map(str, arguments))}, standalone_mode=False)"
    )


def run():
    """Yield the duration and peak memory of each command."""
    yield Figure(
        "`import yomiato`", format_duration(measure_seconds(lambda: measure_peak_mb("import yomiato")))
    )
    yield Figure("`yomiato --help`", measure_command("--help"))
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        yield Figure("`demo`", measure_command("demo", directory / "demo"))
        yield Figure(
            "`check`, 500 screens",
            measure_command("check", write_corpus_study(directory / "long", 500).directory),
        )
        study, participant_count = write_corpus_study(directory / "usual"), 0
        for total in (24, 100, 240):
            simulation_cost = measure_command(
                "simulate", study.directory, "--participants", total - participant_count, "--format", "edf"
            )
            if not participant_count:
                yield Figure(
                    f"`simulate`, {total} readers x 71 screens, EDF with samples at 1000 Hz", simulation_cost
                )
            participant_count = total
            shutil.rmtree(study.results_directory, ignore_errors=True)
            yield Figure(
                f"`analyze`, {total} x 71, from EDF to report", measure_command("analyze", study.directory)
            )
            yield Figure(f"`analyze`, {total} x 71, again", measure_command("analyze", study.directory))
