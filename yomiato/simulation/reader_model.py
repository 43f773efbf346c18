"""A seeded model of an adult reader.

Self-paced times are fitted to BCCWJ-SPR2, and scanpaths to the Oz corpus and to the adults of Carr et al. (2022).
`python -m benchmarks simulator` compares them.
"""

import math
import random
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from yomiato.simulation.artefacts import ArtefactSampler
from yomiato.simulation.population import FITTED_POPULATION, Population

LOG_DURATION_SCALE_SD = 0.064
"""The standard deviation of log fixation durations over readers."""
INATTENTIVE_EFFORT = 0.4
"""The share of the usual processing time, and of each effect, that an inattentive reader has."""
MAX_REGRESSION_FIXATIONS = 40
MAX_WINDOW_SLOWNESS = 2
"""The z score of the slowest self-paced reader."""


class SimulatedWord(NamedTuple):
    """The part of a unit (a bunsetsu or a word) that lies on one line."""

    unit: int
    line: int
    left: float
    right: float
    y: float
    line_px: float
    length: float
    """In full-width characters. A Latin letter is 0.5, so that one model serves both scripts."""
    rarity: float
    """0 for a word of average log frequency, and 1 for a word ten times rarer."""
    difficulty: float
    """The word's random intercept as a z score: what it costs every reader, beyond its length and rarity."""


class SimulatedFixation(NamedTuple):
    """A fixation with its true line and unit, which are None outside the text."""

    duration_ms: int
    x: float
    y: float
    line: int | None
    unit: int | None
    blink_before: bool = False


@dataclass(frozen=True)
class DriftModel:
    """A tracker's vertical error, in line heights."""

    offset: float = 0
    slope: float = 0
    """The error added between the left and right edges of the text."""
    shift: float = 0
    """The error added with each line down."""
    noise: float = 0
    """The standard deviation of each fixation's independent error."""

    def apply_drift(
        self, scanpath: Sequence[SimulatedFixation], words: Sequence[SimulatedWord], rng: random.Random
    ) -> list[SimulatedFixation]:
        """Return `scanpath` with the error added to each `y`. `words` are the screen's words."""
        origin, text_width = words[0], max(word.right for word in words) - words[0].left

        def sample_error(fixation: SimulatedFixation) -> float:
            relative_x = (fixation.x - origin.left) / text_width
            line_offset = (fixation.y - origin.y) / origin.line_px
            return self.offset + self.slope * relative_x + self.shift * line_offset + rng.gauss(0, self.noise)

        return [
            fixation._replace(y=round(fixation.y + sample_error(fixation) * origin.line_px, 1))
            for fixation in scanpath
        ]


def group_words_by_screen(areas: pd.DataFrame) -> dict[str, list[SimulatedWord]]:
    """Convert an area table. The columns `rarity`, `text_left` and `text_right` are optional."""
    words: dict[str, list[SimulatedWord]] = {}
    for area in areas.to_dict("records"):
        words.setdefault(area["screen"], []).append(
            SimulatedWord(
                area["unit"],
                area["line"],
                area.get("text_left", area["left"]),
                area.get("text_right", area["right"]),
                (area["top"] + area["bottom"]) / 2,
                area["bottom"] - area["top"],
                _measure_length(area["text"]),
                area.get("rarity", 0),
                # The first characters stand for the stem, so that conditions that differ in a suffix share it.
                random.Random(area["text"][:2]).gauss(),
            )
        )
    return words


def _measure_length(text: str) -> float:
    return sum(1 if unicodedata.east_asian_width(character) in "WFA" else 0.5 for character in text) or 1


def merge_unit_parts(words: Sequence[SimulatedWord]) -> dict[int, SimulatedWord]:
    """Return one screen's `words` by unit. A unit that spans lines becomes its first part with the total length."""
    merged_words: dict[int, SimulatedWord] = {}
    for part in words:
        word = merged_words.get(part.unit)
        merged_words[part.unit] = part if word is None else word._replace(length=word.length + part.length)
    return merged_words


def _compute_probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


