"""A strict fake of pylink and a Host PC, which fails an assertion wherever a real tracker would lose data.

Its return codes, exceptions and callbacks follow pylink 2.2 and its C library, where those differ from the
documentation. Where a format is undocumented, it uses the least convenient plausible one. It opens no socket.
"""

import re
import time
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from types import SimpleNamespace

from yomiato.recordings.read import read_recording
from yomiato.recordings.write import write_recording

CONSTANTS = {
    "TRIAL_OK": 0,
    "REPEAT_TRIAL": 1,
    "SKIP_TRIAL": 2,
    "ABORT_EXPT": 3,
    "TRIAL_ERROR": -1,
    "ESC_KEY": 27,
    "MISSING_DATA": -32768,
}
COMMAND_ERRORS = {1: "Unknown Command", -1: "Unexpected EOL", -2: "Syntax error", -3: "Bad value"}
"""The codes for which sendCommand, openDataFile and closeDataFile raise RuntimeError, and its text."""
DRIFT_ERRORS = {27: "Escape key pressed", -1: "Invalid tracker mode", -2: "Tracker not connected"}
ENTER_KEY, ESC_KEY, SPACE_KEY = 13, 27, 32
REQUIRED_COMMANDS = {
    "screen_pixel_coords",
    "file_event_filter",
    "file_sample_data",
    "saccade_velocity_threshold",
}
KNOWN_COMMANDS = REQUIRED_COMMANDS | {
    *("sample_rate", "calibration_type", "link_event_filter", "link_sample_data", "recording_parse_type"),
    *("saccade_acceleration_threshold", "saccade_motion_threshold"),
    *("add_file_preamble_text", "record_status_message"),
}


@dataclass
class FakeHost:
    """The state of a Host PC, which persists across connections. Each list of responses is a queue."""

    version: str = "EYELINK CL 5.15"
    family: int = 3
    is_powered_on: bool = True
    sends_binary_edf: bool = False
    """If False, files are sent as ASC text, which is faster."""
    writes_samples: bool = False
    validations: list = field(default_factory=list)
    """Each set-up's result: (mean error, maximum error), "unvalidated", or None if it is left at once."""
    drift_codes: list = field(default_factory=list)
    drift_rejection_count: int = 0
    """The number of accepting key presses that the Host PC ignores, as it does if gaze is 2 degrees off."""
    start_codes: list = field(default_factory=list)
    """Each is a return code, or an exception to raise."""
    recording_codes: list = field(default_factory=list)
    """1, 2 and 3 are selections in the abort menu, in which isRecording blocks."""
    transfer_failures: list = field(default_factory=list)
    """Each is None, "error", "cancelled", "short" (truncated) or "other" (a different file is sent)."""
    open_code: int = 0
    gaze: tuple = (0.0, 0.0)
    before_call: object = None
    """A hook that receives the name of each pylink call, and "abortMenu". It may set `is_connected` to False."""

    is_connected: bool = False
    calls: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    graphics: object = None
    received_keys: list = field(default_factory=list)
    """The code of each key that the library took from `graphics`."""
    open_file: str | None = None
    is_recording: bool = False
    time_ms: int = 1000

    def build_pylink_module(self):
        """Return a replacement for the `pylink` module, bound to this host."""
        host = self

        class Link(EyeLink):
            pass

        Link.host = host
        return SimpleNamespace(
            EyeLink=Link, pumpDelay=self.pumpDelay, msecDelay=self.msecDelay, __version__="fake", **CONSTANTS
        )

    def msecDelay(self, delay):
        self.run_hook("msecDelay")
        self.time_ms += delay

    def pumpDelay(self, delay):
        self.msecDelay(delay)
        self.flush_keys()

    def run_hook(self, name):
        if self.before_call:
            self.before_call(name)

    def read_keys(self):
        """Call get_input_key, as the library does whenever it processes window messages."""
        keys = [key.__key__ for key in self.graphics.get_input_key() or []] if self.graphics else []
        self.received_keys += keys
        return keys

    def flush_keys(self):
        while self.read_keys():
            pass

    def append_line(self, line):
        self.files[self.open_file].append(line)

    def get_messages(self, name=None):
        lines = self.files[name or next(reversed(self.files))]
        return [line.split(" ", 1)[1] for line in lines if line.startswith("MSG")]


def _log_call(method):
    @wraps(method)
    def call_method(self, *arguments):
        assert not self.is_closed, f"{method.__name__} after close"
        self.host.calls.append(method.__name__)
        self.host.time_ms += 2
        self.host.run_hook(method.__name__)
        return method(self, *arguments)

    return call_method


def _pop_response(responses, default):
    return responses.pop(0) if responses else default


def _check_return_code(code, errors):
    if code in errors:
        raise RuntimeError(errors[code])
    return code


