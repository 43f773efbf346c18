"""Self-paced reading in a real PsychoPy window under Xvfb, with keys injected from this process."""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import Figure, compare_times, format_duration
from tests.support.study_factory import write_test_study
from tests.support.xvfb import SMALL_LAB, open_virtual_screen
from yomiato import load_study, run_session
from yomiato.hardware.factory import open_devices
from yomiato.hardware.protocols import KeyPress
from yomiato.study.session_record import read_sessions

SENTENCE = "川の|向こうに|見える|小さな|町の|古い|時計台の|鐘が|夕方に|鳴った。"
FULL_SCREEN = "|".join([SENTENCE] * 8)
TIMED_SCREEN_COUNT, LONG_SESSION_SCREEN_COUNT, WARM_UP_SCREEN_COUNT = 2, 500, 50


def write_text_study(directory, texts, lab=""):
    items = "item,text\n" + "".join(f"{number},{text}\n" for number, text in enumerate(texts, 1))
    return write_test_study(directory, items, lab=lab)


def get_resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def run_timed_session(directory):
    """Run in the window's process. Write each flip's time to a pipe, so that the parent can press a key."""
    from yomiato.hardware.psychopy.display import get_time_ms

    flip_call_times_ms, key_return_times_ms, window_changes = [], [], []
    study = load_study(directory)
    with (
        open_devices(study, with_tracker=False) as devices,
        (directory / "pipe").open("w", buffering=1) as pipe,
    ):
        display, keyboard = devices.display, devices.keyboard
        flip_window, show_frame, wait_for_key = display.window.flip, display.show_frame, keyboard.wait_for_key

        def record_flip_call():
            flip_call_times_ms.append(get_time_ms())
            return flip_window()

        def record_frame(frame_index):
            flip_ms = show_frame(frame_index)
            if frame_index > 1:  # Frame 0 is the masks, so these follow a key press that is in the journal.
                window_changes.append((flip_ms, key_return_times_ms[-1], flip_call_times_ms[-1]))
            print(flip_ms, file=pipe)
            return flip_ms

        def record_key_return(*arguments):
            if press := wait_for_key(*arguments):
                key_return_times_ms.append(get_time_ms())
            return press

        display.window.flip, display.show_frame, keyboard.wait_for_key = (
            record_flip_call,
            record_frame,
            record_key_return,
        )
        run_session(study, "P1", "self-paced", devices=devices)
        text_stim_ms = measure_text_stim_updates(display.window)
    (directory / "times.json").write_text(
        json.dumps({"window_changes": window_changes, "text_stim_ms": text_stim_ms})
    )


def measure_text_stim_updates(window):
    """Return the times in ms that a moving window takes to update as a PsychoPy TextStim."""
    from psychopy import visual

    from yomiato.core.plotting import JAPANESE_FONT
    from yomiato.hardware.psychopy.display import get_time_ms

    units = FULL_SCREEN.split("|")
    stimulus = visual.TextStim(
        window, font="IPAexGothic", fontFiles=[str(JAPANESE_FONT)], height=32, wrapWidth=1700
    )
    durations_ms = []
    for window_index in range(30):
        text = "".join(
            unit if index == window_index else "＿" * len(unit) for index, unit in enumerate(units)
        )
        start_ms = get_time_ms()
        stimulus.text = "\n".join(text[start : start + 53] for start in range(0, len(text), 53))
        stimulus.draw()
        durations_ms.append(get_time_ms() - start_ms)
        window.flip()
    return durations_ms


