"""The review window's latency from a key press to the painted result, in a study of 24 x 71 screens."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.studies import write_corpus_study
from benchmarks.timing import Figure, format_duration
from yomiato.analysis.fixations.manual_edits import write_edits
from yomiato.gui.review.data_source import ReviewDataSource
from yomiato.gui.review.edit_session import EditSession
from yomiato.simulation.sessions import simulate_participants


def open_window(study):
    from pyqtgraph.Qt import QtTest

    from yomiato.gui.review.window import ReviewWindow

    window = ReviewWindow(EditSession(ReviewDataSource.from_study(study)))
    window.resize(1600, 800)
    window.show()
    window.activateWindow()
    QtTest.QTest.qWaitForWindowActive(window)
    return window


def measure_key_latency(label, window, keys, clock):
    from pyqtgraph.Qt import QtGui, QtTest, QtWidgets

    durations = []
    for key in keys:
        start = clock()
        QtTest.QTest.keySequence(window, QtGui.QKeySequence(key))
        # The scene requests a repaint in one iteration of the event loop, and is painted in the next.
        QtWidgets.QApplication.processEvents()
        QtWidgets.QApplication.processEvents()
        durations.append(clock() - start)
    return Figure(
        label,
        f"median {format_duration(statistics.median(durations))}, longest {format_duration(max(durations))}",
    )


def measure_review(study, clock=time.perf_counter):
    open_window(study).close()
    start = clock()
    window = open_window(study)
    yield Figure(
        "Open a review of 24 x 71 screens, once they have been read", format_duration(clock() - start)
    )
    yield measure_key_latency("Change screen", window, ["N"] * 100, clock)
    source = window.session.source
    write_edits(
        source.data.fixations.sample(2000, random_state=1)
        .assign(action="move")
        .filter(["participant", "screen", "action", "start_ms", "x", "y", "line"]),
        source.edits_path,
    )
    yield measure_key_latency("Edit a fixation and save, among 2,000 edits", window, ["D"] * 20, clock)
    yield measure_key_latency("Change screen, with those edits", window, ["N"] * 100, clock)
    window.heat_box.setCurrentIndex(1)
    yield measure_key_latency("Change screen, with those edits and a heat map", window, ["N"] * 100, clock)
    assert window.screen_list.currentRow() == 300
    window.close()


def run():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as directory:
        study = write_corpus_study(Path(directory) / "study")
        simulate_participants(study, 24, samples=False)
        yield from measure_review(study)
