"""The maze task: each bunsetsu is shown beside a distractor, and the participant chooses the continuation.

A screen is one step: a fixation cross, a frame for each pair, and then the frames that only an error leads to.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Literal, NamedTuple, override

from yomiato.core.errors import Location, Problem
from yomiato.core.messages import MessageCatalog
from yomiato.experiments.paradigms.base import Paradigm
from yomiato.experiments.paradigms.self_paced import get_window_boxes
from yomiato.experiments.session.images import TextImage, build_centred_sprite, count_lines, get_bounding_box
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.hardware.steps import END, Frame, Sprite, Step, StepResult, Steps
from yomiato.stimuli.build import Build, Screen
from yomiato.stimuli.documents import Document
from yomiato.stimuli.layout.grid import FIRST_CELL, Grid, GridCharacter, count_cells
from yomiato.stimuli.text import split_graphemes
from yomiato.study.paradigms import MAZE

MESSAGES = MessageCatalog(
    {
        "ja": {
            "instructions": "画面の左右に、ことばが一つずつ出ます。文の続きとして正しいほうを選んでください。\n"
            "左なら{left}キー、右なら{right}キーを押します。×××は選びません。\n"
            "できるだけ速く、正確に選んでください。\n"
            "質問が出たら、画面に示されたキーで答えてください。\n"
            "{advance}キーを押すと始まります。",
            "maze_error": "違います。",
            "maze_retry": "正しいほうを選んでください。",
            "maze_placeholder": "×××",
        },
        "en": {
            "instructions": "Two words appear side by side. Choose the one that continues the sentence.\n"
            "Press {left} for the left word and {right} for the right word. Never choose x-x-x.\n"
            "Be as fast and as accurate as you can.\n"
            "Answer each question with the keys that it names.\n"
            "Press {advance} to begin.",
            "maze_error": "That was not correct.",
            "maze_retry": "Choose the correct word.",
            "maze_placeholder": "x-x-x",
        },
    }
)

LAYER = "bunsetsu"
SIDE_BLOCK_LENGTH = 16
"""The number of consecutive pairs in which the correct word is on each side equally often."""
GAP_CELLS = 4
"""The minimum distance between the two words."""
MIN_COLUMN_CELLS = 16

type Side = Literal["left", "right"]


class MazeScreenFields(NamedTuple):
    """The fields of a `screen_finished` entry. Each list has one value for each pair that was shown."""

    layer: str
    units: list[int]
    sides: list[Side]
    """The side of the correct word."""
    correct: list[bool]
    flip_ms: list[float]
    key_ms: list[float | None]
    """The first key press."""
    corrected_ms: list[float | None]
    """The press of the correct key after an error."""
    on_error: str
    ends_trial: bool


class MazeParadigm(Paradigm):
    """Presents each word and its distractor on either side of the screen's centre."""

    spec = MAZE
    catalog = MESSAGES

    @classmethod
    @override
    def is_requested(cls, build: Build) -> bool:
        return any(document.distractors for document in build.documents)

    @classmethod
    @override
    def check_build(cls, build: Build, messages: MessageRenderer) -> Iterator[Problem]:
        if not cls.is_requested(build):
            message = "no text has distractors, which the maze needs. Add the column `distractors`."
            yield Problem("no-distractors", Location(name="the item sheet"), message)
            return
        max_cells = (build.grid.width_px // build.grid.cell_px - GAP_CELLS) // 2
        for document in build.documents:
            location = document.location.narrow(column="distractors")
            if not document.distractors:
                message = (
                    f"{document.name} has no distractors, which the maze needs. Give one for each bunsetsu."
                )
                yield Problem("no-distractors", location, message)
            elif document.text.layers.get("ruby"):
                message = (
                    f"{document.name} has ruby, which would mark the correct word in the maze. Remove it."
                )
                yield Problem("maze-ruby", location.narrow(column="text"), message)
            for word in [*_list_words(document), *document.distractors]:
                if _count_word_cells(word, document) > max_cells:
                    message = f'"{word}" is wider than half of the screen ({max_cells} cells). Divide it.'
                    yield Problem("maze-word-too-wide", location, message)

    @override
    def present_screen(self, screen: Screen) -> Steps[MazeScreenFields]:
        units, sides = self._get_units(screen), self._sides[screen.name]
        step = self._build_step(screen, self._build_pairs(screen.document, units, sides), sides)
        result = yield from self.context.present_stimulus(step)
        return self._read_fields(step, result, units, sides)

    def _get_units(self, screen: Screen) -> list[int]:
        return list(get_window_boxes(self.context.build, LAYER)[screen.name])

    @cached_property
    def _sides(self) -> dict[str, list[Side]]:
        """The side of each correct word, by screen name, for the whole session."""
        context = self.context
        counts = {
            screen.name: len(self._get_units(screen))
            for key in context.record.plan.trials
            for screen in context.build.screens_by_document[key]
        }
        sides = iter(sample_sides(sum(counts.values()), context.create_rng("sides")))
        return {name: list(islice(sides, count)) for name, count in counts.items()}

    @cached_property
    def _offset_px(self) -> int:
        """The distance of a word's centre from the screen's. It is constant, and leaves room for the widest word."""
        build = self.context.build
        widths = [
            _count_word_cells(word, document)
            for document in build.documents
            for word in [*_list_words(document), *document.distractors]
        ]
        column_px = (max(*widths, MIN_COLUMN_CELLS) + GAP_CELLS) * build.grid.cell_px
        return min(column_px // 2, build.grid.width_px // 4)

    def _build_pairs(
        self, document: Document, units: Sequence[int], sides: Sequence[Side]
    ) -> list[list[Sprite]]:
        """Return the left and right sprite of each unit. Both are drawn alike, so that only their text differs."""
        messages, grid = self.context.messages, self.context.build.grid
        words, placeholder = _list_words(document), messages.format_message("maze_placeholder", MESSAGES)
        texts = []
        for unit, side in zip(units, sides, strict=True):
            pair = [words[unit - 1], document.distractors[unit - 1] or placeholder]
            texts += pair if side == "left" else pair[::-1]
        lines = [_compute_word_layout(text, document, line) for line, text in enumerate(texts, 1)]
        characters = [character for line in lines for character in line]
        sheet_grid = _fit_grid(grid, characters)
        source = TextImage("\n".join(texts), characters, messages.text_renderer.copy_with_grid(sheet_grid))
        x, y = grid.width_px // 2, grid.height_px // 2
        return [
            [
                build_centred_sprite(source, get_bounding_box(line, sheet_grid), x + offset_px, y)
                for line, offset_px in zip(pair, (-self._offset_px, self._offset_px), strict=True)
            ]
            for pair in zip(lines[::2], lines[1::2], strict=True)
        ]

    def _build_step(self, screen: Screen, pairs: Sequence[list[Sprite]], sides: Sequence[Side]) -> Step:
        context, grid = self.context, self.context.build.grid
        settings, keys = context.study.settings.maze, [context.messages.left_key, context.messages.right_key]
        error, retry = (self.build_caption(name, MESSAGES) for name in ["maze_error", "maze_retry"])
        frames = self.build_fixation_frames(grid.width_px // 2, grid.height_px // 2, is_required=True)
        onset_index, first_error_index = len(frames), len(frames) + len(pairs)
        error_frames: list[Frame] = []
        for sprites, side in zip(pairs, sides, strict=True):
            correct_key, wrong_key = keys if side == "left" else keys[::-1]
            next_index = len(frames) + 1 if len(frames) + 1 < first_error_index else END
            error_index = first_error_index + len(error_frames)
            frames.append(Frame(sprites, keys, transitions={correct_key: next_index, wrong_key: error_index}))
            if settings.on_error == "stop":
                error_frames.append(Frame([*sprites, error], [], settings.error_ms, {None: END}))
            else:
                error_frames.append(Frame([*sprites, error], [], settings.error_ms))
                error_frames.append(Frame([*sprites, retry], [correct_key], None, {correct_key: next_index}))
        return Step([*frames, *error_frames], screen.name, onset_index, clears_display=True)

    def _read_fields(
        self, step: Step, result: StepResult, units: list[int], sides: list[Side]
    ) -> MazeScreenFields:
        correct, flip_ms, key_ms = [], [], []
        corrected_ms: list[float | None] = []
        for position, frame_index in enumerate(step.trace_frames(result.keys)):
            if frame_index >= step.onset_index + len(units):
                corrected_ms[-1] = result.key_ms[position]
            elif frame_index >= step.onset_index:
                correct.append(result.keys[position] == get_correct_key(step, frame_index))
                flip_ms.append(result.flip_ms[position])
                key_ms.append(result.key_ms[position])
                corrected_ms.append(None)
        on_error, count = self.context.study.settings.maze.on_error, len(correct)
        ends_trial = on_error == "stop" and not all(correct)
        return MazeScreenFields(
            LAYER, units[:count], sides[:count], correct, flip_ms, key_ms, corrected_ms, on_error, ends_trial
        )


PARADIGM_CLASS = MazeParadigm


def sample_sides(count: int, rng: random.Random) -> list[Side]:
    """Return `count` sides, balanced in blocks that ignore sentence boundaries, so that no side is predictable."""
    sides: list[Side] = []
    for start in range(0, count, SIDE_BLOCK_LENGTH):
        both_sides: list[Side] = rng.sample(["left", "right"], 2)
        block = (both_sides * SIDE_BLOCK_LENGTH)[: min(SIDE_BLOCK_LENGTH, count - start)]
        sides += rng.sample(block, len(block))
    return sides


def get_correct_key(step: Step, frame_index: int) -> str:
    """Return the key of a frame of a maze step that does not lead to an error frame, which accepts no key."""
    return next(
        key
        for key in step.frames[frame_index].keys
        if (next_index := step.get_next_index(frame_index, key)) == END or step.frames[next_index].keys
    )


def _list_words(document: Document) -> list[str]:
    return [document.text.string[span.start : span.end] for span in document.text.layer(LAYER)]


def _compute_word_layout(word: str, document: Document, line: int) -> list[GridCharacter]:
    """Lay `word` out on one `line`. Ambiguous characters are full-width if `document` has wide ones."""
    characters, cell, is_japanese = [], FIRST_CELL, _has_wide_characters(document.text.string)
    for grapheme in split_graphemes(" ".join(word.split())):
        characters.append(GridCharacter(1, line, cell, count_cells(grapheme, is_japanese), 0, grapheme))
        cell += characters[-1].width
    return characters


@lru_cache(maxsize=1)
def _has_wide_characters(string: str) -> bool:
    return any(count_cells(character, False) == 2 for character in string)


def _count_word_cells(word: str, document: Document) -> int:
    return sum(character.width for character in _compute_word_layout(word, document, 1))


def _fit_grid(grid: Grid, characters: Sequence[GridCharacter]) -> Grid:
    """Return a grid with the cell size of `grid`, whose image is just large enough for `characters`."""
    lines, cells = count_lines(characters), max(character.cell + character.width for character in characters)
    return replace(
        grid, lines=lines, cells=cells, width_px=cells * grid.cell_px, height_px=lines * grid.line_px
    )
