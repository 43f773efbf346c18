"""Run a module or script with the real calibration graphics, and a fake in place of the link to a tracker.

    python -m tests.support.fake_tracker_cli yomiato run ...

FAKE_HOST holds fields of `FakeHost`, as JSON. FAKE_HOST_PAUSE holds [call, count, path], as JSON: before the
`count`th `call`, the host creates `path` and blocks until it is deleted.
"""

import json
import os
import runpy
import sys
import time
from collections import Counter
from pathlib import Path

import pylink

from tests.support.fake_pylink import FakeHost

DEFAULT_FIELDS = {"sends_binary_edf": True, "writes_samples": True, "gaze": (70.0, 104.0)}

host = FakeHost(**DEFAULT_FIELDS | json.loads(os.environ.get("FAKE_HOST", "{}")))
pause_call, pause_count, pause_path = json.loads(os.environ.get("FAKE_HOST_PAUSE", "[null, 0, null]"))
call_counts = Counter()
register_graphics = pylink.openGraphicsEx


def wait_at_call(name):
    call_counts[name] += 1
    if (name, call_counts[name]) == (pause_call, pause_count):
        Path(pause_path).touch()
        while Path(pause_path).exists():
            time.sleep(0.01)


def open_graphics(graphics):
    register_graphics(graphics)
    host.graphics = graphics


host.before_call = wait_at_call
pylink.EyeLink, pylink.openGraphicsEx = host.build_pylink_module().EyeLink, open_graphics
pylink.pumpDelay, pylink.msecDelay = host.pumpDelay, host.msecDelay
del sys.argv[0]
(runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module)(sys.argv[0], run_name="__main__")
