"""Simulate a planned study in memory as `ReadingData`, and run the analysis pipeline on it."""

import random
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from yomiato.analysis.models.study_models import get_required_columns
from yomiato.analysis.pipeline import compute_tables, run_stages
from yomiato.analysis.reading_data import ReadingData
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.session.planning import SessionPlanner
from yomiato.simulation.effects import UnitEffect, sample_extra_times
from yomiato.simulation.observations import SampledParticipant, SimulatedSample, load_observation_simulator
from yomiato.simulation.planned_design import (
    TABLE_PARADIGMS,
    WINDOW_LAYER,
    build_planned_units,
    select_modelled_units,
)
from yomiato.simulation.population import Population
from yomiato.simulation.reader_model import SimulatedReader, SimulatedWord
from yomiato.simulation.sessions import SimulationStimuli
from yomiato.stimuli.covariates.columns import build_document_table
from yomiato.stimuli.covariates.registry import CovariateRegistry
from yomiato.stimuli.units import get_area_table, list_layers
from yomiato.study.settings.models import ModelSettings
from yomiato.study.study import Study

WORDS_PER_BATCH, MAX_BATCH_SIZE = 50_000, 20
RESIDUAL_COLUMN = re.compile("(.+)_(residual_ms|residual_log|z|flag)")


def format_participant_id(index: int) -> str:
    """Return the id of the participant at `index`, from 0. Ids sort in the order of their indices."""
    return f"sim{index:05}"


