"""The EyeLink adapter on a fake link, with no window."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from yomiato.hardware.eyelink import tracker as tracker_module
from yomiato.hardware.eyelink.host_keys import HostKeyRouter


@contextmanager
def install_fake_pylink(host):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "pylink", host.build_pylink_module())
        patch.setattr(tracker_module, "MESSAGE_GAP_MS", 0)
        yield


@contextmanager
def connect_fake_tracker(host, study):
    idle_keyboard = SimpleNamespace(wait_for_key=lambda *_: None)
    with install_fake_pylink(host), tracker_module.connect_tracker(study.lab) as tracker:
        tracker.calibration_display = SimpleNamespace(
            key_router=HostKeyRouter(idle_keyboard, lambda: host.time_ms, study.lab.keys.advance),
            show_target=lambda x, y: None,
            hide_target=lambda: None,
        )
        yield tracker
