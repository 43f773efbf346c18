"""Self-paced reading. A screen is one step: any fixation cross and masks, then one frame for each window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, override

from PIL import Image, ImageDraw

from yomiato.core.messages import MessageCatalog
from yomiato.experiments.paradigms.base import Paradigm, ScreenImage
from yomiato.experiments.session.context import RunContext
from yomiato.experiments.session.images import build_centred_sprite
from yomiato.hardware.steps import Box, Frame, Sprite, Step, Steps
from yomiato.stimuli.build import Build, Screen
from yomiato.stimuli.units import get_area_table
from yomiato.study.paradigms import SELF_PACED
from yomiato.study.study import Study

_CLOSING_JA = (
    "ふだんの速さで、声に出さずに読んでください。\n"
    "質問が出たら、画面に示されたキーで答えてください。\n"
    "{advance}キーを押すと始まります。"
)
_CLOSING_EN = (
    "Read silently, at your usual pace.\n"
    "Answer each question with the keys that it names.\n"
    "Press {advance} to begin."
)
MESSAGES = MessageCatalog(
    {
        "ja": {
            "instructions": "文章が線で隠されて出ます。{advance}キーを押すたびに、次の部分が読めます。\n"
            "前には戻れません。" + _CLOSING_JA,
            "instructions_cumulative": "文章が線で隠されて出ます。{advance}キーを押すたびに、次の部分が読めます。\n"
            + _CLOSING_JA,
            "instructions_centred": "文章が画面の中央に出ます。{advance}キーを押すたびに、次の部分が読めます。\n"
            "前には戻れません。" + _CLOSING_JA,
            "instructions_whole": "文章が画面に出ます。読み終えたら{advance}キーを押してください。\n"
            + _CLOSING_JA,
        },
        "en": {
            "instructions": "The text is hidden by lines. Each press of {advance} shows the next part.\n"
            "You cannot go back. " + _CLOSING_EN,
            "instructions_cumulative": "The text is hidden by lines. Each press of {advance} shows the next part.\n"
            + _CLOSING_EN,
            "instructions_centred": "The text appears in the centre. Each press of {advance} shows the next part.\n"
            "You cannot go back. " + _CLOSING_EN,
            "instructions_whole": "Press {advance} when you have read each text.\n" + _CLOSING_EN,
        },
    }
)

FULL_INK = 255
"""The palette index of the text colour."""

type WindowBoxes = dict[int, list[Box]]
"""The boxes around each unit's characters, by unit. A unit has one box for each line that it spans."""
type ScreenFrames = tuple[list[Frame], list[Frame]]
"""The frames before a screen's onset, and those of its windows."""


class SelfPacedScreenFields(NamedTuple):
    """The fields of a `screen_finished` entry. Each list has one value for each window."""

    layer: str
    units: list[int]
    flip_ms: list[float | None]
    key_ms: list[float | None]
    """In a screen that is shown whole, only the first unit has a flip, and only the last has a key press."""
    display: str


