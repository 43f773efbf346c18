"""A scripted participant for a session in a real window. It sees only the screen, and presses only keys."""

import time
from contextlib import suppress

import pytest

from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.paradigms.base import load_paradigm_class
from yomiato.experiments.paradigms.self_paced import MaskImage, get_window_boxes
from yomiato.experiments.questions import yes_no
from yomiato.experiments.session.messages import SESSION_MESSAGES
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.study.paradigms import get_paradigm


class WindowParticipant:
    """Waits for the screen to equal each expected image in every pixel. The study has two one-screen texts."""

    def __init__(self, screen, study):
        self.screen, self.study = screen, study
        self.messages, self.build = MessageRenderer(study), prepare_build(study)
        self.practice_screen, self.item_screen = self.build.screens.values()

    def wait_for_image(self, image):
        self.screen.wait_until(lambda: self.screen.is_showing(image))

    def dismiss_image(self, image, key=None):
        self.wait_for_image(image)
        self.press_until(key or self.study.lab.keys.advance, lambda: not self.screen.is_showing(image))

    def dismiss_text(self, text, key=None):
        self.dismiss_image(self.messages.render_message(text), key)

    def dismiss_message(self, name, catalog=SESSION_MESSAGES, **fields):
        self.dismiss_text(self.messages.format_message(name, catalog, **fields))

    def dismiss_instructions(self, method):
        self.dismiss_text(
            load_paradigm_class(get_paradigm(method)).format_instructions(self.study, self.messages)
        )

    def press_until(self, key, condition, *, hold=False):
        """Repeat the press until `condition` holds, since a press before the flip's timestamp is ignored."""
        for _ in range(20):
            time.sleep(0.03)
            if condition():  # The previous press took effect late, and another would skip a frame.
                return
            self.screen.send_key_event(key, down=False)
            self.screen.send_key_event(key, down=True)
            if not hold:
                self.screen.send_key_event(key, down=False)
            with suppress(AssertionError):
                self.screen.wait_until(condition, timeout_s=3)
                return
        pytest.fail(f"{key} had no effect")

    def pass_key_check(self):
        for _, key in self.study.lab.keys:
            self.dismiss_text(
                self.messages.format_message("try_key", key=self.messages.get_key_label(key)), key
            )

    def start_session(self, method):
        self.pass_key_check()
        self.dismiss_instructions(method)

    def render_windows(self, screen):
        """Yield the expected image of the masks, and then of each window."""
        windows = list(get_window_boxes(self.build, "bunsetsu")[screen.name].values())
        all_boxes = [box for boxes in windows for box in boxes]
        masks = MaskImage(screen, all_boxes, self.build.grid.cell_px).render_image()
        yield masks
        for boxes in windows:
            image = masks.copy()
            for box in boxes:
                image.paste(screen.load_image().crop(box), box)
            yield image

    def read_windows(self, screen):
        for image in self.render_windows(screen):
            self.dismiss_image(image)

    def answer_question(self):
        [question] = self.item_screen.document.questions
        self.dismiss_text(yes_no.format_prompt(question, self.messages), "j")

    def get_target_position(self):
        grid = self.build.grid
        return grid.get_cell_left(2), grid.get_line_top(1) + grid.line_px // 2

    def is_target_at(self, x, y):
        left, top, right, bottom = self.screen.find_ink_box() or (-9, -9, 0, 0)
        return abs(left + right - 2 * x) <= 2 and abs(top + bottom - 2 * y) <= 2

    def wait_for_target(self, x, y):
        self.screen.wait_until(lambda: self.is_target_at(x, y))

    def dismiss_target(self, key="space", position=None):
        x, y = position or self.get_target_position()
        self.wait_for_target(x, y)
        self.press_until(key, lambda: not self.is_target_at(x, y))

    def finish_calibration(self):
        self.dismiss_target("escape", position=(100, 100))
