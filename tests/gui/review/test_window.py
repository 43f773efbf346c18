import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.support.dependencies import require_dependency
from tests.support.review_recordings import SCREEN_KEY, write_review_recording
from tests.support.study_factory import write_test_study
from tests.support.xvfb import open_virtual_screen
from yomiato.analysis.fixations.manual_edits import EXCLUDED_IN_REVIEW
from yomiato.analysis.pipeline import compute_tables, run_stages
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.gui.review.data_source import ReviewDataSource
from yomiato.gui.review.edit_session import EditSession
from yomiato.simulation.sessions import simulate_participants


@pytest.fixture(scope="module")
def source(simulated_corpus_study):
    shutil.rmtree(simulated_corpus_study.edits_directory, ignore_errors=True)
    return ReviewDataSource.from_study(simulated_corpus_study)


@pytest.fixture
def window(qt_application, corpus_study, source):
    from pyqtgraph.Qt import QtTest

    from yomiato.gui.review.window import ReviewWindow

    window = ReviewWindow(EditSession(source))
    window.resize(1400, 700)
    window.show()
    window.activateWindow()
    assert QtTest.QTest.qWaitForWindowActive(window)
    window.screen_list.setCurrentRow(window.queue.index(("sim001", "library_p1")))
    press_keys(window, "Home")
    yield window
    window.close()


def press_keys(window, keys):
    from pyqtgraph.Qt import QtGui, QtTest, QtWidgets

    for key in keys.split():
        QtTest.QTest.keySequence(window, QtGui.QKeySequence(key))
        QtWidgets.QApplication.processEvents()


def capture_view(window):
    image = window.view.grab().toImage()
    image = image.convertToFormat(image.Format.Format_RGBA8888)
    pixels = image.constBits()
    size = image.sizeInBytes()
    raw = pixels.asstring(size) if hasattr(pixels, "asstring") else bytes(pixels)
    return np.frombuffer(raw, np.uint8).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def to_view_point(window, x, y):
    from pyqtgraph.Qt import QtCore

    return window.view.mapFromScene(window.view.view_box.mapViewToScene(QtCore.QPointF(x, y)))


def is_pink(window, x, y):
    point = to_view_point(window, x, y)
    neighbourhood = capture_view(window)[point.y() - 2 : point.y() + 3, point.x() - 2 : point.x() + 3]
    return bool(
        (
            (neighbourhood[..., 0] - neighbourhood[..., 1] > 25)
            & (neighbourhood[..., 2] - neighbourhood[..., 1] > 12)
        ).any()
    )


def run_study_stages(study):
    return run_stages(load_study_data(load_study_sessions(study)), study.settings)


def get_lines(window):
    return window.view.fixations["line"].fillna(0).tolist()


def read_saved_edits(window):
    return pd.read_csv(window.session.source.edits_path)


def test_window_hides_conditions_and_starts_with_items(qt_application, tmp_path):
    from yomiato.gui.review.window import ReviewWindow

    def get_visible_text():
        rows = [window.screen_list.item(row).text() for row in range(window.screen_list.count())]
        return " ".join([*rows, window.heading_label.text(), window.view.get_file_name()])

    simulate_participants(study := write_test_study(tmp_path), 2)
    window = ReviewWindow(EditSession(ReviewDataSource.from_study(study)))
    assert [key[1][0] for key in window.queue][4:] == ["f", "f", "p", "p"]
    assert "ject" not in get_visible_text() and "sim001  #1" in get_visible_text()
    key = window.key
    {label: handler for label, _, handler in window.list_commands()["View"]}["Show or hide conditions"]()
    assert window.key == key and key[1] in window.heading_label.text() and "1_object_p1" in get_visible_text()


