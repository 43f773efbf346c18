"""The interface between the trial loop and a paradigm."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from yomiato.core.errors import Problem
from yomiato.core.messages import MessageCatalog
from yomiato.experiments.session.context import RunContext
from yomiato.experiments.session.images import TextImage, build_centred_sprite, build_cross, get_bounding_box
from yomiato.experiments.session.messages import SESSION_MESSAGES
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.hardware.steps import Frame, Sprite, Steps
from yomiato.stimuli.build import Build, Screen
from yomiato.study.paradigms import ParadigmSpec
from yomiato.study.study import Study

if TYPE_CHECKING:
    from PIL.Image import Image


class Paradigm(ABC):
    """Builds the steps with which screens are read during one run. Its module exports it as `PARADIGM_CLASS`."""

    spec: ClassVar[ParadigmSpec]
    """Its registry entry, which names its settings section."""
    catalog: ClassVar[MessageCatalog]
    """Its messages, which include "instructions"."""

    def __init__(self, context: RunContext) -> None:
        self.context = context

    @classmethod
    def format_instructions(cls, study: Study, messages: MessageRenderer, **fields: object) -> str:
        """Return the `instructions` setting of the paradigm's section, or else the message with `fields`."""
        section = cls.spec.settings_section
        name = f"{section}_instructions"
        return getattr(study.settings, section).instructions or messages.format_message(
            name if name in messages.overrides else cls.get_instructions_name(study), cls.catalog, **fields
        )

    @classmethod
    def get_instructions_name(cls, study: Study) -> str:
        """Return the name of the built-in instructions in `catalog`."""
        return "instructions"

    @classmethod
    def is_requested(cls, build: Build) -> bool:
        """Return whether the item sheet has columns that only this paradigm uses."""
        return False

    @classmethod
    def check_build(cls, build: Build, messages: MessageRenderer) -> Iterable[Problem]:
        """Return the reasons why the paradigm cannot present `build`."""
        return ()

    @contextmanager
    def open_run(self) -> Iterator[None]:
        """Acquire resources before the run's first trial, and release them however the run ends."""
        yield

    def prepare_block(self) -> Steps[None]:
        """Yield the steps that precede the run's first trial and follow each break."""
        yield from ()

    @abstractmethod
    def present_screen(self, screen: Screen) -> Steps[NamedTuple]:
        """Present `screen` through `context.present_stimulus`, and return the fields of `screen_finished`."""

    def build_fixation_frames(self, x: int, y: int, *, is_required: bool = False) -> list[Frame]:
        """Return the frame of a cross that lasts `session.fixation_ms`.

        If that is 0, there is no frame or, if `is_required`, a cross that waits for the advance key.
        """
        context, messages = self.context, self.context.messages
        cross = build_cross(x, y, max(context.build.grid.cell_px * 3 // 4, 2), messages.text_renderer.color)
        if fixation_ms := context.study.settings.session.fixation_ms:
            return [Frame(cross, [], fixation_ms)]
        return [Frame([*cross, self.build_caption("ready")], [messages.keys.advance])] if is_required else []

    def build_caption(self, name: str, catalog: MessageCatalog = SESSION_MESSAGES) -> Sprite:
        """Return the sprite of a message that is centred below the screen's middle line."""
        messages = self.context.messages
        text = messages.format_message(name, catalog)
        renderer, characters = messages.compute_message_layout(text)
        grid = renderer.grid
        _, top, _, bottom = box = get_bounding_box(characters, grid)
        y = (grid.height_px + self.context.build.grid.line_px + bottom - top) // 2
        return build_centred_sprite(TextImage(text, characters, renderer), box, grid.width_px // 2, y)


@dataclass(frozen=True, eq=False)
class ScreenImage:
    """The `ImageSource` of a build's stored image."""

    screen: Screen

    def render_image(self) -> "Image":
        """Read the image from the build."""
        return self.screen.load_image()


def load_paradigm_class(spec: ParadigmSpec) -> type[Paradigm]:
    """Import the module that `spec` names, and return its paradigm."""
    return import_module(f"{__package__}.{spec.module_name}").PARADIGM_CLASS
