"""The window of `yomiato review`. Its menus list every keyboard shortcut."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from yomiato.analysis.measures.eye_tracking import COUNT_MEASURES, DURATION_MEASURES, FLAG_MEASURES
from yomiato.analysis.quality.exclusion_rules import DISCARDED
from yomiato.core.errors import YomiatoError
from yomiato.core.qt import QtCore, QtGui, QtWidgets, create_label, get_application, show_warning
from yomiato.gui.review.data_source import ScreenKey
from yomiato.gui.review.edit_session import EditSession
from yomiato.gui.review.playback import GazePlayback
from yomiato.gui.review.view import (
    LEGEND,
    DisplayOptions,
    ReviewView,
    save_screen_images,
)

HEAT_MEASURES = list(dict.fromkeys(["total_ms", *DURATION_MEASURES, *COUNT_MEASURES, *FLAG_MEASURES]))
ACTION_SYMBOLS = {"exclude": "×", "checked": "✓", "move": "*", "discard": "*"}

type MenuCommand = tuple[str, str, Callable[[], object]]
"""The label, the shortcuts separated by spaces, and the handler."""


class ReviewWindow(QtWidgets.QMainWindow):
    """The list of screens, the view of the current one, and the commands that edit it."""

    def __init__(self, session: EditSession, options: DisplayOptions | None = None) -> None:
        get_application()
        super().__init__()
        self.session, self.options = session, options or DisplayOptions()
        self.view, self.screen_list = ReviewView(session, self.options), QtWidgets.QListWidget()
        self.heading_label, self.status_label = create_label(), create_label()
        self.playback = GazePlayback(self.view)
        self.playback.status_changed.connect(self.status_label.setText)
        self.playback.finished.connect(self._restore_selection)
        self.queue: list[ScreenKey] = []
        self._actions = session.group_actions()
        self._anchor_index = self._cursor_index = 0
        self._is_sorted_by_errors = True
        self._build_menus()
        self._build_layout()
        self._set_queue(session.build_queue())

    @property
    def key(self) -> ScreenKey:
        """The current screen."""
        return self.view.key

    @property
    def selection(self) -> range:
        """The indices of the selected fixations."""
        first, last = sorted([self._anchor_index, self._cursor_index])
        return range(first, min(last + 1, len(self.view.fixations)))

    def list_commands(self) -> dict[str, list[MenuCommand]]:
        """Return the commands of each menu."""
        session, select, edit = self.session, self._select_fixation, self._edit_selection
        file_commands: list[MenuCommand] = [
            ("Save this image...", "Ctrl+P", self._save_image),
            ("Save an image of every screen...", "Ctrl+Shift+P", self._save_all_images),
        ]
        if session.source.input_paths:
            file_commands.append(("Export the corrected fixations...", "Ctrl+E", self._export_tables))
        return {
            "File": [*file_commands, ("Close", "Ctrl+Q", self.close)],
            "Screen": [
                ("Next", "N PgDown", partial(self._advance_screen, 1)),
                ("Previous", "P PgUp", partial(self._advance_screen, -1)),
                ("Mark as checked and go to the next", "Return Enter", self._accept_screen),
                ("Exclude or include", "X", partial(self._toggle_screen_action, "exclude")),
                ("Sort by uncertainty or by participant", "O", self._toggle_order),
            ],
            "Select": [
                ("Next fixation", "Right", lambda: select(self._cursor_index + 1)),
                ("Previous fixation", "Left", lambda: select(self._cursor_index - 1)),
                ("Extend forward", "Shift+Right", lambda: select(self._cursor_index + 1, self._anchor_index)),
                ("Extend backward", "Shift+Left", lambda: select(self._cursor_index - 1, self._anchor_index)),
                ("First", "Home", lambda: select(0)),
                ("Last", "End", lambda: select(len(self.view.fixations))),
                (
                    "Extend to the last",
                    "Shift+End",
                    lambda: select(len(self.view.fixations), self._anchor_index),
                ),
                ("Next uncertain", "Tab", self._select_next_uncertain),
                ("The run on this line", "R", self._select_run),
            ],
            "Edit": [
                ("Undo", "Ctrl+Z U", lambda: self._show_changed_screen(session.undo_change())),
                ("Redo", "Ctrl+Y Ctrl+Shift+Z", lambda: self._show_changed_screen(session.redo_change())),
                ("One line up", "Up", partial(edit, session.shift_fixations, -1)),
                ("One line down", "Down", partial(edit, session.shift_fixations, 1)),
                *((f"To line {n}", str(n), partial(self._move_to_line, n)) for n in range(1, 10)),
                ("To no line", "0", partial(edit, session.move_fixations, np.nan)),
                ("Discard or keep", "D Del", self._toggle_discarded),
                ("Remove the edits", "Backspace", partial(edit, session.restore_fixations)),
            ],
            "View": [
                ("Raw or corrected", "C", self._toggle_corrected),
                ("Next layer", "L", lambda: _advance_combo_box(self.layer_box, 1)),
                ("Next heat map", "H", lambda: _advance_combo_box(self.heat_box, 1)),
                ("Previous heat map", "Shift+H", lambda: _advance_combo_box(self.heat_box, -1)),
                ("Text or full screen", "Z", self._toggle_zoom),
                ("Show or hide conditions", "Ctrl+B", self._toggle_conditions),
                ("Replay or pause", "Space", self.playback.toggle_pause),
                ("Replay faster", "F", partial(self.playback.scale_speed, 2)),
                ("Replay slower", "S", partial(self.playback.scale_speed, 0.5)),
            ],
        }

    def _build_menus(self) -> None:
        for name, commands in self.list_commands().items():
            menu = self.menuBar().addMenu(name)
            for label, shortcuts, handler in commands:
                action = menu.addAction(label)
                action.setShortcuts(list(map(QtGui.QKeySequence, shortcuts.split())))
                action.triggered.connect(lambda _=False, handler=handler: self._call_handler(handler))

    def _build_layout(self) -> None:
        source = self.session.source
        self.setWindowTitle(f"{source.title} - yomiato review")
        self.layer_box = self._create_option_box("No boundaries", source.layers, self.options.layer)
        self.heat_box = self._create_option_box("No heat map", HEAT_MEASURES, self.options.heat_measure)
        self.screen_list.setFocusPolicy(QtCore.Qt.FocusPolicy.NoFocus)
        self.screen_list.setUniformItemSizes(True)
        self.screen_list.setFixedWidth(220)
        self.screen_list.currentRowChanged.connect(
            lambda row: self._call_handler(partial(self._open_row, row))
        )
        self.view.clicked.connect(self._select_nearest)
        self.heading_label.setSizePolicy(
            QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Fixed
        )
        self.setCentralWidget(QtWidgets.QWidget())
        grid = QtWidgets.QGridLayout(self.centralWidget())
        grid.addWidget(self.screen_list, 0, 0, 2, 1)
        grid.addWidget(self.heading_label, 0, 1)
        grid.addWidget(self.view, 1, 1)
        self.statusBar().addWidget(self.status_label, 1)
        legend = [f'<span style="color:{colour}">●</span> {meaning}' for colour, meaning in LEGEND.items()]
        legend_label = QtWidgets.QLabel(" &nbsp;".join([*legend, "○ not counted "]))
        for widget in [legend_label, self.layer_box, self.heat_box]:
            self.statusBar().addPermanentWidget(widget)
        self.resize(QtCore.QSize(1600, 800).boundedTo(self.screen().availableSize()))

    def _create_option_box(
        self, none_label: str, values: list[str], current_value: str | None
    ) -> QtWidgets.QComboBox:
        box = QtWidgets.QComboBox()
        box.setFocusPolicy(QtCore.Qt.FocusPolicy.NoFocus)
        for value in [None, *values]:
            box.addItem(value or none_label, value)
        box.setCurrentIndex([None, *values].index(current_value))
        box.currentIndexChanged.connect(self._on_option_changed)
        return box

    def _call_handler(self, handler: Callable[[], object]) -> None:
        try:
            handler()
        except YomiatoError as error:
            show_warning(self, str(error))

    def _format_list_item(self, key: ScreenKey) -> str:
        actions = self._actions.get(key, ())
        symbol = next((symbol for action, symbol in ACTION_SYMBOLS.items() if action in actions), "")
        return (
            f"{key[0]}  {self.session.source.get_screen_label(key, self.options.shows_conditions)}  {symbol}"
        )

    def _set_queue(self, queue: list[ScreenKey], current_key: ScreenKey | None = None) -> None:
        self.queue = queue
        with QtCore.QSignalBlocker(self.screen_list):
            self.screen_list.clear()
            self.screen_list.addItems(list(map(self._format_list_item, queue)))
            self.screen_list.setCurrentRow(queue.index(current_key) if current_key else 0)
        self._open_row(self.screen_list.currentRow())

    def _toggle_order(self) -> None:
        self._is_sorted_by_errors = not self._is_sorted_by_errors
        if self._is_sorted_by_errors:
            self._set_queue(self.session.build_queue())
        else:
            self._set_queue(self.session.source.keys, self.key)

    def _advance_screen(self, offset: int) -> None:
        self.screen_list.setCurrentRow(
            min(max(self.screen_list.currentRow() + offset, 0), len(self.queue) - 1)
        )

    def _open_row(self, row: int) -> None:
        self.view.open_screen(self.queue[row])
        self._select_fixation(int(self.view.is_uncertain.argmax()) if self.view.is_uncertain.any() else 0)

    def _select_fixation(self, cursor_index: int, anchor_index: int | None = None) -> None:
        """Select the fixation at `cursor_index`, or the range from `anchor_index` to it, and end any replay."""
        self._cursor_index = max(min(cursor_index, len(self.view.fixations) - 1), 0)
        self._anchor_index = self._cursor_index if anchor_index is None else anchor_index
        self.playback.stop()
        self.view.show_fixations(self.selection)
        if self.selection:
            self.view.ensure_visible(self._cursor_index)
        description = self.view.describe_screen(self._actions.get(self.key, ()))
        self.heading_label.setText(
            f"{self.screen_list.currentRow() + 1} of {len(self.queue)}  |  {description}"
        )
        self.status_label.setText(self.view.describe_selection(self.selection))

    def _restore_selection(self) -> None:
        self._select_fixation(self._cursor_index, self._anchor_index)

    def _select_next_uncertain(self) -> None:
        if len(indices := np.flatnonzero(self.view.is_uncertain)):
            self._select_fixation(int(indices[(indices > self._cursor_index).argmax()]))

    def _select_run(self) -> None:
        if self.selection:
            run = self.session.find_run(self.key, self._cursor_index)
            self._select_fixation(run[-1], run[0])

    def _select_nearest(self, x: float, y: float) -> None:
        circles = self.view.circles
        if len(distances := np.hypot(circles["x"] - x, circles["y"] - y).dropna()):
            is_extending = get_application().keyboardModifiers() & QtCore.Qt.KeyboardModifier.ShiftModifier
            self._select_fixation(int(distances.idxmin()), self._anchor_index if is_extending else None)

    def _refresh_screen(self) -> None:
        self._actions = self.session.group_actions()
        self.screen_list.currentItem().setText(self._format_list_item(self.key))
        self.view.reload_fixations()
        self._restore_selection()

    def _edit_selection(self, edit_method: Callable[..., None], *arguments: object) -> None:
        edit_method(self.key, self.selection, *arguments)
        self._refresh_screen()

    def _move_to_line(self, line_number: int) -> None:
        if line_number <= len(self.view.line_centres):
            self._edit_selection(self.session.move_fixations, self.view.line_centres.index[line_number - 1])

    def _toggle_discarded(self) -> None:
        reasons = self.view.fixations["excluded"].iloc[self.selection]
        self._edit_selection(self.session.set_discarded, (reasons != DISCARDED).any())

    def _toggle_screen_action(self, action: str) -> None:
        self.session.set_screen_action(self.key, action, action not in self._actions.get(self.key, ()))
        self._refresh_screen()

    def _accept_screen(self) -> None:
        if "checked" not in self._actions.get(self.key, ()):
            self._toggle_screen_action("checked")
        self._advance_screen(1)

    def _show_changed_screen(self, key: ScreenKey | None) -> None:
        if key:
            self.screen_list.setCurrentRow(self.queue.index(key))
        self._refresh_screen()

    def _on_option_changed(self) -> None:
        self.options.layer, self.options.heat_measure = (
            self.layer_box.currentData(),
            self.heat_box.currentData(),
        )
        self._refresh_screen()

    def _toggle_corrected(self) -> None:
        self.options.is_corrected = not self.options.is_corrected
        self._refresh_screen()

    def _toggle_conditions(self) -> None:
        self.options.shows_conditions = not self.options.shows_conditions
        self._set_queue(self.queue, self.key)

    def _toggle_zoom(self) -> None:
        self.options.shows_full_screen = not self.options.shows_full_screen
        self.view.reset_zoom()

    def _choose_output_path(self, title: str, default_name: str) -> Path | None:
        """Ask for a file name. One without an extension gets that of `default_name`."""
        suffix = Path(default_name).suffix
        name = QtWidgets.QFileDialog.getSaveFileName(self, title, default_name, f"*{suffix}")[0]
        return Path(name if Path(name).suffix else name + suffix) if name else None

    def _save_image(self) -> None:
        if path := self._choose_output_path("Save", self.view.get_file_name()):
            self.view.show_fixations()
            self.view.save_image(path)
            self._restore_selection()

    def _save_all_images(self) -> None:
        if name := QtWidgets.QFileDialog.getExistingDirectory(self, "Save every image in"):
            dialog = QtWidgets.QProgressDialog("Saving images", "Stop", 0, len(self.queue), self)
            dialog.setWindowModality(QtCore.Qt.WindowModality.WindowModal)
            try:
                for count, _ in enumerate(
                    save_screen_images(self.session, Path(name), replace(self.options)), 1
                ):
                    dialog.setValue(count)
                    if dialog.wasCanceled():
                        break
            finally:
                dialog.reset()

    def _export_tables(self) -> None:
        if path := self._choose_output_path("Export", "corrected.csv"):
            _, areas_path = self.session.export_tables(path)
            self.status_label.setText(
                f"Now run: yomiato measure {path.name} --areas {areas_path.name} --out times.csv"
            )


def _advance_combo_box(box: QtWidgets.QComboBox, offset: int) -> None:
    box.setCurrentIndex((box.currentIndex() + offset) % box.count())
