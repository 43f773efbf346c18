"""Check a study's models against its planned design, before any session."""

from collections.abc import Iterator

import pandas as pd

from yomiato.analysis.models import parse_formula
from yomiato.analysis.models.study_models import expand_models, get_model_location
from yomiato.analysis.results.codebook import get_column_definition
from yomiato.analysis.results.store import is_analyzed
from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.tables import select_rows
from yomiato.participants.variables import list_variable_names
from yomiato.simulation.sessions import SimulationStimuli
from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.columns import build_document_table, join_user_columns
from yomiato.stimuli.covariates.registry import CovariateRegistry
from yomiato.stimuli.units import get_area_table, list_layers
from yomiato.study.paradigms import PARADIGMS
from yomiato.study.settings.models import ModelSettings
from yomiato.study.study import Study

TABLE_PARADIGMS = {table: paradigm for paradigm in PARADIGMS.values() for table in paradigm.table_layers}
"""The paradigm of each table of reading times."""
MIN_LENGTH_DIFFERENCE = 0.25
"""The smallest difference between conditions' mean lengths, in characters, that gets a warning."""
WINDOW_LAYER = "window"
"""Stands in `ParadigmSpec.table_layers` for the units that the paradigm presents."""


def build_planned_units(study: Study, build: Build, table: str) -> pd.DataFrame:
    """Return the units that the reading-time `table` will have, with their covariates and document columns."""
    paradigm = TABLE_PARADIGMS[table]
    layer = paradigm.table_layers[table]
    if layer == WINDOW_LAYER:
        return SimulationStimuli.from_build(study, build, paradigm.name).units
    if layer not in list_layers(build):
        message = f"The texts have no {layer}s, so there will be no {table}. Use another table."
        raise YomiatoError(message, "missing-layer")
    units = CovariateRegistry(study, build.documents).build_units(build, layer, get_area_table(build, layer))
    documents = build_document_table(build.documents).iloc[units["document"]]
    return join_user_columns(units, documents.reset_index(drop=True))


def select_modelled_units(units: pd.DataFrame, model: ModelSettings) -> pd.DataFrame:
    """Return the `units` that `model` will use. Conditions on columns that `units` lacks are ignored."""
    where = {column: expected for column, expected in model.where.items() if column in units}
    is_candidate = is_analyzed(units, include_fillers="role" in model.where)
    return units[select_rows(units, where, Location(name=model.table), is_candidate)]


def check_models_against_design(study: Study, build: Build) -> list[Problem]:
    """Return a warning for each way in which a well-formed model does not match the items."""
    return [
        Problem("model", get_model_location(model, study.directory / "study.toml"), message, "warning")
        for model in expand_models(study.settings.models)
        if model.table in TABLE_PARADIGMS
        for message in _find_design_mismatches(study, build, model)
    ]


def _find_design_mismatches(study: Study, build: Build, model: ModelSettings) -> Iterator[str]:
    try:
        units = select_modelled_units(build_planned_units(study, build, model.table), model)
    except YomiatoError as error:
        yield str(error)
        return
    formula = parse_formula(model.formula)
    question_names = (question.name for question in study.settings.assess.questions)
    study_columns = {*units, *question_names, *list_variable_names(study)}
    for column in dict.fromkeys([*formula.columns, *model.where]):
        if column not in study_columns and not get_column_definition(column.removeprefix("user_")):
            yield f'{model.table} will have no column "{column}". Correct its name, or add it to the item sheet.'
    for column in dict.fromkeys(column for variable in formula.predictors for column in variable.columns):
        # A constant length, as of matched regions, is dropped from the fit and does no harm.
        if column in units and column != "length" and units[column].nunique() < 2:
            yield f'"{column}" does not vary over the units that it uses. Correct the items, or the formula.'
    yield from _find_length_confound(units, model)


def _find_length_confound(units: pd.DataFrame, model: ModelSettings) -> Iterator[str]:
    """Yield a message if one region's length differs between conditions, and the model cannot adjust for it."""
    response, *predictors = parse_formula(model.formula).columns
    if "region" not in model.where or not response.endswith("_ms") or "_residual_" in response:
        return
    lengths = units.groupby(["region", "condition"])["length"]
    means = lengths.mean().groupby("region")
    if not (means.max() - means.min() >= MIN_LENGTH_DIFFERENCE).any():
        return
    if lengths.nunique().max() == 1:
        yield (
            "each condition has its own length, so their effects cannot be separated. "
            "Match the lengths, or model a residual such as reading_residual_ms or first_pass_residual_ms."
        )
    elif "length" not in predictors:
        yield "the conditions differ in length. Match the lengths, or add length to the formula."