def test_queue_starts_with_uncertain_screens_and_ends_with_checked_ones(window, source):
    error_counts = source.screens.set_index(["participant", "screen"])["doubtful_fixations"]
    exclusions = source.screens.set_index(["participant", "screen"])["excluded"].dropna()
    assert set(window.queue[len(window.queue) - len(exclusions) :]) == set(exclusions.index)
    item_keys = [key for key in window.queue if not key[1].startswith("practice") and key not in exclusions]
    assert window.queue[: len(item_keys)] == item_keys and error_counts[item_keys].is_monotonic_decreasing
    window.screen_list.setCurrentRow(0)
    first, second = window.queue[:2]
    press_keys(window, "Return")
    assert window.key == second
    press_keys(window, "P")
    assert window.key == first and "checked" in window.heading_label.text()
    press_keys(window, "O")
    assert window.key == first and window.queue == list(error_counts.index)
    assert first in EditSession(source).build_queue()[-1 - len(exclusions) :]


def test_move_is_saved_drawn_undone_and_redone(window):
    before, image = get_lines(window), capture_view(window)
    x, y = window.view.fixations.loc[0, ["x", "y"]]
    between = (y + window.view.line_centres[2]) / 2
    assert not is_pink(window, x, between)
    press_keys(window, "Down")
    assert get_lines(window) == [2, *before[1:]]
    assert read_saved_edits(window)[
        ["participant", "action", "start_ms", "x", "line"]
    ].to_numpy().tolist() == [["sim001", "move", 0, x, 2]]
    assert is_pink(window, x, between)
    press_keys(window, "N Ctrl+Z Home")
    assert get_lines(window) == before and read_saved_edits(window).empty
    assert np.array_equal(capture_view(window), image)
    press_keys(window, "Ctrl+Y")
    assert get_lines(window) == [2, *before[1:]]


def test_selected_run_is_moved_and_restored(window):
    before = get_lines(window)
    first = before.index(3)
    end = next(n for n in range(first, len(before)) if before[n] != 3)
    press_keys(window, "Right " * first + "R Up")
    assert get_lines(window) == [*before[:first], *[2] * (end - first), *before[end:]]
    press_keys(window, "Left R")
    assert window.selection.start >= first, "the return sweep still separates the two runs"
    assert window.selection.stop == next(n for n in range(end, len(before)) if before[n] != 2)
    press_keys(window, "Home Shift+End Backspace")
    assert get_lines(window) == before and read_saved_edits(window).empty


def test_commands_at_the_boundaries_change_nothing(window):
    before = get_lines(window)
    press_keys(window, "Left Up 9 U Ctrl+Y Backspace End Right")
    assert get_lines(window) == before and not window.session.source.edits_path.exists()
    assert window.selection == range(len(before) - 1, len(before))


def test_run_stages_matches_the_displayed_fixations(window, corpus_study):
    press_keys(window, "3 Right 0 Right Shift+Right Down D D Right D X")
    expected = window.view.fixations
    assert expected["excluded"].notna().sum() == 1 and expected["edited"].sum() == 5
    assert EXCLUDED_IN_REVIEW in window.heading_label.text()
    analyzed = run_study_stages(corpus_study)
    actual = analyzed.fixations.query("participant == 'sim001' and screen == 'library_p1'")
    assert actual["line"].fillna(0).tolist() == get_lines(window) and get_lines(window)[:2] == [3, 0]
    assert actual["excluded"].tolist() == expected["excluded"].fillna(EXCLUDED_IN_REVIEW).tolist()
    assert analyzed.tracked_screens["excluded"].count() == 1 and not analyzed.problems
    press_keys(window, "X")
    assert "exclude" not in set(read_saved_edits(window)["action"])


def test_edit_preserves_an_external_change_to_the_file(window):
    press_keys(window, "Down")
    path = window.session.source.edits_path
    path.write_text(path.read_text("utf-8") + "1,sim002,library_p1,exclude,,,,\n", "utf-8")
    press_keys(window, "Right D")
    assert read_saved_edits(window)["action"].tolist() == ["move", "discard", "exclude"]


