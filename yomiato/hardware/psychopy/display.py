"""The real display: a PsychoPy window that draws images pixel for pixel."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import Any

from PIL import Image, ImageChops
from psychopy import __version__ as psychopy_version
from psychopy import logging, visual
from psychtoolbox import GetSecs
from pyglet import gl

from yomiato.core.errors import Location, YomiatoError
from yomiato.hardware.steps import Box, Step
from yomiato.hardware.windows import disable_input_method, enable_physical_pixels, get_physical_size
from yomiato.study.study import Study


def get_time_ms() -> float:
    """Return the time on the clock that timestamps key presses."""
    return round(GetSecs() * 1000, 3)


class PsychoPyDisplay:
    """A `Display` that uploads a step's sprites in advance, and draws each frame while the previous is read."""

    def __init__(self, window: Any, background: str) -> None:
        self.window, self._background = window, background
        self.size = width, height = tuple(map(int, window.clientSize))
        self._centre = width / 2, height / 2
        # Reused for every step: PsychoPy does not free all of a stimulus's graphics memory.
        self._stimulus_pool: list[Any] = []
        self._frame_stimuli: list[list[Any]] = []
        self._back_buffer_stimuli: Sequence[Any] | None = None
        self._flip_ms = 0.0

    def describe_device(self) -> dict[str, object]:
        """Return the window's geometry, measured refresh rate and renderer."""
        return {
            "psychopy": psychopy_version,
            "window_px": list(self.size),
            "origin_px": list(map(int, self.window.winHandle.get_location())),
            "framebuffer_px": list(map(int, self.window.frameBufferSize)),
            "refresh_hz": round(1000 / sorted(self.measure_frame_intervals_ms(21))[10], 1),
            "renderer": gl.gl_info.get_renderer(),
            "platform": sys.platform,
        }

    def measure_frame_intervals_ms(self, count: int) -> list[float]:
        """Flip to the background repeatedly, and return `count` intervals between flips."""
        flip_times_ms = [self._flip_to([]) for _ in range(count + 1)]
        return [end - start for start, end in pairwise(flip_times_ms)]

    def load_step(self, step: Step) -> None:
        """Render each image of `step` once, and upload each distinct sprite once."""
        sprites = dict.fromkeys(sprite for frame in step.frames for sprite in frame.sprites)
        images = {source: source.render_image() for source in {sprite.source for sprite in sprites}}
        stimuli = {
            sprite: self._upload_image(pool_index, images[sprite.source], sprite.box, sprite.position)
            for pool_index, sprite in enumerate(sprites)
        }
        self._frame_stimuli = [[stimuli[sprite] for sprite in frame.sprites] for frame in step.frames]
        # A driver may defer an upload until the first draw.
        self._draw_back_buffer(list(stimuli.values()))
        self._draw_back_buffer([])

    def capture_image(self, image: Image.Image) -> Image.Image:
        """Return `image` as the graphics card draws it. This unloads the loaded step."""
        self._frame_stimuli = []
        self._draw_back_buffer([self._upload_image(0, image, None)])
        self.window.getMovieFrame(buffer="back")
        self._draw_back_buffer([])
        return self.window.movieFrames.pop().convert("RGB").resize(self.size, Image.Resampling.NEAREST)

    def show_frame(self, frame_index: int) -> float:
        """Flip to a frame of the loaded step, draw the next frame, and return the time of the flip."""
        flip_ms = self._flip_to(self._frame_stimuli[frame_index])
        if frame_index + 1 < len(self._frame_stimuli):
            self._draw_back_buffer(self._frame_stimuli[frame_index + 1])
            gl.glFlush()
        return flip_ms

    def clear(self) -> None:
        """Flip to the background."""
        self._flip_to([])

    def _draw_back_buffer(self, stimuli: Sequence[Any]) -> None:
        """Draw `stimuli`, unless the back buffer already holds them."""
        if stimuli is not self._back_buffer_stimuli:
            self.window.clearBuffer()
            for stimulus in stimuli:
                stimulus.draw()
            self._back_buffer_stimuli = stimuli

    def _flip_to(self, stimuli: Sequence[Any]) -> float:
        self._draw_back_buffer(stimuli)
        self.window.callOnFlip(self._record_flip_time)
        self.window.flip()
        self._back_buffer_stimuli = None
        return self._flip_ms

    def _record_flip_time(self) -> None:
        self._flip_ms = get_time_ms()

    def _upload_image(
        self, pool_index: int, image: Image.Image, box: Box | None, position: tuple[int, int] | None = None
    ) -> Any:
        """Set the pool's stimulus at `pool_index` to the part of `image` inside `box`, and return it."""
        if pool_index == len(self._stimulus_pool):
            self._stimulus_pool.append(
                visual.ImageStim(self.window, units="pix", interpolate=False, autoLog=False)
            )
        if box is None:
            image = image.convert("RGB")
            box = self._find_ink_box(image)
        left, top, right, bottom = box
        stimulus = self._stimulus_pool[pool_index]
        stimulus.image = image.crop(box)
        stimulus.size = width, height = right - left, bottom - top
        x, y = position or (left, top)
        stimulus.pos = x + width / 2 - self._centre[0], self._centre[1] - y - height / 2
        return stimulus

    def _find_ink_box(self, image: Image.Image) -> Box:
        difference = ImageChops.difference(image, Image.new("RGB", image.size, self._background))
        left, top, right, bottom = difference.getbbox() or (0, 0, 0, 0)
        # PsychoPy rejects an image that is less than two pixels wide or high.
        return left, top, max(right, left + 2), max(bottom, top + 2)


