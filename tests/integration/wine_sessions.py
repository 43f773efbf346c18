"""Sessions with Python for Windows under Wine. `.ci/wine` runs this file, which pytest does not collect by itself."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.fake_devices import read_session_record
from tests.support.study_factory import write_test_study
from tests.support.xvfb import REPOSITORY_ROOT, SMALL_LAB, open_virtual_screen
from yomiato.recordings.read import read_recording

WINE_DIRECTORY = Path(os.environ["YOMIATO_WINE_DIRECTORY"])
# Under Wine, Python cannot use a file as its standard output.
WINDOWS_PYTHON = [
    "bash",
    "-o",
    "pipefail",
    "-c",
    'wine "$0" "$@" 2>&1 | cat',
    WINE_DIRECTORY / "python/python.exe",
]
FAKE_TRACKER = ["-m", "tests.support.fake_tracker_cli"]
ITEMS = "item,condition,text,question,answer\np1,practice,練習を|します。,,\n1,a,鐘が|鳴った。,鳴りましたか。,yes\n"
TIMEOUT_S = 900
PRINT_DPI_AWARENESS = """
import ctypes, sys
from yomiato import load_study
from yomiato.hardware.factory import open_devices

if sys.argv[2] == "script":
    from psychopy import visual
with open_devices(load_study(sys.argv[1]), with_tracker=False) as devices:
    user32 = ctypes.windll.user32
    context = user32.GetWindowDpiAwarenessContext(devices.display.window.winHandle._hwnd)
    print("awareness", user32.GetAwarenessFromDpiAwarenessContext(context), devices.display.size)
"""


@pytest.fixture
def study(tmp_path):
    return write_test_study(tmp_path / "読み 実験", ITEMS, lab=SMALL_LAB)


def to_windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@contextmanager
def open_wine_screen(dpi=96):
    with open_virtual_screen(960, 400) as screen:
        screen.environment |= {
            "LOCPATH": str(WINE_DIRECTORY / "locale"),
            "LC_ALL": "ja_JP.UTF-8",
            "PYTHONPATH": to_windows_path(REPOSITORY_ROOT),
            "PYTHONUTF8": "0",
            "PYTHONIOENCODING": "utf-8",
        }
        registry_value = [r"HKCU\Control Panel\Desktop", "/v", "LogPixels", "/t", "REG_DWORD", "/d", str(dpi)]
        for command in ["wine", "reg", "add", *registry_value, "/f"], ["wineserver", "--wait"]:
            subprocess.run(command, env=screen.environment, check=True, capture_output=True)
        try:
            yield screen
        finally:
            subprocess.run(["wineserver", "--kill"], env=screen.environment, check=False)


def run_with_keys(*arguments, keys=("space", "j", "f", "o"), dpi=96):
    """Press `keys` in turn until the process exits, since Wine's window cannot be read. O leaves the set-up."""
    with open_wine_screen(dpi) as screen:
        process = screen.start_process(*arguments, interpreter=WINDOWS_PYTHON)
        deadline_s = time.monotonic() + TIMEOUT_S
        while process.poll() is None and time.monotonic() < deadline_s:
            for key in keys:
                screen.press_key(key)
                time.sleep(0.1)
            time.sleep(0.1)
        return process.poll(), screen.read_output(process)


def test_self_paced_session_finishes(study):
    directory = to_windows_path(study.directory)
    status, output = run_with_keys(
        "-m", "yomiato", "run", directory, "--participant=P1", "--method=self-paced"
    )
    assert status == 0, output
    record = read_session_record(study, "self-paced")
    assert record.is_finished and record.get_entries("run")[0]["display"]["platform"] == "win32"
    assert [len(screen["key_ms"]) for screen in record.screens] == [2, 2] and len(record.answers) == 1


def test_eye_tracking_session_finishes_with_calibration_graphics(study):
    directory = to_windows_path(study.directory)
    status, output = run_with_keys(
        *FAKE_TRACKER, "yomiato", "run", directory, "--participant=P1", "--method=eye"
    )
    assert status == 0, output
    record = read_session_record(study, "eye")
    assert record.is_finished and list(read_recording(record.directory / "P1.edf").trials["result"]) == [
        "0",
        "0",
    ]


def test_doctor_passes_tracker_checks(study):
    _, output = run_with_keys(
        *FAKE_TRACKER, "yomiato", "doctor", to_windows_path(study.directory), "--method=eye"
    )
    text = (study.directory / "diagnostics.json").read_text(encoding="utf-8")
    contents = json.loads(text)
    statuses = {check["subject"]: check["status"] for check in contents["checks"]}
    for subject in ["key advance", "focus", "graphics", "target", "transfer", "recording", "validation"]:
        assert statuses[subject] == "ok", output
    assert (contents["encoding"], contents["packages"]["pyglet"]) == (
        "cp932",
        "1.4.11",
    ) and "読み" not in text


@pytest.mark.parametrize("caller", ["command", "script"])
def test_window_is_per_monitor_aware_at_150_percent(study, caller):
    directory = to_windows_path(study.directory)
    _, output = run_with_keys("-c", PRINT_DPI_AWARENESS, directory, caller, keys=[], dpi=144)
    assert "awareness 2 (960, 400)" in output