def test_edit_is_not_applied_if_saving_fails(window, corpus_study):
    from pyqtgraph.Qt import QtWidgets

    before = get_lines(window)
    corpus_study.edits_directory.touch()
    try:
        press_keys(window, "Down")
    finally:
        corpus_study.edits_directory.unlink()
    box = window.findChild(QtWidgets.QMessageBox)
    assert "cannot be written" in box.text() and get_lines(window) == before
    box.close()


def test_click_selects_the_nearest_fixation(window):
    from pyqtgraph.Qt import QtCore, QtTest

    point = to_view_point(window, *window.view.fixations.loc[12, ["x", "y"]])
    QtTest.QTest.mouseClick(window.view.viewport(), QtCore.Qt.MouseButton.LeftButton, pos=point)
    assert window.selection == range(12, 13)


def test_display_options_change_the_view_and_heat_follows_total_ms(window, source, corpus_study):
    distinct_images = {capture_view(window).tobytes()}
    for key in ["C", "L", "L", "L", "L", "L H", "H"]:
        press_keys(window, key)
        distinct_images.add(capture_view(window).tobytes())
    assert len(distinct_images) == 8
    press_keys(window, "Shift+H")
    tables = dict(compute_tables(run_study_stages(corpus_study), corpus_study.settings))
    times = pd.concat(tables["eye-bunsetsu"]).query("participant == 'sim001'")
    areas = source.get_areas(window.key, "bunsetsu").merge(times[["screen", "unit", "total_ms"]])
    image = capture_view(window)
    corners = [to_view_point(window, left + 6, top + 6) for left, top in areas[["left", "top"]].to_numpy()]
    blue = [image[point.y(), point.x(), 2] for point in corners]
    assert np.corrcoef(blue, areas["total_ms"])[0, 1] < -0.95
    assert f"maximum {areas['total_ms'].max():g}" in window.heading_label.text()


def test_replay_shows_the_recorded_gaze_and_ends(window):
    from pyqtgraph.Qt import QtTest

    initial_image, trace = capture_view(window), window.view.load_trace()
    fixation = window.view.fixations.iloc[10]
    during = trace[trace["time_ms"].between(fixation["start_ms"], fixation["end_ms"])]
    assert len(during) == fixation["duration_ms"]
    assert during[["x", "y"]].mean().tolist() == pytest.approx(fixation[["x", "y"]].tolist(), abs=0.3)
    window.view.show_replay_frame(trace, fixation["end_ms"])
    assert is_pink(window, fixation["x"], fixation["y"])
    press_keys(window, "Space")
    assert window.playback.is_playing
    press_keys(window, "Space F F F F")
    assert not window.playback.is_playing
    press_keys(window, "Space")
    while window.playback.is_playing:
        QtTest.QTest.qWait(20)
    assert np.array_equal(capture_view(window), initial_image)


def test_save_screen_images_needs_no_window(qt_application, cli, corpus_study, tmp_path):
    assert "not one of bunsetsu" in cli("review", corpus_study.directory, "--layer", "x", status=2).output
    assert "other programs" in cli("review", corpus_study.directory, "--out", "x.csv", status=2).output
    from yomiato.gui.review.view import DisplayOptions, save_screen_images

    path = next(
        save_screen_images(
            EditSession(ReviewDataSource.from_study(corpus_study)),
            tmp_path,
            DisplayOptions(heat_measure="gaze_ms"),
        )
    )
    with Image.open(path) as image:
        assert path.name == "0001-sim001-1.png" and image.width == 2400
        assert image.convert("L").getextrema()[0] < 30


@pytest.mark.filterwarnings("ignore:.*has no residuals")
def test_review_opens_a_study_with_missing_recording_and_images(qt_application, cli, tmp_path):
    study = write_test_study(
        tmp_path / "study", settings="[cleaning]\nmerge_under_ms = 80\nblinks = 'first-pass'"
    )
    simulate_participants(study, 1, samples=False)
    for path in [*study.data_directory.glob("*/eye/*.asc"), *study.builds_directory.glob("*/screens/*.png")]:
        path.unlink()
    output = cli(
        "review", study.directory, "--pictures", tmp_path / "out", "--heat", "total_ms", status=1
    ).output
    assert "Wrote 4 images" in output and "sim001.asc" in output