class SimulatedReader:
    """A reader from `population`, whose traits and behaviour are determined by `seed`."""

    def __init__(self, seed: int | str, population: Population = FITTED_POPULATION) -> None:
        self.seed, self.population = seed, population
        self.rng = rng = random.Random(f"reader {seed}")
        self._artefacts = ArtefactSampler(f"reader {seed}", population.artefacts)
        self.is_inattentive = self._artefacts.sample_inattention()
        self._effort = INATTENTIVE_EFFORT if self.is_inattentive else 1
        self._slowness = rng.gauss(0, population.participant_scale)
        self.duration_scale = math.exp(LOG_DURATION_SCALE_SD * self._slowness)
        self.skip_bias = rng.gauss(0, 0.4) + self.is_inattentive
        self.refixation_bias = rng.gauss(0.35 * self._slowness, 0.25)
        self.regression_bias = rng.gauss(0.15 * self._slowness, 0.45)
        self.blink_probability = rng.uniform(0.005, 0.04)
        attentive_accuracy = rng.uniform(0.85, 0.98)
        self.accuracy = 0.5 if self.is_inattentive else attentive_accuracy
        self._window_noise_scale = population.residual_scale * rng.lognormvariate(0, 0.25)
        self._pace = rng.gauss()

    def generate_scanpath(
        self, words: Sequence[SimulatedWord], extra_ms: Mapping[int, float] | None = None
    ) -> list[SimulatedFixation]:
        """Return the fixations on one screen, without tracker error, starting on the first character.

        `extra_ms` is added, by unit, to the first fixation of the first pass.
        """
        rng, extra_ms = self.rng, extra_ms or {}
        first_word = words[0]
        scanpath = self._sample_first_pass(first_word, 0.25, extra_ms.get(first_word.unit, 0))
        for index, word in enumerate(words[1:], 1):
            previous_word = words[index - 1]
            is_line_initial = word.line != previous_word.line
            if is_line_initial and rng.random() < 0.45:
                scanpath.append(self._sample_undersweep(words[index:]))
            skip_log_odds = 1.8 + self.skip_bias - word.length - 0.3 * word.rarity - 3 * is_line_initial
            if rng.random() < _compute_probability(skip_log_odds):
                continue
            position = min(word.length * min(max(rng.gauss(0.4, 0.2), 0.02), 0.98), rng.uniform(2, 4))
            effect_ms = extra_ms.get(word.unit, 0) if word.unit != previous_word.unit else 0
            scanpath += self._sample_first_pass(word, position, effect_ms)
            regression_log_odds = self.regression_bias + 0.75 * self._get_difficulty(word) - 2.1
            if rng.random() < _compute_probability(regression_log_odds + 1.5 * (word is words[-1])):
                scanpath += self._sample_regression(words[: index + 1])
        if rng.random() < 0.25:
            x, y = words[-1].right, words[-1].y + first_word.line_px * rng.uniform(1.8, 2.5)
            duration_ms = self._sample_duration_ms(150)
            scanpath.append(SimulatedFixation(round(duration_ms), round(x, 1), round(y, 1), None, None))
        return scanpath

    def sample_reading_time(self, word: SimulatedWord, extra_ms: float = 0) -> float:
        """Return the self-paced reading time of `word` in ms, including `extra_ms`, with no pause or key run.

        It is a motor time plus a skewed processing time that is linear in length. Successive times are
        correlated through the reader's pace, a first-order autoregressive process.
        """
        rng, noise_scale = self.rng, self._window_noise_scale
        difficulty = self._get_difficulty(word)
        self._pace = 0.7 * self._pace + rng.gauss(0, math.sqrt(1 - 0.7**2))
        slowness = min(self._slowness, MAX_WINDOW_SLOWNESS * self.population.participant_scale)
        motor_ms = 298 * math.exp(0.29 * slowness)
        log_load = 0.62 * slowness + 0.48 * difficulty + 0.12 * word.rarity
        processing_ms = 28 * (0.3 + word.length) * rng.lognormvariate(log_load, 0.67 * noise_scale)
        # A log-normal tail would give short words more very long times than real ones have.
        if processing_ms > (knee_ms := 200 * max(word.length, 2)):
            processing_ms = knee_ms * (1 + math.log(processing_ms / knee_ms))
        scale = self.population.time_scale * math.exp(0.185 * noise_scale * self._pace + 0.04 * difficulty)
        return max(scale * motor_ms + self._effort * (scale * processing_ms + extra_ms), 100)

    def sample_window_time(self, word: SimulatedWord, extra_ms: float = 0) -> float:
        """Return the time in ms for which a self-paced window stays: `sample_reading_time`, with artefacts."""
        return self._artefacts.add_window_artefacts(self.sample_reading_time(word, extra_ms))

    def sample_response_time(self) -> int:
        """Return the time in ms that the reader takes over a message or a question."""
        return round(1500 * self.rng.lognormvariate(0, 0.3))

    def sample_answer(self, correct_answer: bool) -> bool:
        """Return `correct_answer` with probability `accuracy`, and otherwise its negation."""
        return correct_answer == (self.rng.random() < self.accuracy)

    def _get_difficulty(self, word: SimulatedWord) -> float:
        return self.population.word_scale * word.difficulty

    def _sample_duration_ms(self, median_ms: float) -> float:
        noise = math.exp(self.rng.gauss(0, 0.365 * self.population.residual_scale))
        return median_ms * self.population.time_scale * self.duration_scale * noise

    def _sample_first_pass(
        self, word: SimulatedWord, position: float, effect_ms: float
    ) -> list[SimulatedFixation]:
        """Return the first fixation, at `position`, and the refixations, which the unread length makes likely."""
        rng, difficulty = self.rng, self._get_difficulty(word)
        median_ms = (202 + 2 * min(word.length, 10)) * math.exp(0.05 * word.rarity + 0.06 * difficulty)
        duration_ms = self._sample_duration_ms(median_ms) + self._effort * effect_ms
        fixations = [self._sample_fixation(word, position, duration_ms)]
        log_odds = self.refixation_bias + 0.6 * difficulty - 3.05
        while rng.random() < _compute_probability(log_odds + 0.7 * (word.length - position)):
            position += min(rng.uniform(2, 4.5), 0.7 * (word.length - position))
            fixations.append(self._sample_fixation(word, position, self._sample_duration_ms(180)))
        return fixations

    def _sample_fixation(self, word: SimulatedWord, position: float, duration_ms: float) -> SimulatedFixation:
        """Return a fixation `position` characters from the left edge of `word`."""
        x = min(word.left + (word.right - word.left) * position / word.length, word.right - 0.5)
        y = word.y + word.line_px * min(max(self.rng.gauss(0, 0.08), -0.4), 0.4)
        has_blink = self.rng.random() < self.blink_probability
        duration_ms = self._artefacts.add_fixation_artefacts(max(duration_ms, 40))
        return SimulatedFixation(
            round(duration_ms), round(x, 1), round(y, 1), word.line, word.unit, has_blink
        )

    def _sample_uniform_fixation(self, word: SimulatedWord, median_ms: float) -> SimulatedFixation:
        return self._sample_fixation(
            word, self.rng.uniform(0, word.length), self._sample_duration_ms(median_ms)
        )

    def _sample_undersweep(self, unread_words: Sequence[SimulatedWord]) -> SimulatedFixation:
        """Return the fixation after a return sweep that falls short, before the corrective saccade."""
        candidates = [word for word in unread_words[:2] if word.line == unread_words[0].line]
        return self._sample_uniform_fixation(candidates[-1], 130)

    def _sample_regression(self, read_words: Sequence[SimulatedWord]) -> list[SimulatedFixation]:
        """Return a look back and the rereading after it. Its length has the long tail of real go-past times."""
        rng = self.rng
        fixation_count = min(math.ceil(rng.lognormvariate(0.25, 1.1)), MAX_REGRESSION_FIXATIONS)
        distance = min(fixation_count + int(rng.expovariate(1.2)), len(read_words) - 1)
        weights = [math.exp(self._get_difficulty(word)) for word in read_words[-distance:]]
        indices = sorted(rng.choices(range(-distance, 0), weights, k=fixation_count - 1))
        return [self._sample_uniform_fixation(read_words[index], 190) for index in [-distance - 1, *indices]]
