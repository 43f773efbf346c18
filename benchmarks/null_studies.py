"""Studies with no true effect and with every nuisance, analyzed by the templates' and the tutorial's own models.

The settings and items are read from the templates and from docs/tutorial/guide.md, so a change there is tested here.
"""

import io
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from yomiato.analysis.models import parse_formula
from yomiato.analysis.models.study_models import (
    expand_models,
    fit_model,
    get_required_columns,
    select_model_rows,
)
from yomiato.simulation.effects import UnitEffect, list_effect_units
from yomiato.simulation.planned_design import TABLE_PARADIGMS
from yomiato.simulation.population import FITTED_POPULATION, Population
from yomiato.simulation.study_simulator import StudySimulator
from yomiato.study.settings.models import ModelSettings
from yomiato.study.study import Study, load_study
from yomiato.workflows.create_study import TEMPLATE_DIRECTORY, create_study, write_study

GUIDE_PATH = Path(__file__).parents[1] / "docs" / "tutorial" / "guide.md"
SLOPE_SD_MS = 40
"""The standard deviation of each null contrast, over participants and over items."""
PLANTED_MS = 60
HEAD_SUFFIXES = ["", "ら", "たち", "さんたち"]
NULL_PREDICTOR = "marked"


@dataclass(frozen=True)
class NullStudy:
    """A study whose `factors` have no mean effect. `planted_level` of the first one can be given an effect."""

    name: str
    study: Study
    models: list[ModelSettings]
    participant_count: int
    factors: list[str]
    planted_level: object


