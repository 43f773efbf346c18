"""What every benchmark shares. A benchmark is a module whose `run()` yields Figures."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    """One row of a benchmark's table."""

    label: str
    result: str
    peer_result: str = ""
    ratio: float | None = None

    def __str__(self):
        ratio = "" if self.ratio is None else f"{self.ratio:,.{1 if self.ratio >= 0.1 else 2}f}x"
        return f"| {self.label} | {self.result} | {self.peer_result} | {ratio} |"


def measure_seconds(function, repeats=5):
    """Return the shortest wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def format_duration(time_s):
    return f"{time_s:.3g} s" if time_s >= 1 else f"{time_s * 1000:.3g} ms"


def compare_times(label, time_s, peer, peer_time_s):
    peer_result = f"{peer}: {format_duration(peer_time_s)}"
    return Figure(label, format_duration(time_s), peer_result, peer_time_s / time_s)


def measure_peak_mb(code):
    """Return the peak resident memory of a new Python process that runs `code`. Linux only."""
    code += "\nprint(next(line for line in open('/proc/self/status') if line.startswith('VmHWM')).split()[1])"
    process = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)
    return int(process.stdout.split()[-1]) / 1000


def get_data_directory():
    if "YOMIATO_TEST_DATA" not in os.environ:
        sys.exit("Set YOMIATO_TEST_DATA to the directory of public test data.")
    return Path(os.environ["YOMIATO_TEST_DATA"])
