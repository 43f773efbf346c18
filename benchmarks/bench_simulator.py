"""Simulated readers beside real ones: means and standard deviations, and power against resampling."""

import tempfile
from dataclasses import replace
from pathlib import Path

import yomiato
from benchmarks import real_readers
from benchmarks.timing import Figure, get_data_directory
from yomiato.experiments.design.validation import prepare_build
from yomiato.simulation.planned_design import build_planned_units, select_modelled_units
from yomiato.simulation.variances import estimate_variance_components
from yomiato.workflows.create_study import create_study
from yomiato.workflows.power import power

EYE_MEASURES = ["first_fixation_ms", "gaze_ms", "go_past_ms", "total_ms"]
POWER_RUN_COUNT = 200
PARTICIPANT_COUNT = 24


def compare_components(label, simulated_times, real_times, measure):
    """Yield the mean and the standard deviations of `measure` and of its logarithm, with the largest deviation."""
    for log in (False, True):
        simulated, real = (
            estimate_variance_components(times, measure, log=log) for times in (simulated_times, real_times)
        )
        deviation = max(
            (value / expected - 1 for value, expected in zip(simulated, real, strict=True)), key=abs
        )
        simulated_text, real_text = (", ".join(f"{value:.3g}" for value in row) for row in (simulated, real))
        name = f"log({measure})" if log else measure
        yield Figure(f"{label}, {name}", simulated_text, f"{real_text}; at most {deviation:+.0%} off")


def compare_carr_residuals(data_directory):
    """Yield residual SDs only: each of these readers has another text, so words and readers cannot be separated."""
    fixations, areas = real_readers.read_fixations(data_directory, "Carr")
    tables = [
        real_readers.measure_words(table, areas)
        for table in (real_readers.simulate_fixations(areas, 240, 1), fixations)
    ]
    for response in ["gaze_ms", "log(gaze_ms)", "go_past_ms", "log(go_past_ms)"]:
        simulated, real = (
            yomiato.fit(f"{response} ~ length + (1 | participant)", table).sigma for table in tables
        )
        yield Figure(f"Carr, {response}", f"{simulated:.3g}", f"{real:.3g}; {simulated / real - 1:+.0%} off")


def compare_power(real_times, directory, is_log, run_count):
    """Return the power of the factorial template's self-paced model from `power`, and from resampling."""
    create_study(directory, "factorial")
    study = yomiato.load_study(directory)
    model = study.settings.models[-1]
    if not is_log:
        model = model.model_copy(update={"formula": model.formula.replace("log(reading_ms)", "reading_ms")})
        study = replace(study, settings=study.settings.model_copy(update={"models": (model,)}))
    units = select_modelled_units(build_planned_units(study, prepare_build(study), model.table), model)
    [effect] = study.settings.simulation.effects
    item_lengths = units.groupby("item")["length"].first()
    table = power(study, [PARTICIPANT_COUNT], model=model.name, runs=run_count).table
    resampled = real_readers.estimate_resampled_power(
        real_times, model.formula, item_lengths, PARTICIPANT_COUNT, effect.ms, 2 * run_count
    )
    return table["power"].iloc[0], resampled


def run():
    data_directory = get_data_directory()
    real_times = real_readers.read_spr2(data_directory)
    yield from compare_components(
        "BCCWJ-SPR2", real_readers.simulate_spr2(real_times, 600), real_times, "reading_ms"
    )
    fixations, areas = real_readers.read_fixations(data_directory, "Oz")
    simulated_words, real_words = (
        real_readers.measure_words(table, areas)
        for table in (real_readers.simulate_fixations(areas, 400, 5), fixations)
    )
    for measure in EYE_MEASURES:
        yield from compare_components("Oz", simulated_words, real_words, measure)
    yield from compare_carr_residuals(data_directory)
    for is_log in (False, True):
        with tempfile.TemporaryDirectory() as directory:
            simulated, resampled = compare_power(real_times, Path(directory), is_log, POWER_RUN_COUNT)
        label = f"Power of {PARTICIPANT_COUNT} self-paced readers, {'log' if is_log else 'raw'} times"
        yield Figure(label, f"{simulated:.0%}", f"resampling BCCWJ-SPR2: {resampled:.0%}")