def create_null_studies(directory):
    """Return a null study for each template and for the tutorial."""
    guide = GUIDE_PATH.read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(\w+).*\n((?s:.*?))^```", guide, re.MULTILINE))
    factorial_settings, factorial_items = _read_template("factorial")
    factorial = _write_study(
        directory / "factorial", factorial_settings, _add_confound(factorial_items, "condition"), cells=36
    )
    tutorial_items = pd.read_csv(io.StringIO(blocks["csv"]), dtype=str, keep_default_na=False)
    # The tutorial shows 8 items for brevity, and asks for at least 16.
    tutorial_items = tutorial_items[tutorial_items["role"] == ""].astype({"item": int})
    # The copies get other heads: equal words have equal difficulty, so the items would not be independent.
    copied_texts = tutorial_items["text"].str.replace("{head:", "{head:元")
    copies = tutorial_items.assign(item=tutorial_items["item"] + 8, text=copied_texts)
    tutorial_items = pd.concat([tutorial_items, copies])
    tutorial = _write_study(
        directory / "tutorial", blocks["toml"], _add_confound(tutorial_items, "clause"), cells=36
    )
    [python_formula] = re.findall(r'yomiato\.fit\(\s*"(.+?)"', blocks["python"])
    python_model = ModelSettings(name="Python example", table="eye-bunsetsu", formula=python_formula)
    corpus_settings, corpus_items = _read_template("corpus")
    corpus = _write_study(directory / "corpus", corpus_settings, corpus_items[1:2], cells=60)
    create_study(directory / "spacing", "bccwj-eyetrack")
    spacing = load_study(directory / "spacing")
    factorial_models = [*expand_models(factorial.settings.models), *_list_residual_models()]
    # After a longer head, the next region is elsewhere on its line, so it is not null.
    head_models = [
        model for model in expand_models(tutorial.settings.models) if model.where["region"] == "head"
    ]
    tutorial_models = [*head_models, _add_null_predictor(python_model)]
    corpus_models = list(map(_add_null_predictor, expand_models(corpus.settings.models)))
    return [
        NullStudy("factorial", factorial, factorial_models, 16, ["condition"], "object"),
        NullStudy("tutorial", tutorial, tutorial_models, 16, ["clause", "noun"], "object"),
        NullStudy("corpus", corpus, corpus_models, 16, [NULL_PREDICTOR], True),
        NullStudy(
            "bccwj-eyetrack", spacing, expand_models(spacing.settings.models), 16, ["condition"], "spaced"
        ),
    ]


def _read_template(name):
    directory = TEMPLATE_DIRECTORY / name
    items = pd.read_csv(directory / "items.tsv", sep="\t", dtype=str, keep_default_na=False)
    return (directory / "study.toml").read_text(encoding="utf-8"), items


def _add_confound(items, factor):
    """Lengthen the head by 0 to 4 characters where `factor` is "object", and break lines and pages around it.

    The head's clause starts line 2 in half the items, and page 2 in the others. It fits on its line in every
    condition, since a word that wraps in only one condition really takes longer there.
    """
    items = items[~items["role"].isin(["filler", "practice"])]
    texts = []
    for item, level, text in zip(items["item"].astype(int), items[factor], items["text"], strict=True):
        suffix = HEAD_SUFFIXES[item % 4] if level == "object" else ""
        *lead_in, noun, verb, head = text.partition("は}")[0].split("|")
        first_lines = "\n".join(["ところで、", "|".join(lead_in)][item // 4 % 2 :])
        texts.append(f"{first_lines}\n{noun}|{verb}|{head}{suffix}は}}{text.partition('は}')[2]}")
    return items.assign(text=texts)


def _write_study(directory, settings_text, items, cells):
    """Write a study with pages of three lines of `cells`, and no constraint on the order of trials."""
    write_study(directory, settings_text, items)
    study = load_study(directory)
    layout = study.settings.layout.model_copy(update={"lines": 3, "cells": cells})
    order = type(study.settings.order)()
    return replace(study, settings=study.settings.model_copy(update={"layout": layout, "order": order}))


def _list_residual_models():
    predictors = "condition + (1 + condition | participant) + (1 + condition | item)"
    return [
        ModelSettings(name=name, table=table, formula=f"{name} ~ {predictors}", where={"region": "head"})
        for table, name in [
            ("eye-region", "first_pass_residual_ms"),
            ("self-paced-region", "reading_residual_ms"),
        ]
    ]


def _add_null_predictor(model):
    """Add a word-level predictor as the model treats `length`: every term of these models has a true effect."""
    return model.model_copy(
        update={"formula": model.formula.replace(" length", f" length + {NULL_PREDICTOR}")}
    )


class NullStudyRunner:
    """Simulates one null study by one method. Each simulated study serves all models of that method."""

    def __init__(self, null_study, method):
        self.null_study = null_study
        self.models = [model for model in null_study.models if TABLE_PARADIGMS[model.table].name == method]
        self._simulator = StudySimulator(null_study.study, self.models, null_study.participant_count)
        self.batch_size = self._simulator.batch_size

    def fit_runs(self, seeds, planted_ms=0):
        """Return a row for each seed, model and tested term, with its `estimate` and `p`."""
        tested_names = (*self.null_study.factors, NULL_PREDICTOR)
        levels, rows = self.null_study.study.settings.levels, []
        for seed, tables in zip(
            seeds, self._simulate_runs(seeds, planted_ms, FITTED_POPULATION), strict=True
        ):
            for model in self.models:
                fitted = fit_model(_select_rows(tables, model), model, levels=levels)
                rows += [
                    {"model": model.name, "term": term, "seed": seed, "converged": fitted.converged, **values}
                    for term, values in fitted.coefficients[["estimate", "p"]].to_dict("index").items()
                    if term.startswith(tested_names)
                ]
        return rows

    def compute_true_effects(self, seeds):
        """Return, by log model, the mean change in its response when `PLANTED_MS` is added to artefact-free times."""
        run_tables = self._simulate_runs(seeds, 0, Population(artefacts=False))
        effects = {}
        for model in self.models:
            formula_columns = parse_formula(model.formula).columns
            if not model.formula.startswith("log(") or self.null_study.factors[0] not in formula_columns:
                continue
            rows = pd.concat(_select_rows(tables, model) for tables in run_tables)
            times = rows.loc[self._mark_planted_rows(rows), formula_columns[0]]
            effects[model.name] = np.log1p(PLANTED_MS / times).mean()
        return pd.Series(effects)

    def _mark_planted_rows(self, rows):
        return rows[self.null_study.factors[0]] == self.null_study.planted_level

    def _simulate_runs(self, seeds, planted_ms, population):
        units = self._simulator.stimuli.units
        run_marks = {str(seed): _sample_marks(units, random.Random(f"marks {seed}")) for seed in seeds}
        effects = {
            seed: self._list_effects(units.assign(**{NULL_PREDICTOR: marks.to_numpy()}), planted_ms)
            for seed, marks in run_marks.items()
        }
        columns = {"screen", "unit", *(name for model in self.models for name in get_required_columns(model))}
        return [
            {name: table.filter(columns).join(marks, on=["screen", "unit"]) for name, table in tables.items()}
            for tables, marks in zip(
                self._simulator.simulate_tables(effects, population), run_marks.values(), strict=True
            )
        ]

    def _list_effects(self, units, planted_ms):
        is_critical = units["region"].eq("head") if units["region"].notna().any() else True
        # Each level varies alike, so that the conditions are equal on the log scale too.
        sd_ms = SLOPE_SD_MS / np.sqrt(2)
        effects = [
            UnitEffect(list_effect_units(units, is_selected & (units[factor] == level)), 0, sd_ms, item_sd_ms)
            for factor, is_selected, item_sd_ms in self._list_varying_factors(is_critical, sd_ms)
            for level in units[factor].dropna().unique()
        ]
        planted_units = list_effect_units(units, is_critical & self._mark_planted_rows(units))
        return [*effects, UnitEffect(planted_units, planted_ms, 0)]

    def _list_varying_factors(self, is_critical, item_sd_ms):
        factors = [name for name in self.null_study.factors if name != NULL_PREDICTOR]
        has_null_predictor = any(NULL_PREDICTOR in model.formula for model in self.models)
        word_factors = [(NULL_PREDICTOR, True, None)] if has_null_predictor else []
        return [*((name, is_critical, item_sd_ms) for name in factors), *word_factors]


def _select_rows(tables, model):
    return select_model_rows(tables[model.table], model)


def _sample_marks(units, rng):
    """Mark about half the words, and long ones more often. A word has the same mark in every condition."""
    words = units.groupby(["item", "unit"])
    noise = np.array([rng.gauss(0, 2) for _ in range(words.ngroups)])[words.ngroup()]
    is_marked = words["length"].transform("mean") + noise > units["length"].mean()
    return is_marked.rename(NULL_PREDICTOR).set_axis(pd.MultiIndex.from_frame(units[["screen", "unit"]]))
