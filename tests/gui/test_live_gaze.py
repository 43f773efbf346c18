import io
import os
import subprocess
import sys
import threading
from contextlib import nullcontext

from tests.support.dependencies import require_dependency
from tests.support.fake_devices import FakeDisplay, run_fake_session
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato.experiments.session import runner as session
from yomiato.hardware.gaze_publisher import MAX_QUEUED_EVENTS, GazePublisher

require_dependency("pyqtgraph")
os.environ["QT_QPA_PLATFORM"] = "offscreen"

from yomiato.core.qt import QtCore, QtGui  # noqa: E402
from yomiato.gui.live_gaze import LiveGazeView  # noqa: E402
from yomiato.gui.scanpath_view import PINK  # noqa: E402


def capture_session_events(directory, monkeypatch):
    read_fd, write_fd = os.pipe()
    publisher, keys = GazePublisher(io.FileIO(write_fd, "w")), iter(["nothing", "nothing", None] * 99)
    monkeypatch.setattr(session, "open_gaze_publisher", lambda _: nullcontext(publisher))
    display = FakeDisplay(lambda display, _: display.screen_name and next(keys))
    record = run_fake_session(write_test_study(directory), display, FakeHost(gaze=(700.0, 348.0)), watch=True)
    publisher.close()
    with io.FileIO(read_fd) as pipe:
        return record, pipe.readlines()


def test_view_draws_gaze_at_its_screen_position(tmp_path, monkeypatch):
    record, lines = capture_session_events(tmp_path, monkeypatch)
    view = LiveGazeView()
    view.show()
    view.read_events(lines)
    view.pending_events.pop()
    view.process_pending_events()
    assert (
        view.windowTitle() == f"yomiato: {len(record.screens)}"
        and list(view.recent_samples) == [[700, 348]] * 2
    )
    image = view.grab().toImage()
    colour = image.pixelColor(view.view_box.mapViewToScene(QtCore.QPointF(700, 348)).toPoint())
    assert abs(colour.hue() - QtGui.QColor(PINK).hue()) < 10 and colour.saturation() > 100


def test_main_exits_at_end_of_input_and_avoids_the_participant_monitor(tmp_path, monkeypatch):
    events = b"".join(capture_session_events(tmp_path, monkeypatch)[1]) + b'{"gaze": null}\n'
    command = [sys.executable, "-m", "yomiato.gui.live_gaze"]
    process = subprocess.run([*command, "-1920", "0"], input=events, capture_output=True, timeout=120)
    assert process.returncode == 0 and b"Traceback" not in process.stderr
    assert b"second monitor" in subprocess.run([*command, "0", "0"], input=events, capture_output=True).stderr


def test_publish_event_never_blocks_on_a_frozen_view():
    is_unblocked, written = threading.Event(), []

    class BlockedPipe(io.BytesIO):
        def write(self, data):
            written.append(data)
            is_unblocked.wait()
            raise BrokenPipeError

    publisher = GazePublisher(BlockedPipe())
    for _ in range(3 * MAX_QUEUED_EVENTS):
        publisher.publish_event(gaze=(1, 2))
    publisher.close()
    assert len(written) <= 1
    is_unblocked.set()
