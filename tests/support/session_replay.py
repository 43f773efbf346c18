"""Record a session on fake devices, and repeat its key presses in a real window while comparing every frame."""

import shutil
from typing import NamedTuple

from PIL import Image, ImageChops

from tests.support.paradigm_studies import ScriptedDisplay, run_method
from tests.support.window_participant import WindowParticipant


class RecordedFrame(NamedTuple):
    image: Image.Image
    key: str | None


def render_frame(frame, lab):
    """Draw a frame's sprites with Pillow alone."""
    background = Image.new("RGB", (lab.screen.width_px, lab.screen.height_px), lab.font.background)
    canvas = background.copy()
    for sprite in frame.sprites:
        image = sprite.source.render_image().convert("RGB")
        box = sprite.box or ImageChops.difference(image, background).getbbox()
        canvas.paste(image.crop(box), sprite.position or box[:2])
    return canvas


def record_session(study, method, scripts):
    """Return the record and the frames of a scripted session, and delete its data."""
    display, keys = ScriptedDisplay(scripts), []
    wait_for_key = display.wait_for_key

    def record_key(*arguments):
        press = wait_for_key(*arguments)
        keys.append(press and press.key)
        return press

    display.wait_for_key = record_key
    record = run_method(study, method, display)
    shutil.rmtree(study.data_directory)
    frames = zip(display.frames, keys, strict=True)
    return record, [RecordedFrame(render_frame(frame, study.lab), key) for (_, frame), key in frames]


class ReplayParticipant(WindowParticipant):
    """Presses each recorded key once its frame is on the screen. A frame that times out may be missed."""

    def __init__(self, screen):
        self.screen = screen

    def replay_frames(self, frames):
        for image, key in frames:
            if key:
                self.dismiss_image(image, key)
