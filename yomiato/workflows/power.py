"""Estimate statistical power: simulate the planned study many times in memory, and fit its model to each run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy import special

from yomiato.analysis.models.study_models import check_models, expand_models
from yomiato.core.errors import Location, YomiatoError, raise_errors
from yomiato.core.files import PathLike
from yomiato.core.progress import show_progress
from yomiato.simulation.model_simulator import ModelSimulator, SimulatedEffect
from yomiato.simulation.pilot import PilotFit, fit_population
from yomiato.simulation.planned_design import TABLE_PARADIGMS
from yomiato.simulation.population import Population
from yomiato.study.settings.models import ModelSettings
from yomiato.study.study import Study

MAX_PARTICIPANTS = 2000
MAX_RUNS = 100_000
MIN_DEFAULT_RUNS, MAX_DEFAULT_RUNS = 20, 200
DEFAULT_WORD_BUDGET = 1_500_000
"""The default number of runs is that which simulates this many words in all, within the two limits above."""
MIN_RUNS_PER_PROCESS = 50
"""Fewer runs take less time than starting a process."""


@dataclass(frozen=True)
class PowerResult:
    """The result of `power`.

    Attributes
    ----------
    table
        A row for each `term` and number of `participants`, with `power`, its 95% interval (`lower`, `upper`),
        `mean_estimate`, the proportions of `singular` and `failed` fits, and the number of `runs`.
    assumptions
        The assumptions of the simulation, as sentences to report with the table.
    """

    table: pd.DataFrame
    assumptions: list[str]


def power(
    study: Study,
    participants: Sequence[int] = (),
    *,
    model: str | None = None,
    ms: float | None = None,
    participant_sd_ms: float | None = None,
    item_sd_ms: float | None = None,
    noise_ms: float = 0,
    pilot: PathLike | None = None,
    runs: int | None = None,
    alpha: float = 0.05,
    seed: int | None = None,
) -> PowerResult:
    """Estimate the proportion of simulated studies in which each term of a model is significant.

    The effects are the study's ``simulation.effects``. Each simulated study goes through the analysis pipeline,
    with the study's cleaning.

    Parameters
    ----------
    study
        The planned study. It needs no data.
    participants
        The sample sizes, from 2 to 2,000. The default is 16, 24, 32 and 48, each rounded up to a multiple of the
        number of lists.
    model
        A model's name, or a unique part of it. The default is the first model of a table of reading times.
    ms
        The size of every effect. The default is each effect's ``ms``.
    participant_sd_ms
        The standard deviation of an effect over participants. The default is its ``sd_ms`` if that is above 0, and
        otherwise half its size.
    item_sd_ms
        The standard deviation of an effect over items. The default is half its size.
    noise_ms
        The standard deviation of further, skewed noise in each time.
    pilot
        An analyzed study, a directory of results or a table of reading times, by the model's method. Simulated
        readers get its mean log time, and its variances over participants, over words and within both. By default
        they have those of public corpora.
    runs
        The number of simulated studies of each size. The default is 200, or as few as 20 for long texts.
    alpha
        The two-sided significance level.
    seed
        The random seed. The default is the study's.

    Returns
    -------
    PowerResult
        The power of each term at each sample size, and the assumptions.

    Raises
    ------
    YomiatoError
        If an argument is out of range, the study has no effect or no such model, `pilot` has no usable table,
        or the model cannot be fitted to any run.

    Examples
    --------
    >>> power(yomiato.load_study("my-study"), [24, 40], item_sd_ms=30).table  # doctest: +SKIP
    """
    model_settings = _select_model(study, model)
    effects = _build_effects(study, ms, participant_sd_ms, item_sd_ms)
    times_ms = {
        "ms": ms,
        "participant_sd_ms": participant_sd_ms,
        "item_sd_ms": item_sd_ms,
        "noise_ms": noise_ms,
    }
    _validate_arguments(participants, runs, alpha, times_ms)
    seed = study.settings.seed if seed is None else seed
    population, pilot_fit = Population(artefacts=study.settings.simulation.artefacts), None
    if pilot is not None:
        pilot_fit = fit_population(study, model_settings, Path(pilot), population, str(seed))
        population = pilot_fit.population
    simulator = ModelSimulator(study, model_settings, effects, population, noise_ms, participants)
    runs = runs or min(
        max(DEFAULT_WORD_BUDGET // simulator.source.word_count, MIN_DEFAULT_RUNS), MAX_DEFAULT_RUNS
    )
    seeds = [f"{seed} {run}" for run in range(runs)]
    batches = list(batched(seeds, simulator.source.batch_size))
    parallel = joblib.Parallel(
        min(joblib.cpu_count(), runs // MIN_RUNS_PER_PROCESS or 1), return_as="generator"
    )
    results = parallel(joblib.delayed(_fit_batch)(simulator, batch) for batch in batches)
    fits = pd.DataFrame(
        [row for rows in show_progress(results, "Simulating studies", len(batches)) for row in rows]
    )
    return PowerResult(
        _summarize_fits(fits, runs, alpha),
        list(_describe_assumptions(simulator, pilot_fit, fits, runs, alpha)),
    )


def _select_model(study: Study, name: str | None) -> ModelSettings:
    settings_path = study.directory / "study.toml"
    raise_errors(check_models(study.settings.models, settings_path))
    models = [model for model in expand_models(study.settings.models) if model.table in TABLE_PARADIGMS]
    if not models:
        message = "power needs a model of a table of reading times. Add one under [[models]]."
        raise YomiatoError(message, "no-model", Location(settings_path))
    if not name:
        return models[0]
    # The name of a block with several measures or regions selects its first.
    matches = [model for model in models if name in (model.name, model.block)][:1]
    matches = matches or [model for model in models if name.casefold() in model.name.casefold()]
    if len(matches) != 1:
        choices = ", ".join(f'"{model.name}"' for model in models)
        message = f'"{name}" does not name one model. Choose from: {choices}.'
        raise YomiatoError(message, "unknown-model", Location(settings_path))
    return matches[0]


def _build_effects(
    study: Study, ms: float | None, participant_sd_ms: float | None, item_sd_ms: float | None
) -> list[SimulatedEffect]:
    """Return the study's effects, overridden by each argument that is not None."""
    if not study.settings.simulation.effects:
        message = (
            "power needs an effect to test. Add one, such as:\n"
            '[[simulation.effects]]\nwhere = { condition = "object", region = "head" }\nms = 40'
        )
        raise YomiatoError(message, "no-effect", Location(study.directory / "study.toml"))
    effects = []
    for effect in study.settings.simulation.effects:
        effect_ms = effect.ms if ms is None else ms
        default_sd_ms = abs(effect_ms) / 2
        effects.append(
            SimulatedEffect(
                effect.where,
                effect_ms,
                (effect.sd_ms or default_sd_ms) if participant_sd_ms is None else participant_sd_ms,
                default_sd_ms if item_sd_ms is None else item_sd_ms,
            )
        )
    return effects


