"""Place a question's prompt on the screen, and collect a key or the selection of one option."""

from collections.abc import Sequence
from typing import NamedTuple

from yomiato.experiments.paradigms.base import ScreenImage
from yomiato.experiments.session.context import RunContext
from yomiato.experiments.session.images import TextImage, build_rectangle, count_lines, get_bounding_box
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.hardware.steps import END, Frame, Sprite, Step, StepResult, Steps
from yomiato.stimuli.build import Build, Screen
from yomiato.stimuli.layout.grid import GridCharacter
from yomiato.study.study import Study

type CursorMoves = Sequence[tuple[int, int]]
"""The option that the left and the right key select: first with no selection, and then from each option."""


class Prompt(NamedTuple):
    """A question, laid out from line 1."""

    text: str
    characters: Sequence[GridCharacter]
    options: Sequence[Sequence[GridCharacter]] = ()
    """The characters that the cursor underlines, for each option."""


class PromptSprites(NamedTuple):
    """A prompt on the screen."""

    content: list[Sprite]
    cursors: list[Sprite]
    """The underline of each option."""


class Selection(NamedTuple):
    """The outcome of a question with options."""

    option_index: int | None
    """None after a timeout."""
    onset_ms: float
    key_ms: float | None


def shift_characters(
    characters: Sequence[GridCharacter], line_count: int, cell_count: int = 0
) -> list[GridCharacter]:
    """Return `characters` moved down by `line_count` and right by `cell_count`."""
    return [
        character._replace(line=character.line + line_count, cell=character.cell + cell_count)
        for character in characters
    ]


def build_prompt_sprites(
    prompt: Prompt, screen: Screen, study: Study, build: Build, messages: MessageRenderer
) -> PromptSprites:
    """Draw `prompt` alone or, with `questions.show_text`, below `screen`. Raise `YomiatoError` if it does not fit."""
    line_count = count_lines(prompt.characters)
    if study.settings.questions.show_text:
        text_box = get_bounding_box(screen.characters, build.grid)
        top_px = text_box[3] + build.grid.cell_px
        renderer = messages.fit_renderer(prompt.text, line_count, build.grid.height_px - top_px)
        background, shift_px = [Sprite(ScreenImage(screen), text_box)], top_px - renderer.grid.top
    else:
        renderer, background, shift_px = messages.fit_renderer(prompt.text, line_count), [], 0
    grid = renderer.grid
    box = get_bounding_box(prompt.characters, grid)
    text = Sprite(TextImage(prompt.text, prompt.characters, renderer), box, (box[0], box[1] + shift_px))
    cursors = []
    for option in prompt.options:
        left, _, right, bottom = get_bounding_box(option, grid)
        top = bottom + shift_px - grid.line_px // 2 + grid.cell_px * 9 // 8
        cursors.append(build_rectangle((left, top, right, top + max(grid.cell_px // 4, 2)), renderer.color))
    return PromptSprites([text, *background], cursors)


def present_frames(
    frames: Sequence[Frame], step_name: str, context: RunContext
) -> Steps[tuple[Step, StepResult]]:
    """Present a question's `frames` as one step, under `questions.timeout_ms`."""
    step = Step(
        frames, step_name, clears_display=True, timeout_ms=context.study.settings.questions.timeout_ms
    )
    return step, (yield from context.present_stimulus(step))


def present_options(
    prompt: Prompt, moves: CursorMoves, step_name: str, screen: Screen, context: RunContext
) -> Steps[Selection]:
    """Wait for an option's digit, or for the side keys to move the cursor and the advance key to confirm it.

    No option is selected at first, so that the cursor favours none and a stray advance key gives no answer.
    """
    messages = context.messages
    sprites = build_prompt_sprites(prompt, screen, context.study, context.build, messages)
    digit_keys = {
        f"{prefix}{index + 1}": index for prefix in ("", "num_") for index in range(len(prompt.options))
    }
    frames = []
    for cursor, (left_index, right_index) in zip([None, *sprites.cursors], moves, strict=True):
        moves_by_key = {messages.left_key: left_index + 1, messages.right_key: right_index + 1}
        confirmation = {messages.keys.advance: END} if cursor else {}
        # A response key that is itself a digit selects that digit's option.
        targets = moves_by_key | confirmation | dict.fromkeys(digit_keys, END)
        content = [*sprites.content, cursor] if cursor else sprites.content
        keys = list(dict.fromkeys([*digit_keys, *targets]))
        frames.append(Frame(content, keys, transitions=dict([*targets.items(), (None, END)])))
    step, result = yield from present_frames(frames, step_name, context)
    key = result.keys[-1]
    option_index = None if key is None else digit_keys.get(key, step.trace_frames(result.keys)[-1] - 1)
    return Selection(option_index, result.flip_ms[0], result.key_ms[-1])
