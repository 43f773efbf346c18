"""Scale the simulated population to the variances of a pilot's results."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.models import parse_formula
from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import Table, read_table
from yomiato.simulation.planned_design import TABLE_PARADIGMS
from yomiato.simulation.population import Population
from yomiato.simulation.study_simulator import RESIDUAL_COLUMN, StudySimulator
from yomiato.simulation.variances import VarianceComponents, estimate_variance_components
from yomiato.study.paradigms import ParadigmSpec
from yomiato.study.settings.models import ModelSettings
from yomiato.study.study import Study

MIN_PILOT_PARTICIPANTS = 3
TUNING_PARTICIPANTS, TUNING_WORDS, TUNING_STEPS = 200, 80, 4
SCALE_LIMITS = (0.05, 5)
WORD_COLUMNS = ["experiment", "item", "condition", "screen", "unit"]


class PilotFit(NamedTuple):
    """A population, and the components of the logarithm of `measure` in the pilot and in that population."""

    population: Population
    path: Path
    participant_count: int
    measure: str
    observed: VarianceComponents
    simulated: VarianceComponents


def fit_population(
    study: Study, model: ModelSettings, pilot: Path, population: Population, seed: str
) -> PilotFit:
    """Scale `population` until the study's simulated times have the pilot's mean and standard deviations.

    `pilot` is a study, a directory of results, or a table of reading times. Every unit in it is used, because a
    pilot has too few rows in one region. Raise `YomiatoError` if it has no usable table of the model's method.
    """
    paradigm = TABLE_PARADIGMS[model.table]
    table_name, measure = next(iter(paradigm.table_layers)), _select_measure(model, paradigm)
    path = _find_table(pilot, [table_name, paradigm.name])
    times = _select_times(_parse_times(path, measure), measure)
    participant_count = times["participant"].nunique()
    if participant_count < MIN_PILOT_PARTICIPANTS:
        message = (
            f"the pilot has {measure} values of {participant_count} included participants. "
            f"Give one with at least {MIN_PILOT_PARTICIPANTS}."
        )
        raise YomiatoError(message, "small-pilot", Location(path))
    try:
        observed = estimate_variance_components(times, measure, log=True)
    except YomiatoError as error:
        message = (
            f"the pilot's variances cannot be estimated. Several participants must read each unit. {error}"
        )
        raise YomiatoError(message, "small-pilot", Location(path)) from error
    all_units = ModelSettings(name="pilot", table=table_name, formula=f"{measure} ~ 1")
    simulator = StudySimulator(study, [all_units], TUNING_PARTICIPANTS, TUNING_WORDS)

    def simulate_components(population: Population) -> VarianceComponents:
        table = simulator.simulate_tables({f"pilot {seed}": []}, population)[0][table_name]
        return estimate_variance_components(_select_times(table, measure), measure, log=True)

    simulated = simulate_components(population)
    for _ in range(TUNING_STEPS):
        population = _rescale_population(population, observed, simulated)
        simulated = simulate_components(population)
    return PilotFit(population, path, participant_count, measure, observed, simulated)


def _select_measure(model: ModelSettings, paradigm: ParadigmSpec) -> str:
    """Return the time that the model's response is computed from or, if it is no time, the total time."""
    column = parse_formula(model.formula).columns[0]
    if match := RESIDUAL_COLUMN.fullmatch(column):
        return f"{match[1]}_ms"
    return column if column.endswith("_ms") else paradigm.total_time_measure


def _find_table(pilot: Path, names: list[str]) -> Path:
    if pilot.is_file():
        return pilot
    for directory in (pilot / "results", pilot):
        for path in (directory / f"{name}{suffix}" for name in names for suffix in (".parquet", ".csv")):
            if path.is_file():
                return path
    message = (
        f"{names[0]}.csv was not found here. Give a study after `yomiato analyze`, the output directory of "
        "`yomiato analyze-files`, or a table of reading times."
    )
    raise YomiatoError(message, "no-pilot-table", Location(pilot))


def _parse_times(path: Path, measure: str) -> pd.DataFrame:
    required = ["participant", "unit", "length", measure]
    table = read_table(path, required, [*WORD_COLUMNS, "practice", "excluded"])
    parsers = dict.fromkeys(["participant", *WORD_COLUMNS, "excluded"], Table.parse_labels)
    parsers |= {"length": Table.parse_numbers, measure: Table.parse_numbers, "practice": Table.parse_flags}
    return pd.DataFrame({name: parse(table, name) for name, parse in parsers.items() if name in table.rows})


def _select_times(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return the included rows that have a time, with `word`."""
    rows = table[mark_usable_rows(table) & (table[measure] > 0)]
    return rows.assign(
        word=rows.groupby(list(rows.columns.intersection(WORD_COLUMNS)), dropna=False).ngroup()
    )


def _rescale_population(
    population: Population, observed: VarianceComponents, simulated: VarianceComponents
) -> Population:
    scales = {"time_scale": population.time_scale * float(np.exp(observed.mean - simulated.mean))}
    for source in ["participant", "word", "residual"]:
        ratio = getattr(observed, f"{source}_sd") / max(getattr(simulated, f"{source}_sd"), 1e-3)
        scales[f"{source}_scale"] = float(
            np.clip(getattr(population, f"{source}_scale") * ratio, *SCALE_LIMITS)
        )
    return Population(**scales, artefacts=population.artefacts)