@contextmanager
def open_display(study: Study, window: Any = None) -> Iterator[PsychoPyDisplay]:
    """Open a full-screen window, or use the caller's `window` and restore its attributes afterwards."""
    with ExitStack() as stack:
        if window is None:
            stack.enter_context(enable_physical_pixels())
            window = _open_full_screen_window(study)
            stack.callback(window.close)
        _validate_window(study, window)
        stack.enter_context(disable_input_method(window))
        background = study.lab.font.background
        # colorSpace must be assigned before color, both when setting and when restoring.
        attributes = {
            "colorSpace": "hex",
            "color": background,
            "units": "pix",
            "waitBlanking": True,
            "mouseVisible": False,
        }
        stack.callback(_set_attributes, window, {name: getattr(window, name) for name in attributes})
        _set_attributes(window, attributes)
        yield PsychoPyDisplay(window, background)


def _set_attributes(window: Any, attributes: dict[str, object]) -> None:
    for name, value in attributes.items():
        setattr(window, name, value)
    window.clearBuffer()


def _open_full_screen_window(study: Study) -> Any:
    # Suppress the warning about a missing monitor profile, which pixel units do not need.
    logging.console.setLevel(logging.ERROR)
    screen = study.lab.screen
    return visual.Window(
        (screen.width_px, screen.height_px),
        screen=screen.number,
        fullscr=True,
        allowGUI=False,
        color=study.lab.font.background,
        colorSpace="hex",
        units="pix",
        checkTiming=False,
        autoLog=False,
    )


def _validate_window(study: Study, window: Any) -> None:
    screen = study.lab.screen
    (width, height), (buffer_width, buffer_height) = window.clientSize, window.frameBufferSize
    if (physical_size := get_physical_size(window)) != (width, height):
        raise YomiatoError(
            "Windows stretches this window of {} x {} pixels to {} x {}, which would blur the text. Omit `window`, "
            "or set every monitor's scaling to 100% and sign in again.".format(width, height, *physical_size),
            "window-rescaled",
            Location(name="window"),
        )
    # A framebuffer that is an integer multiple of the window, as on a Retina display, needs no interpolation.
    scale = buffer_width // width
    has_integer_scale = (buffer_width, buffer_height) == (scale * width, scale * height)
    if (width, height) != (screen.width_px, screen.height_px) or not has_integer_scale:
        raise YomiatoError(
            f"the screen should have {screen.width_px} x {screen.height_px} pixels, "
            f"but the window has {width} x {height} and its framebuffer {buffer_width} x {buffer_height}. "
            "Check screen.number, and set screen.width_px and screen.height_px to the monitor's native "
            "resolution. Set the display to that resolution too.",
            "window-size",
            Location(study.directory / "lab.toml"),
        )
    if window.viewScale is not None or window.viewPos is not None or window.viewOri:
        raise YomiatoError(
            f"viewScale={window.viewScale}, viewPos={window.viewPos} and viewOri={window.viewOri} would "
            "transform the text. Create the window without them.",
            "window-transform",
            Location(name="window"),
        )