class SelfPacedParadigm(Paradigm):
    """Reveals one unit at each key press, in the style of `self_paced.display`."""

    spec = SELF_PACED
    catalog = MESSAGES

    def __init__(self, context: RunContext) -> None:
        """Restore the display of the session's first run. Like the plan's layer, it never changes."""
        settings, first_run = context.study.settings, context.record.get_entries("run")[0]
        display = first_run["settings"]["self_paced"].get("display", "moving-window")
        section = settings.self_paced.model_copy(update={"display": display})
        study = replace(context.study, settings=settings.model_copy(update={"self_paced": section}))
        super().__init__(replace(context, study=study))
        self._display = display

    @classmethod
    @override
    def get_instructions_name(cls, study: Study) -> str:
        display = study.settings.self_paced.display
        return "instructions" if display == "moving-window" else f"instructions_{display}"

    @override
    def present_screen(self, screen: Screen) -> Steps[SelfPacedScreenFields]:
        layer = get_window_layer(screen, self.context.record.plan.layer)
        windows = get_window_boxes(self.context.build, layer)[screen.name]
        build_frames = {"centred": self._build_centred_frames, "whole": self._build_whole_frames}.get(
            self._display, self._build_masked_frames
        )
        lead_frames, window_frames = build_frames(screen, list(windows.values()))
        onset = len(lead_frames)
        step = Step([*lead_frames, *window_frames], screen.name, onset, clears_display=True)
        result = yield from self.context.present_stimulus(step)
        untimed = [None] * (len(windows) - len(window_frames))
        flip_ms, key_ms = [*result.flip_ms[onset:], *untimed], [*untimed, *result.key_ms[onset:]]
        return SelfPacedScreenFields(layer, list(windows), flip_ms, key_ms, self._display)

    def _build_masked_frames(self, screen: Screen, windows: Sequence[list[Box]]) -> ScreenFrames:
        all_boxes = [box for boxes in windows for box in boxes]
        masks, text = (
            Sprite(MaskImage(screen, all_boxes, self.context.build.grid.cell_px)),
            ScreenImage(screen),
        )
        visible_boxes = accumulate(windows) if self._display == "cumulative" else windows
        return [*self._build_line_start_cross(windows), self._build_frame([masks])], [
            self._build_frame([masks, *(Sprite(text, box) for box in boxes)]) for boxes in visible_boxes
        ]

    def _build_centred_frames(self, screen: Screen, windows: Sequence[list[Box]]) -> ScreenFrames:
        grid, text = self.context.build.grid, ScreenImage(screen)
        x, y = grid.width_px // 2, grid.height_px // 2

        def build_line_sprites(boxes: list[Box]) -> list[Sprite]:
            first_y = y - (len(boxes) - 1) * grid.line_px // 2
            return [
                build_centred_sprite(text, box, x, first_y + index * grid.line_px)
                for index, box in enumerate(boxes)
            ]

        lead_frames = self.build_fixation_frames(x, y, is_required=True)
        return lead_frames, [self._build_frame(build_line_sprites(boxes)) for boxes in windows]

    def _build_whole_frames(self, screen: Screen, windows: Sequence[list[Box]]) -> ScreenFrames:
        return self._build_line_start_cross(windows), [self._build_frame([Sprite(ScreenImage(screen))])]

    def _build_line_start_cross(self, windows: Sequence[list[Box]]) -> list[Frame]:
        left, top, _, bottom = windows[0][0]
        return self.build_fixation_frames(left + self.context.build.grid.cell_px, (top + bottom) // 2)

    def _build_frame(self, sprites: Sequence[Sprite]) -> Frame:
        return Frame(sprites, [self.context.study.lab.keys.advance])


PARADIGM_CLASS = SelfPacedParadigm


@dataclass(frozen=True, eq=False)
class MaskImage:
    """The `ImageSource` of a screen with a horizontal line in place of each of `boxes`."""

    screen: Screen
    boxes: Sequence[Box]
    cell_px: int

    def render_image(self) -> Image.Image:
        """Draw the lines, with the size and palette of the screen's image."""
        image = self.screen.load_image()
        image.paste(0, (0, 0, *image.size))
        draw, inset_px = ImageDraw.Draw(image), max(self.cell_px // 5, 1)
        for left, top, right, bottom in self.boxes:
            y = (top + bottom) // 2 + self.cell_px
            draw.rectangle((left + inset_px, y - 1, right - 1 - inset_px, y), FULL_INK)
        return image


def get_window_layer(screen: Screen, layer: str) -> str:
    """Return `layer`, or "bunsetsu" if the screen's text lacks it, as a filler usually lacks regions."""
    return layer if layer in screen.document.text.layers else "bunsetsu"


@lru_cache(maxsize=4)
def get_window_boxes(build: Build, layer: str) -> dict[str, WindowBoxes]:
    """Return the windows of `layer`, by screen name."""
    windows: dict[str, WindowBoxes] = {}
    columns = ["screen", "unit", "text_left", "top", "text_right", "bottom"]
    for screen, unit, *box in get_area_table(build, layer)[columns].to_numpy().tolist():
        windows.setdefault(screen, {}).setdefault(unit, []).append(tuple(box))
    return windows
