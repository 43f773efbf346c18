"""Simulate one model's table with planted effects, and fit the model to samples of several sizes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from yomiato.analysis.models import MixedModel, parse_formula
from yomiato.analysis.models.study_models import (
    fit_model,
    get_model_location,
    get_required_columns,
    select_model_rows,
)
from yomiato.core.errors import YomiatoError
from yomiato.experiments.design.counterbalancing import count_lists
from yomiato.experiments.design.validation import prepare_build
from yomiato.simulation.planned_design import select_modelled_units
from yomiato.simulation.population import Population
from yomiato.simulation.study_simulator import RESIDUAL_COLUMN, StudySimulator, format_participant_id
from yomiato.study.settings.models import ModelSettings, RowFilter
from yomiato.study.study import Study

DEFAULT_SAMPLE_SIZES = (16, 24, 32, 48)


@dataclass(frozen=True)
class SimulatedEffect:
    """The time added to each unit that `where` selects, and its standard deviation over participants and items."""

    where: RowFilter
    ms: float
    participant_sd_ms: float
    item_sd_ms: float

    def __str__(self) -> str:
        where = ", ".join(f"{column} = {value}" for column, value in self.where.items())
        return (
            f"{self.ms:+g} ms on each unit where {where}, with an SD of "
            f"{self.participant_sd_ms:g} ms over participants and {self.item_sd_ms:g} ms over items"
        )


class ModelSimulator:
    """Simulates the table of `model` for the largest of `sample_sizes`.

    `effects` has one element for each of the study's `simulation.effects`.
    """

    def __init__(
        self,
        study: Study,
        model: ModelSettings,
        effects: Sequence[SimulatedEffect],
        population: Population,
        noise_ms: float,
        sample_sizes: Sequence[int],
    ) -> None:
        self.model, self.effects, self.population, self.noise_ms = model, effects, population, noise_ms
        self._settings = study.settings
        list_count = count_lists(prepare_build(study).documents, study.settings.order)
        default_sizes = (-(-size // list_count) * list_count for size in DEFAULT_SAMPLE_SIZES)
        self.sample_sizes = sorted(set(sample_sizes or default_sizes))
        self.source = StudySimulator(study, [model], self.sample_sizes[-1])
        study_effects = self.source.stimuli.select_effects(study.settings.simulation.effects)
        self._unit_effects = [
            unit_effect._replace(
                ms=effect.ms, participant_sd_ms=effect.participant_sd_ms, item_sd_ms=effect.item_sd_ms
            )
            for unit_effect, effect in zip(study_effects, effects, strict=True)
        ]

    def simulate_tables(self, seeds: Sequence[str]) -> list[pd.DataFrame]:
        """Return the model's table for each seed. Raise `YomiatoError` if it lacks a column that the model names."""
        run_tables = self.source.simulate_tables(dict.fromkeys(seeds, self._unit_effects), self.population)
        return [
            self._prepare_table(tables.get(self.model.table, pd.DataFrame()), seed)
            for seed, tables in zip(seeds, run_tables, strict=True)
        ]

    def _prepare_table(self, table: pd.DataFrame, seed: str) -> pd.DataFrame:
        formula_columns = parse_formula(self.model.formula).columns
        for column in [*formula_columns, *self.model.where]:
            if column not in table:
                message = (
                    f'studies simulated for power have no column "{column}". '
                    "Correct its name, or use a model without it."
                )
                raise YomiatoError(message, "missing-column", get_model_location(self.model))
        if self.noise_ms:
            rng = np.random.default_rng(random.Random(f"noise {seed}").getrandbits(64))
            table[formula_columns[0]] = _add_noise(table, formula_columns[0], self.noise_ms, rng)
        return table[table.columns.intersection(["participant", *get_required_columns(self.model)])]

    def fit_model(self, table: pd.DataFrame, participant_count: int) -> MixedModel:
        """Fit the model to the first `participant_count` participants of `table`."""
        rows = table[table["participant"] < format_participant_id(participant_count)]
        return fit_model(select_model_rows(rows, self.model), self.model, levels=self._settings.levels)

    def compute_excluded_proportion(self, table: pd.DataFrame) -> float:
        """Return the proportion of the model's rows in `table` that cleaning excluded."""
        rows = select_modelled_units(table.rename(columns={"excluded": "exclusion_reason"}), self.model)
        return float(rows["exclusion_reason"].notna().mean())


def _add_noise(table: pd.DataFrame, column: str, sd_ms: float, rng: np.random.Generator) -> pd.Series:
    """Return `column` after its time is multiplied by a log-normal factor with a mean of 1, which keeps effects."""
    match = RESIDUAL_COLUMN.fullmatch(column)
    measure = f"{match[1]}_ms" if match else column
    if not measure.endswith("_ms"):
        return table[column]
    times = table[measure]
    variance = np.log1p(sd_ms**2 / (times[table["excluded"].isna()] ** 2).mean())
    log_factor = rng.normal(-variance / 2, np.sqrt(variance), len(table))
    if not match:
        return times * np.exp(log_factor)
    is_log = f"{match[1]}_residual_log" in table
    residual = table[f"{match[1]}_residual_{'log' if is_log else 'ms'}"]
    # A z score is its residual times a constant.
    return table[column] * (1 + (log_factor if is_log else times * np.expm1(log_factor)) / residual)
