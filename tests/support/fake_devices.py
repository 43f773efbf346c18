"""A display and keyboard that take no real time, and the EyeLink adapter on a fake link."""

import re

from tests.support.fake_tracker import connect_fake_tracker, install_fake_pylink  # noqa: F401
from yomiato.experiments.session.runner import run_session
from yomiato.hardware.protocols import Devices, KeyPress
from yomiato.study.session_record import SessionRecord, get_journal_path


class FakeDisplay:
    """A Display and Keyboard that presses the first accepted key 300 ms after each flip.

    `choose_key(display, keys)` can return another key, or "nothing" for a timeout. `before(name)` is called with
    "load", "show", "wait" or "clear" before each operation.
    """

    def __init__(self, choose_key=None, before=None):
        self.choose_key, self.before = (
            choose_key or (lambda display, keys: None),
            before or (lambda name: None),
        )
        self.now_ms, self.step = 0.0, None
        self.screen_name = None
        """The name of the screen on display. None during a message or a question."""
        self.window_index = None
        """The index of the self-paced window on display. None during the masks."""
        self.presented_screens = []
        """The name of each screen whose text was exposed, once for each exposure."""
        self.messages = []
        """The text of each message and question that was shown."""

    def describe_device(self):
        return {}

    def load_step(self, step):
        self.before("load")
        self.step = step

    def show_frame(self, frame_index):
        self.before("show")
        source = self.step.frames[frame_index].sprites[0].source
        if not self.step.name or re.search(r"_q\d+$", self.step.name):
            self.screen_name = self.window_index = None
            self.messages.append(source.text)
        else:
            offset = frame_index - self.step.onset_index
            self.screen_name, self.window_index = self.step.name, offset if offset >= 0 else None
            if offset == 0:
                self.presented_screens.append(self.step.name)
        self.now_ms += 10
        return self.now_ms

    def clear(self):
        self.before("clear")

    def wait_for_key(self, keys, since_ms, timeout_ms):
        self.before("wait")
        self.now_ms += 300
        key = self.choose_key(self, keys)
        if key == "nothing" or (not key and keys == ["escape"]):
            return None
        return KeyPress(key or keys[0], self.now_ms)


def press_once(key, condition):
    """Return a `choose_key` that presses `key` the first time that `condition(display)` is true."""
    pending_keys = [key]
    return lambda display, _: pending_keys.pop() if pending_keys and condition(display) else None


def run_fake_session(study, display=None, host=None, participant="P1", **options):
    """Run or resume a session: eye tracking if `host` is given, and otherwise self-paced reading."""
    display = display or FakeDisplay()
    if not host:
        return run_session(study, participant, "self-paced", devices=Devices(display, display), **options)
    with connect_fake_tracker(host, study) as tracker:
        return run_session(study, participant, "eye", devices=Devices(display, display, tracker), **options)


def read_session_record(study, method, participant="P1"):
    return SessionRecord.from_path(get_journal_path(study, participant, method))