def test_shortcuts_work_on_a_virtual_screen(qt_application, corpus_study):
    require_dependency("Xlib")
    require_dependency(program="Xvfb")
    path = corpus_study.edits_directory / "review.csv"

    def count_pink_pixels(screen):
        pixels = np.asarray(screen.capture_screenshot().crop((250, 60, 1200, 600))).astype(int)
        return ((pixels[..., 0] - pixels[..., 1] > 25) & (pixels[..., 2] - pixels[..., 1] > 12)).sum()

    with open_virtual_screen(1200, 700) as screen:
        process = screen.start_process(
            "-m", "yomiato", "review", corpus_study.directory, QT_QPA_PLATFORM="xcb"
        )
        screen.move_mouse(600, 300)
        screen.wait_until(lambda: len(screen.capture_screenshot().getcolors(10**6)) > 500)
        before = count_pink_pixels(screen)
        for key in ["Home", "Down"]:
            screen.press_key(key)
        screen.wait_until(lambda: path.exists() and count_pink_pixels(screen) > before, 30)
        assert pd.read_csv(path)["action"].tolist() == ["move"]
        screen.press_key("u")
        screen.wait_until(lambda: count_pink_pixels(screen) == before, 30)
        screen.send_key_event("Control_L", down=True)
        screen.press_key("q")
        screen.wait_for_exit(process, timeout_s=30)
    assert pd.read_csv(path).empty


def test_every_command_handles_a_screen_without_fixations_or_samples(qt_application, tmp_path):
    from pyqtgraph.Qt import QtGui

    from yomiato.gui.review.window import ReviewWindow

    window = ReviewWindow(EditSession(ReviewDataSource.from_files([write_review_recording(tmp_path)])))
    menus = [commands for name, commands in window.list_commands().items() if name != "File"]
    for key in [("007", "empty"), SCREEN_KEY]:
        for commands in menus:
            for _, _, handler in commands:
                window.screen_list.setCurrentRow(window.queue.index(key))
                handler()
                assert not window.grab().isNull()
    assert window.view.load_trace()["x"].tolist() == [160, 160, 360, 360] * 2
    shortcuts = [
        key.toString() for action in window.findChildren(QtGui.QAction) for key in action.shortcuts()
    ]
    assert len(shortcuts) == len(set(shortcuts)) and "" not in shortcuts
    window.close()


def test_file_menu_saves_images_and_exports_tables(qt_application, tmp_path, monkeypatch):
    from pyqtgraph.Qt import QtWidgets

    from yomiato.gui.review.window import ReviewWindow

    directory = tmp_path / "out"
    monkeypatch.setattr(QtWidgets.QFileDialog, "getSaveFileName", lambda *_: (str(directory / "mine"), ""))
    monkeypatch.setattr(QtWidgets.QFileDialog, "getExistingDirectory", lambda *_: str(directory / "all"))
    window = ReviewWindow(EditSession(ReviewDataSource.from_files([write_review_recording(tmp_path)])))
    window.show()
    for _, _, handler in window.list_commands()["File"]:
        handler()
    assert sorted(path.name for path in directory.iterdir()) == [
        "all",
        "mine-areas.csv",
        "mine.csv",
        "mine.png",
    ]
    assert len(list((directory / "all").iterdir())) == 3 and not window.isVisible()


def test_saved_images_get_portable_file_names(qt_application, cli, tmp_path):
    path = write_review_recording(tmp_path)
    cli("review", path, "--pictures", tmp_path / "out", "--heat", "skipped", "--corrected")
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["0001-007-a.png", "0002-007-b%2Fc.png", "0003-007-empty.png"]