def _validate_arguments(
    participants: Sequence[int], runs: int | None, alpha: float, times_ms: dict[str, float | None]
) -> None:
    checks = [
        *(
            ("participants", size, 2 <= size <= MAX_PARTICIPANTS, f"from 2 to {MAX_PARTICIPANTS:,}")
            for size in participants
        ),
        ("runs", runs, 1 <= (runs or 1) <= MAX_RUNS, f"from 1 to {MAX_RUNS:,}"),
        ("alpha", alpha, 0 < alpha < 1, "between 0 and 1"),
        *((name, value, np.isfinite(value or 0), "of milliseconds") for name, value in times_ms.items()),
    ]
    for name, value, is_valid, expected in checks:
        if not is_valid:
            raise YomiatoError(
                f"{value} is out of range. Give a number {expected}.", "out-of-range", Location(name=name)
            )


def _fit_batch(simulator: ModelSimulator, seeds: Sequence[str]) -> list[dict[str, object]]:
    return [row for table in simulator.simulate_tables(seeds) for row in _fit_run(simulator, table)]


def _fit_run(simulator: ModelSimulator, table: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Fit one simulated study, and yield a row for each sample size and term, or one with the size's `failure`."""
    excluded = simulator.compute_excluded_proportion(table)
    for size in simulator.sample_sizes:
        try:
            model = simulator.fit_model(table, size)
        except YomiatoError as error:
            yield {"participants": size, "failure": str(error)}
            continue
        diagnostics = {
            "converged": model.converged,
            "singular": model.singular,
            "sigma": model.sigma,
            "excluded": excluded,
        }
        for term, row in model.coefficients.drop("(Intercept)", errors="ignore").to_dict("index").items():
            yield {"participants": size, "term": term, **row, **diagnostics}


def _summarize_fits(fits: pd.DataFrame, runs: int, alpha: float) -> pd.DataFrame:
    """Return `PowerResult.table`. A fit that failed or did not converge counts as not significant."""
    if "term" not in fits:
        reason = fits["failure"].iloc[-1] if len(fits) else "It has no term but the intercept. Add one."
        raise YomiatoError(
            f"The model cannot be tested in the simulated studies. {reason}", "untestable-model"
        )
    terms, sizes = fits["term"].dropna().unique(), fits["participants"].unique()
    index = pd.MultiIndex.from_product([terms, sizes], names=["term", "participants"])
    fits = fits.dropna(subset="term").astype({"converged": bool, "singular": bool})
    groups = fits.assign(significant=fits["converged"] & (fits["p"] < alpha)).groupby(index.names)
    counts = groups[["significant", "singular", "converged"]].sum().reindex(index, fill_value=0)
    significant = counts["significant"]
    columns = {
        "power": significant / runs,
        # The Clopper-Pearson interval.
        "lower": special.betaincinv(significant, runs - significant + 1, 0.025).where(significant > 0, 0),
        "upper": special.betaincinv(significant + 1, runs - significant, 0.975).where(significant < runs, 1),
        "mean_estimate": groups["estimate"].mean(),
        "singular": counts["singular"] / runs,
        "failed": 1 - counts["converged"] / runs,
        "runs": runs,
    }
    return pd.DataFrame(columns, index).reset_index()


def _describe_assumptions(
    simulator: ModelSimulator, pilot_fit: PilotFit | None, fits: pd.DataFrame, runs: int, alpha: float
) -> Iterator[str]:
    model, list_count = simulator.model, simulator.source.list_count
    lists = f"{list_count} lists that are filled in turn" if list_count > 1 else "one list"
    yield f'Model "{model.name}", on {model.table}: {model.formula}'
    yield f"Design: {simulator.source.item_count} items, in {lists}."
    yield from (f"Effect: {effect}." for effect in simulator.effects)
    yield f"Test: two-sided p < {alpha:g}, in {runs:,} simulated studies of each size, with 95% intervals."
    yield _describe_readers(pilot_fit)
    if simulator.population.artefacts:
        yield "Sessions have pauses, key runs or track loss, and some readers are inattentive."
    yield f"Cleaning: the study's rules exclude {fits['excluded'].mean():.1%} of the model's rows."
    if model.family == "gaussian":
        added = f", after adding noise with an SD of {simulator.noise_ms:g} ms" if simulator.noise_ms else ""
        yield f"Noise: a residual SD of {fits['sigma'].mean():.3g}{added}."


def _describe_readers(pilot_fit: PilotFit | None) -> str:
    if not pilot_fit:
        return "Readers: fitted to adults in public corpora. They slow on long and rare words."
    observed, simulated = pilot_fit.observed, pilot_fit.simulated
    return (
        f"Readers: fitted to {pilot_fit.participant_count} participants in {pilot_fit.path}. The SDs of "
        f"log({pilot_fit.measure}) over participants, over words and within both are "
        f"{observed.participant_sd:.2f}, {observed.word_sd:.2f} and {observed.residual_sd:.2f} there, and "
        f"{simulated.participant_sd:.2f}, {simulated.word_sd:.2f} and {simulated.residual_sd:.2f} in the simulation."
    )