def run_long_session(directory):
    """Run in the window's process, with keys that take no time. Store the memory in use after each trial."""
    from yomiato.hardware.psychopy.display import get_time_ms

    study, resident_mb = load_study(directory), []

    class InstantKeyboard:
        def describe_device(self):
            return {}

        def wait_for_key(self, keys, since_ms, timeout_ms):
            devices.keyboard.wait_for_key([], since_ms, 0)
            return None if keys == ["escape"] else KeyPress(keys[0], get_time_ms())

    @contextmanager
    def record_memory(trial):
        yield
        resident_mb.append(get_resident_mb())

    with open_devices(study, with_tracker=False) as devices:
        run_session(
            study,
            "P1",
            "self-paced",
            devices=replace(devices, keyboard=InstantKeyboard()),
            around_trial=record_memory,
        )
    (directory / "resident_mb.json").write_text(json.dumps(resident_mb))


def inject_keys(directory):
    """Press a key after each flip of a timed session, and return the times of the presses by flip time."""
    rng, injected_ms = random.Random(1), {}
    os.mkfifo(directory / "pipe")
    with open_virtual_screen() as screen:
        process = screen.start_process("-m", "benchmarks.bench_timing", "run_timed_session", directory)
        with (directory / "pipe").open() as pipe:
            for flip_index, line in enumerate(pipe):
                key = {1: "j", 2: "f"}.get(flip_index, "space")  # The session begins with the key check.
                time.sleep(rng.uniform(0.08, 0.16))
                # On Linux, Psychtoolbox uses this clock.
                injected_ms[float(line)] = time.time() * 1000
                screen.press_key(key)
        screen.wait_for_exit(process)
    return injected_ms


def measure_timing(directory):
    study = write_text_study(directory, [FULL_SCREEN] * TIMED_SCREEN_COUNT)
    injected_ms = inject_keys(directory)
    [record] = read_sessions(study)
    key_ms = {
        flip: key
        for screen in record.screens
        for flip, key in zip(screen["flip_ms"], screen["key_ms"], strict=True)
    }
    errors_ms = sorted(abs(key - injected_ms[flip]) for flip, key in key_ms.items())
    yield Figure(
        f"Error of {len(errors_ms)} reading times against the injected intervals",
        f"{statistics.median(errors_ms):.3f} ms median, {errors_ms[int(0.95 * len(errors_ms))]:.3f} ms 95th percentile",
    )
    times = json.loads((directory / "times.json").read_text())
    changes = times["window_changes"]
    work_s = statistics.median(flip_call - key_return for _, key_return, flip_call in changes) / 1000
    text_stim_s = statistics.median(times["text_stim_ms"]) / 1000
    yield compare_times("Work between key and flip", work_s, "changing a TextStim", text_stim_s)
    previous_key_ms = dict(zip(list(key_ms)[1:], key_ms.values(), strict=False))
    detection_s = (
        statistics.median(key_return - previous_key_ms[flip] for flip, key_return, _ in changes) / 1000
    )
    yield Figure("From key down to the start of that work", format_duration(detection_s))
    total_s = statistics.median(flip - previous_key_ms[flip] for flip, _, _ in changes) / 1000
    yield Figure(
        "From key down to the end of the flip, drawn in software with no monitor to wait for",
        format_duration(total_s),
    )


def measure_memory(directory):
    rng, units = random.Random(1), SENTENCE.split("|")
    texts = ["|".join(rng.sample(units, rng.randint(3, 10))) for _ in range(LONG_SESSION_SCREEN_COUNT)]
    write_text_study(directory, texts, SMALL_LAB)
    with open_virtual_screen(960, 400) as screen:
        process = screen.start_process("-m", "benchmarks.bench_timing", "run_long_session", directory)
        screen.wait_for_exit(process, timeout_s=600)
    resident_mb = json.loads((directory / "resident_mb.json").read_text())
    yield Figure(
        "Memory over a session's screens",
        f"{resident_mb[WARM_UP_SCREEN_COUNT - 1]:.0f} MB after {WARM_UP_SCREEN_COUNT}, "
        f"{resident_mb[-1]:.0f} MB after {len(resident_mb)}",
    )


def run():
    for measure in measure_timing, measure_memory:
        with tempfile.TemporaryDirectory() as directory:
            yield from measure(Path(directory))


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
