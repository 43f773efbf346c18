"""Add simulated participants to a study, through the same session controller as real ones."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.progress import show_progress
from yomiato.core.tables import select_rows, write_table
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.paradigms.self_paced import get_window_layer
from yomiato.experiments.session.controller import open_session
from yomiato.experiments.session.planning import sort_methods
from yomiato.hardware.player import play_steps
from yomiato.participants.roster import list_participant_ids
from yomiato.simulation.devices.tracker import SimulatedClock, SimulatedTracker
from yomiato.simulation.effects import UnitEffect, list_effect_units, sample_extra_times
from yomiato.simulation.participant import SimulatedParticipant
from yomiato.simulation.player import SimulatedPlayer
from yomiato.simulation.population import Population
from yomiato.simulation.questions.scale import sample_rating_shifts
from yomiato.simulation.reader_model import SimulatedReader, SimulatedWord, group_words_by_screen
from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.columns import build_document_table, join_user_columns
from yomiato.stimuli.covariates.registry import CovariateRegistry
from yomiato.stimuli.units import get_area_table
from yomiato.study.paradigms import DEFAULT_METHOD, MethodName, get_paradigm
from yomiato.study.settings.simulation import EffectSettings
from yomiato.study.study import Study

MAX_PARTICIPANTS = 10_000


@dataclass(frozen=True)
class SimulationStimuli:
    """A build, divided into the units that simulated readers read in one method."""

    words: Mapping[str, Sequence[SimulatedWord]]
    """By screen name."""
    units: pd.DataFrame
    """A row for each unit, with its covariates and its document's columns."""

    @classmethod
    def from_build(cls, study: Study, build: Build, method: MethodName) -> Self:
        """Divide `build` into windows if `method` uses them, and otherwise into bunsetsu."""
        preferred_layer = study.settings.self_paced.layer if get_paradigm(method).uses_windows else "bunsetsu"
        screen_layers = pd.Series(
            {name: get_window_layer(screen, preferred_layer) for name, screen in build.screens.items()}
        )
        covariates = CovariateRegistry(study, build.documents)
        documents = build_document_table(build.documents)
        words: dict[str, list[SimulatedWord]] = {}
        unit_tables = []
        for layer in screen_layers.unique():
            areas = get_area_table(build, layer)
            units = covariates.build_units(build, layer, areas)
            units = units[units["screen"].map(screen_layers) == layer].reset_index(drop=True)
            rarities = units[["screen", "unit"]].assign(rarity=_compute_rarity(units))
            words |= group_words_by_screen(areas.merge(rarities))
            unit_tables.append(
                join_user_columns(units, documents.iloc[units["document"]].reset_index(drop=True))
            )
        return cls(words, pd.concat(unit_tables, ignore_index=True))

    def select_effects(self, effects: Sequence[EffectSettings]) -> list[UnitEffect]:
        """Resolve each effect's `where` to units. Raise `YomiatoError` if an effect matches no unit."""
        unit_effects = []
        for number, effect in enumerate(effects, 1):
            location = Location("study.toml", setting=f"simulation.effects.{number}")
            units = list_effect_units(self.units, select_rows(self.units, effect.where, location))
            if not units:
                raise YomiatoError(
                    "no unit has all these values at once. Correct `where`.", "empty-effect", location
                )
            unit_effects.append(UnitEffect(units, effect.ms, effect.sd_ms))
        return unit_effects


def _compute_rarity(units: pd.DataFrame) -> pd.Series:
    """Return centred negative log frequencies. Without `log_frequency`, count words in the study's texts."""
    if "log_frequency" in units:
        log_frequencies = units["log_frequency"]
    else:
        lemmas = units["lemma"].fillna(units["text"])
        log_frequencies = np.log10(units.groupby(lemmas)["screen"].transform("size"))
    return (log_frequencies.mean() - log_frequencies).fillna(0).clip(-2, 2)


def simulate_participants(
    study: Study,
    participant_count: int,
    methods: Sequence[MethodName] = (DEFAULT_METHOD,),
    *,
    seed: int | None = None,
    suffix: str = ".asc",
    samples: bool = True,
    effects: Sequence[EffectSettings] | None = None,
) -> list[str]:
    """Add participants who each complete a session in every one of `methods`, and return their ids.

    `seed` and `effects` default to the study's settings. `suffix` selects the recordings' format, and `samples`
    whether they hold samples as well as events. The true fixations go to truth.parquet beside each recording.
    """
    if not 1 <= participant_count <= MAX_PARTICIPANTS:
        raise YomiatoError(
            f"Cannot simulate {participant_count} participants. Ask for 1 to {MAX_PARTICIPANTS:,}.",
            "bad-participant-count",
        )
    build, settings = prepare_build(study), study.settings
    seed = settings.seed if seed is None else seed
    artefacts, drift_lines = settings.simulation.artefacts, settings.simulation.drift_lines
    effects = settings.simulation.effects if effects is None else effects
    stimuli = {method: SimulationStimuli.from_build(study, build, method) for method in methods}
    unit_effects = {method: stimuli[method].select_effects(effects) for method in stimuli}
    participant_ids = _generate_unused_ids(study, participant_count)
    for participant_id in show_progress(participant_ids, "Simulating"):
        reader = SimulatedReader(f"{seed} {participant_id}", Population(artefacts=artefacts))
        rating_shifts = sample_rating_shifts(study, build, reader.seed)
        for method in sort_methods(study, build, participant_id, list(stimuli), simulated=True):
            [extra_ms] = sample_extra_times(unit_effects[method], 1, random.Random(f"effects {reader.seed}"))
            clock, tracker = SimulatedClock(), None
            if get_paradigm(method).records_gaze:
                tracker = SimulatedTracker(
                    clock, study.lab, reader.seed, drift_lines, suffix, samples, artefacts=artefacts
                )
            participant = SimulatedParticipant(
                reader, clock, study.lab.keys, stimuli[method].words, extra_ms, tracker, rating_shifts
            )
            _simulate_session(study, build, participant_id, method, participant)
    return participant_ids


def _generate_unused_ids(study: Study, count: int) -> list[str]:
    used_ids = set(list_participant_ids(study))
    candidate_ids = (f"sim{number:03}" for number in range(1, len(used_ids) + count + 1))
    return [participant_id for participant_id in candidate_ids if participant_id not in used_ids][:count]


def _simulate_session(
    study: Study, build: Build, participant_id: str, method: MethodName, participant: SimulatedParticipant
) -> None:
    with open_session(study, participant_id, method, simulated=True, build=build) as session:
        player = SimulatedPlayer(participant, session.spec, build)
        play_steps(session.start_run(player), player)
        play_steps(session.generate_steps(player), player)
    if participant.tracker:
        truth = pd.DataFrame(participant.tracker.true_fixations).astype({"line": "Int64", "unit": "Int64"})
        write_table(truth, session.record.directory / "truth.parquet")
