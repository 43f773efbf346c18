"""Format, lay out and present messages: the screens of plain text between a session's stimuli."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from yomiato.core.errors import YomiatoError
from yomiato.core.messages import MessageCatalog
from yomiato.core.normalization import normalize_keyword
from yomiato.experiments.session.images import count_lines
from yomiato.experiments.session.key_layout import get_side_keys
from yomiato.experiments.session.message_file import read_message_file
from yomiato.experiments.session.messages import KEY_LABELS, SESSION_MESSAGES
from yomiato.hardware.player import DevicePlayer
from yomiato.hardware.protocols import Devices
from yomiato.hardware.steps import Frame, Sprite, Step
from yomiato.stimuli.layout.grid import FIRST_CELL, Grid, GridCharacter, compute_layout
from yomiato.stimuli.layout.renderer import TextRenderer
from yomiato.stimuli.segmentation import segment
from yomiato.study.study import Study

if TYPE_CHECKING:
    from PIL.Image import Image

TIMED_MESSAGE_MS = 1000
MIN_LINE_PITCH_CELLS = 2.5
_PAGE_BREAK = re.compile(r"^[ 　]*[-－ー]{3}[ 　]*$", re.MULTILINE)


class MessageRenderer:
    """Builds the text, image and step of a message, in the study's language. It needs no devices."""

    def __init__(self, study: Study) -> None:
        self.keys = study.lab.keys
        self.left_key, self.right_key = get_side_keys(self.keys)
        self.text_renderer = TextRenderer(study)
        self.overrides = read_message_file(study)
        """The templates of the study's messages.toml, by name."""
        self._language = study.settings.language
        roles = dict(self.keys) | {"left": self.left_key, "right": self.right_key}
        self.key_labels = {role: self.get_key_label(key) for role, key in roles.items()}

    def get_key_label(self, key: str) -> str:
        """Return the name of `key` as participants read it."""
        name = f"{key}_key"
        return self.overrides.get(name) or KEY_LABELS.get_templates(self._language).get(name, key.upper())

    def format_message(
        self, name: str, catalog: MessageCatalog = SESSION_MESSAGES, /, **fields: object
    ) -> str:
        """Return the message `name` of messages.toml or else of `catalog`, with key labels and `fields` filled in."""
        template = self.overrides.get(normalize_keyword(name)) or catalog.get_templates(self._language)[name]
        return template.format(**self.key_labels, **fields)

    def split_pages(self, text: str) -> list[str]:
        """Split `text` at each line `---`. If there are several pages, each ends with its number."""
        pages = [page.strip("\r\n") for page in _PAGE_BREAK.split(text) if page.strip()]
        if len(pages) < 2:
            return pages or [text]
        return [
            f"{page}\n{self.format_message('page', number=number, count=len(pages))}"
            for number, page in enumerate(pages, 1)
        ]

    def render_message(self, text: str) -> "Image":
        """Return a full-screen image of `text`."""
        renderer, characters = self.compute_message_layout(text)
        return renderer.render_image(characters)

    def compute_message_layout(self, text: str) -> tuple[TextRenderer, Sequence[GridCharacter]]:
        """Lay `text` out, and return the renderer to draw it with. Raise `YomiatoError` if it does not fit."""
        characters = self.compute_text_layout(text)
        return self.fit_renderer(text, count_lines(characters)), characters

    def compute_text_layout(self, text: str, cell_count: int | None = None) -> Sequence[GridCharacter]:
        """Lay `text` out on one page, in lines of at most `cell_count` cells, by default as many as the grid's."""
        return _compute_text_layout(text, cell_count or self.text_renderer.grid.text_cells)

    def fit_renderer(self, text: str, line_count: int, height_px: int | None = None) -> TextRenderer:
        """Return a renderer on which `text` fits with `line_count` lines, within `height_px` if it is given.

        If the grid has too few lines, the line pitch is reduced and the full screen height is used. Raise
        `YomiatoError` if that is not enough.
        """
        grid = self.text_renderer.grid
        if height_px is None and line_count <= grid.lines:
            return self.text_renderer
        line_px = min(grid.line_px, (grid.height_px if height_px is None else height_px) // (line_count + 1))
        if line_px < MIN_LINE_PITCH_CELLS * grid.cell_px:
            raise YomiatoError(
                f'"{text[:20]}..." has {line_count} lines, which is too long for one screen. Shorten it.',
                "message-too-long",
            )
        return self.text_renderer.copy_with_grid(replace(grid, lines=line_count, line_px=line_px))

    def build_frame(self, text: str, keys: Sequence[str], timeout_ms: float | None = None) -> Frame:
        """Return a frame that shows `text`."""
        return Frame([Sprite(MessageImage(text, self))], keys, timeout_ms)

    def build_step(self, text: str, keys: Sequence[str] = ()) -> Step:
        """Return a step that shows `text` until one of `keys` is pressed, by default the advance key."""
        return Step([self.build_frame(text, keys or [self.keys.advance])])

    def build_timed_step(
        self, text: str, keys: Sequence[str] = (), timeout_ms: float = TIMED_MESSAGE_MS
    ) -> Step:
        """Return a step that shows `text` for `timeout_ms`, or until one of `keys` is pressed."""
        return Step([self.build_frame(text, keys, timeout_ms)])


@lru_cache(maxsize=4096)
def _compute_text_layout(text: str, cell_count: int) -> Sequence[GridCharacter]:
    return tuple(compute_layout(segment(text), Grid(lines=len(text), cells=cell_count + 2 * FIRST_CELL)))


@dataclass(frozen=True)
class MessageImage:
    """The `ImageSource` of a message."""

    text: str
    renderer: MessageRenderer

    def render_image(self) -> "Image":
        """Return a full-screen image of `text`."""
        return self.renderer.render_message(self.text)


class MessagePresenter(MessageRenderer):
    """Presents messages outside a session, for a rehearsal or a diagnostic."""

    def __init__(self, study: Study, devices: Devices) -> None:
        super().__init__(study)
        self._player = DevicePlayer(devices)

    def show_message(self, text: str) -> None:
        """Show `text` until the advance key is pressed."""
        self._player.present_step(self.build_step(text))

    def show_timed_message(self, text: str, keys: Sequence[str], timeout_ms: float) -> str | None:
        """Show `text` until one of `keys` is pressed, and return that key, or None after `timeout_ms`."""
        return self._player.present_step(self.build_timed_step(text, keys, timeout_ms)).keys[0]