class StudySimulator:
    """Simulates the result tables of `models`, which are of one method, with the study's cleaning.

    Lists are filled in turn, so a smaller study is the rows of the first participants. Trials that cannot affect
    the models' rows are not read, though their questions are answered. Each participant stops after the trial that
    reaches `max_words`.

    Attributes
    ----------
    stimuli
        The units that are read.
    list_count
        The number of counterbalancing lists.
    item_count
        The number of items in the models' rows.
    word_count
        The number of words that all participants read in one simulated study.
    """

    def __init__(
        self, study: Study, models: Sequence[ModelSettings], participant_count: int, max_words: float = np.inf
    ) -> None:
        self._study, self._build = study, prepare_build(study)
        self._settings = study.settings.model_copy(update={"models": tuple(models)})
        self._table_names = {model.table for model in models}
        self._paradigm = TABLE_PARADIGMS[models[0].table]
        self._add_observations = load_observation_simulator(self._paradigm.name)
        self.stimuli = SimulationStimuli.from_build(study, self._build, self._paradigm.name)
        planner = SessionPlanner(study, self._build)
        self.list_count = len(planner.list_numbers)
        items = {
            item
            for model in models
            for item in select_modelled_units(build_planned_units(study, self._build, model.table), model)[
                "item"
            ]
        }
        self.item_count = len(items)
        self._participants = [format_participant_id(index) for index in range(participant_count)]
        self._all_screens = pd.DataFrame(self._iterate_screens(planner))
        is_read = ~self._all_screens["practice"]
        columns = (column for model in models for column in get_required_columns(model))
        self._has_residuals = any(map(RESIDUAL_COLUMN.fullmatch, columns))
        # Residuals and trimming limits depend on all of a participant's times.
        if not self._has_residuals and not self._settings.cleaning.trim_sd:
            is_read &= self._all_screens["item"].isin(items)
        screens = self._all_screens[is_read]
        earlier_words = screens.groupby("participant")["word_count"].cumsum() - screens["word_count"]
        self._is_read = is_read & (
            earlier_words.groupby([screens["participant"], screens["trial"]]).transform("first") < max_words
        )
        self.word_count = int(self._all_screens.loc[self._is_read, "word_count"].sum())
        self._design = self._build_design()

    @property
    def batch_size(self) -> int:
        """The number of runs to pass to `simulate_tables` at once. It is 1 if a cleaning rule pools participants."""
        cleaning = self._settings.cleaning
        if cleaning.min_item_accuracy or (cleaning.trim_sd and "participant" not in cleaning.trim_within):
            return 1
        return min(max(WORDS_PER_BATCH // max(self.word_count, 1), 1), MAX_BATCH_SIZE)

    def simulate_tables(
        self, effects_by_seed: Mapping[str, Sequence[UnitEffect]], population: Population
    ) -> list[dict[str, pd.DataFrame]]:
        """Return the models' tables, by name, for each seed: a run with its own readers and word difficulties.

        The runs go through the pipeline together, since most of its time on a small study is fixed overhead.
        """
        screen_parts, participants, run_indices = [], {}, {}
        for run_index, (seed, effects) in enumerate(effects_by_seed.items()):
            screens, run_participants = self._sample_run(seed, effects, population)
            screen_parts.append(screens.assign(participant=screens["participant"] + f"-{run_index}"))
            for name, participant in run_participants.items():
                participants[f"{name}-{run_index}"], run_indices[f"{name}-{run_index}"] = (
                    participant,
                    run_index,
                )
        sample = SimulatedSample(
            self._study, self._build, " ".join(effects_by_seed), population, participants
        )
        data = replace(self._design, screens=pd.concat(screen_parts, ignore_index=True))
        data = run_stages(self._add_observations(data, sample), self._settings)
        # Tables are computed on demand, so those after the last needed one cost nothing.
        all_tables = compute_tables(data, self._settings, with_residuals=self._has_residuals)
        tables = (table for table in all_tables if table[0] in self._table_names)
        run_tables: list[dict[str, pd.DataFrame]] = [{} for _ in effects_by_seed]
        for name, parts in islice(tables, len(self._table_names)):
            table = pd.concat(parts, ignore_index=True)
            for run_index, rows in table.groupby(table["participant"].map(run_indices)).indices.items():
                run_tables[run_index][name] = table.take(rows)
        return run_tables

    def _sample_run(
        self, seed: str, effects: Sequence[UnitEffect], population: Population
    ) -> tuple[pd.DataFrame, dict[str, SampledParticipant]]:
        rng = random.Random(f"study {seed}")
        readers = {name: SimulatedReader(f"{seed} {name}", population) for name in self._participants}
        screens = self._sample_accuracy(readers, np.random.default_rng(rng.getrandbits(64)))
        words = self._sample_difficulties(screens["screen"].unique(), rng)
        extra_times = sample_extra_times(effects, len(readers), rng)
        return screens, {
            name: SampledParticipant(reader, words, extra_ms)
            for (name, reader), extra_ms in zip(readers.items(), extra_times, strict=True)
        }

    def _iterate_screens(self, planner: SessionPlanner) -> Iterator[dict[str, object]]:
        """Yield each participant's screens in presentation order."""
        for index, participant in enumerate(self._participants):
            list_number = index % self.list_count + 1
            documents = planner.order_trials(list_number, self._paradigm.name, participant)
            screens = [
                (trial, document, screen.name)
                for trial, document in enumerate(documents, 1)
                for screen in self._build.screens_by_document[document.key]
            ]
            for screen_order, (trial, document, screen) in enumerate(screens, 1):
                yield {
                    "participant": participant,
                    "method": self._paradigm.name,
                    "simulated": True,
                    "build": self._build.fingerprint,
                    "list": list_number,
                    "trial": trial,
                    "screen": screen,
                    "screen_order": screen_order,
                    "item": document.item,
                    "practice": document.role == "practice",
                    "word_count": len(self.stimuli.words[screen]),
                    "question_count": sum(question.answer is not None for question in document.questions),
                }

    def _build_design(self) -> ReadingData:
        """Return the tables that every simulated study shares, with only the layers that are needed."""
        build, name = self._build, self._build.fingerprint
        layers = {"bunsetsu", *(self._paradigm.table_layers[table] for table in self._table_names)}
        if WINDOW_LAYER in self._paradigm.table_layers.values():
            layers |= {self._settings.self_paced.layer, "region"}
        if self._settings.cleaning.blink_regions:
            layers.add("region")
        covariates = CovariateRegistry(self._study, build.documents)
        areas = {layer: get_area_table(build, layer) for layer in list_layers(build) if layer in layers}
        index = pd.MultiIndex.from_product([[name], list(build.screens)], names=["build", "screen"])
        return ReadingData(
            areas={layer: table.assign(build=name) for layer, table in areas.items()},
            units={
                layer: covariates.build_units(build, layer, table).assign(build=name).drop(columns="document")
                for layer, table in areas.items()
            },
            documents=build_document_table([screen.document for screen in build.screens.values()]).set_axis(
                index
            ),
        )

    def _sample_accuracy(self, readers: dict[str, SimulatedReader], rng: np.random.Generator) -> pd.DataFrame:
        """Return the screens that are read, with the accuracy of their trials and of their whole sessions."""
        keys = ["participant", "trial"]
        trials = self._all_screens[~self._all_screens["practice"]].drop_duplicates(keys)
        accuracy = trials["participant"].map({name: reader.accuracy for name, reader in readers.items()})
        trials = trials.assign(correct_count=rng.binomial(trials["question_count"], accuracy))
        totals = trials.groupby("participant")[["correct_count", "question_count"]].transform("sum")
        trials = trials[keys].assign(
            trial_accuracy=trials["correct_count"] / trials["question_count"],
            session_accuracy=totals["correct_count"] / totals["question_count"],
            excluded=pd.Series(index=trials.index, dtype="str"),
        )
        screens = self._all_screens[self._is_read]
        return screens.drop(columns=["item", "practice", "word_count", "question_count"]).merge(
            trials, on=keys
        )

    def _sample_difficulties(
        self, screens: Collection[str], rng: random.Random
    ) -> dict[str, list[SimulatedWord]]:
        """Resample `difficulty` in each study, so that it is not confounded with condition. Equal words stay equal."""
        words = {screen: self.stimuli.words[screen] for screen in screens}
        values = sorted({word.difficulty for screen_words in words.values() for word in screen_words})
        new_values = {value: rng.gauss() for value in values}
        return {
            screen: [word._replace(difficulty=new_values[word.difficulty]) for word in screen_words]
            for screen, screen_words in words.items()
        }