class EyeLink:
    host: FakeHost

    def __init__(self, trackeraddress="100.1.1.1", connect_mode=0):
        assert trackeraddress is not None, "dummy mode would record nothing"
        if not self.host.is_powered_on:
            raise RuntimeError("Could not connect to tracker")
        self.host.is_connected, self.host.is_recording, self.host.settings = True, False, {}
        self.is_closed = self.is_calibrated = self.is_offline = False
        self.report, self.target = "", None

    def _require_link(self):
        if not self.host.is_connected:
            raise RuntimeError("link terminated")

    def isConnected(self):
        return int(self.host.is_connected)

    def getTrackerVersion(self):
        return self.host.family

    def getTrackerVersionString(self):
        return self.host.version

    @_log_call
    def setOfflineMode(self):
        if self.host.is_connected:
            self._finish_block()
            self.is_offline, self.offline_ms = True, self.host.time_ms

    @_log_call
    def sendCommand(self, command_text):
        self._require_link()
        assert command_text.isascii()
        name, value = re.fullmatch(r"(\w+) *=? *(.*)", command_text).groups()
        major = int(self.host.version.split()[-1].split(".")[0])
        if name not in KNOWN_COMMANDS:
            raise RuntimeError(COMMAND_ERRORS[1])
        if ("HTARGET" in value and major <= 3) or (value == "250" and major == 6):
            raise RuntimeError(COMMAND_ERRORS[-3])
        assert name != "add_file_preamble_text" or self.host.open_file
        assert name not in REQUIRED_COMMANDS or self.is_offline, "settings change only offline"
        self.host.settings[name] = value
        return 0

    @_log_call
    def openDataFile(self, name):
        self._require_link()
        assert re.fullmatch(r"[A-Z0-9_]{1,8}\.EDF", name), name
        assert name not in self.host.files, "this would destroy a file"
        if not self.host.open_code:
            self.host.files[name], self.host.open_file = (
                ["** TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED"],
                name,
            )
        return _check_return_code(self.host.open_code, COMMAND_ERRORS)

    @_log_call
    def sendMessage(self, message_text, offset=0):
        self._require_link()
        assert self.host.open_file, "with no file open, a message is lost"
        assert message_text.isascii() and message_text.isprintable() and len(message_text) < 120
        assert not re.match(r"\s*-?\d", message_text) and "%" not in message_text
        assert self.host.is_recording or not message_text.startswith(
            ("SCREEN_ONSET", "!V IMGLOAD", "!V IAREA")
        )
        if message_text == "SCREEN_ONSET":
            assert self.is_calibrated and self.to_file and self.host.time_ms - self.started_ms >= 100
        assert not (self.host.is_recording and message_text.startswith(("TRIALID", "TRIAL_RESULT")))
        self.host.append_line(f"MSG\t{self.host.time_ms} {message_text}")
        return 0

    @_log_call
    def doTrackerSetup(self, width=None, height=None):
        assert width is None, "a size here would set the coordinates one pixel too large"
        assert (
            self.host.settings.keys() >= REQUIRED_COMMANDS
            and self.host.open_file
            and not self.host.is_recording
        )
        if self.host.is_connected:
            self._show_camera()
            self._show_target(100, 100, accept_keys=[ord("o")])
            self._finish_setup(_pop_response(self.host.validations, (0.31, 0.62)))

    def _finish_setup(self, validation):
        """Write the set-up's messages. The library keeps the previous report until a new result arrives."""
        self.is_calibrated = True
        if not validation:
            return
        self.report = "calibration_result: 0"
        self.host.append_line(f"MSG\t{self.host.time_ms} !CAL CALIBRATION HV9 R RIGHT   GOOD ")
        if validation != "unvalidated":
            mean_deg, max_deg = validation
            offset_px = -self.host.calls.count("doTrackerSetup")
            self.report = f"validation_result: {mean_deg:.2f} {offset_px:.1f} 7.5"
            self.host.append_line(
                f"MSG\t{self.host.time_ms} !CAL VALIDATION HV9 R RIGHT GOOD ERROR {mean_deg:.2f} avg. "
                f"{max_deg:.2f} max  OFFSET 0.20 deg. {offset_px:.1f},7.5 pix."
            )

    def getCalibrationMessage(self):
        return self.report

    @_log_call
    def doDriftCorrect(self, x, y, draw, allow_setup):
        assert type(x) is type(y) is int and self.is_calibrated and not self.host.is_recording
        if not self.host.is_connected:
            raise RuntimeError(DRIFT_ERRORS[-2])
        self.target, self.is_offline, self.report = (x, y), False, ""
        key = self._show_target(x, y, accept_keys=[SPACE_KEY, ENTER_KEY])
        code = _check_return_code(
            _pop_response(self.host.drift_codes, 27 if key == ESC_KEY else 0), DRIFT_ERRORS
        )
        self.report = "drift_correction_result: 0.2 3.0 4.0"
        return code

    def _show_camera(self):
        if graphics := self.host.graphics:
            graphics.draw_cross_hair = lambda: None  # The real method queries the C library.
            graphics.setup_cal_display()
            graphics.setup_image_display(192, 160)
            graphics.set_image_palette(*[range(256)] * 3)
            graphics.image_title("PUPIL")
            for line in range(1, 161):
                graphics.draw_image_line(192, line, 160, [line] * 192)
            graphics.exit_image_display()

    def _show_target(self, x, y, accept_keys):
        """Drive the graphics, if there are any, as pylink's C library does."""
        if not (graphics := self.host.graphics):
            return None
        self.host.flush_keys()
        graphics.setup_cal_display()
        graphics.draw_cal_target(x, y)
        key = self._wait_for_key([ESC_KEY, *accept_keys])
        while key in (SPACE_KEY, ENTER_KEY) and self.host.drift_rejection_count:
            # The Host PC beeps and stays in its drift check. The library reports nothing.
            self.host.drift_rejection_count -= 1
            key = self._wait_for_key([ESC_KEY, *accept_keys])
        graphics.erase_cal_target()
        graphics.exit_cal_display()
        return key

    def _wait_for_key(self, accepted_keys):
        while not (keys := [key for key in self.host.read_keys() if key in accepted_keys]):
            time.sleep(0.002)
        return keys[0]

    @_log_call
    def startRecording(self, File_samples, File_events, Link_samples, Link_events):
        if not self.host.is_connected:
            return -1
        assert self.host.open_file and self.is_offline and not self.host.is_recording
        if code := _pop_response(self.host.start_codes, 0):
            if isinstance(code, Exception):
                raise code
            return code
        self.host.is_recording, self.is_offline, self.started_ms = True, False, self.host.time_ms
        self.to_file = File_samples and File_events
        if self.to_file:
            self.host.append_line(f"START\t{self.started_ms} \tRIGHT\tSAMPLES\tEVENTS")
            for data_type in ["EVENTS", "SAMPLES"] if self.host.writes_samples else ["EVENTS"]:
                self.host.append_line(f"{data_type}\tGAZE\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2")
        return 0

    @_log_call
    def isRecording(self):
        if not (self.host.is_connected and self.host.is_recording):
            return -1
        self.host.time_ms += 200
        if code := _pop_response(self.host.recording_codes, 0):
            self._finish_block()
        if code > 0:
            if self.host.graphics:
                self.host.graphics.record_abort_hide()
            self.host.run_hook("abortMenu")
            self.host.flush_keys()
        return code

    @_log_call
    def getNewestSample(self):
        eye = SimpleNamespace(getGaze=lambda: self.host.gaze)
        return (
            SimpleNamespace(getRightEye=lambda: eye, getLeftEye=lambda: None)
            if self.host.is_recording
            else None
        )

    @_log_call
    def stopRecording(self):
        if self.host.is_connected:
            self._finish_block()

    def _finish_block(self):
        """Stop recording, and write one fixation on the target that spans the block."""
        if self.host.is_recording and self.to_file:
            start, end, (x, y) = self.started_ms, self.host.time_ms, self.target or self.host.gaze
            if self.host.writes_samples:
                for time_ms in range(start, end):
                    self.host.append_line(f"{time_ms}\t{x:.1f}\t{y:.1f}\t1000.0\t...")
            self.host.append_line(f"EFIX R   {start}\t{end - 1}\t{end - start}\t{x:.1f}\t{y:.1f}\t1000")
            self.host.append_line(f"END\t{end} \tSAMPLES\tEVENTS\tRES\t35.00\t35.00")
        self.host.is_recording = False

    @_log_call
    def closeDataFile(self):
        self._require_link()
        assert self.is_offline and self.host.time_ms - self.offline_ms >= 500, "the last data would be lost"
        was_open, self.host.open_file = self.host.open_file, None
        return _check_return_code(0 if was_open else -1, COMMAND_ERRORS)

    @_log_call
    def receiveDataFile(self, src, dest, opt=2):
        self._require_link()
        assert not self.host.open_file and dest.isascii() and not Path(dest).exists()
        failure = _pop_response(self.host.transfer_failures, None)
        if src not in self.host.files or failure == "error":
            raise RuntimeError("Cannot open file")
        if failure == "cancelled":
            return 0
        lines = self.host.files[next(iter(self.host.files)) if failure == "other" else src]
        Path(dest).write_text("\n".join([*lines, ""]), encoding="ascii")
        if self.host.sends_binary_edf:
            write_recording(read_recording(dest, samples=True), dest)
        data = Path(dest).read_bytes()
        if failure == "short":
            Path(dest).write_bytes(data[:-200])
        return len(data)

    @_log_call
    def close(self):
        self.is_closed, self.host.is_connected = True, False
        return 0
