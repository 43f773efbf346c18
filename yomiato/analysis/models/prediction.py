"""Predictions for rows that a model was not fitted to."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from yomiato.analysis.models.formula.columns import VariableValues, build_model_columns
from yomiato.analysis.models.formula.contrasts import Factor, cross_factors
from yomiato.analysis.models.formula.design_matrix import Grouping, ModelDesign, require_variables
from yomiato.analysis.models.formula.variables import Variable
from yomiato.core.errors import YomiatoError


def predict_rows(
    design: ModelDesign, data: pd.DataFrame, coefficients: np.ndarray, modes: Mapping[str, pd.DataFrame]
) -> np.ndarray:
    """Return the linear predictor for `data`. It includes the random effects unless `modes` is empty."""
    formula = design.formula
    predictors = formula.predictors if modes else [variable for term in formula.fixed for variable in term]
    require_variables(formula, predictors + (formula.groups if modes else []), data)
    values: VariableValues = {
        variable: _evaluate_predictor(design, variable, data) for variable in predictors
    }
    _, columns = build_model_columns(formula.fixed, values, design.codings, len(data))
    prediction = coefficients @ columns[design.fixed.is_retained]
    for grouping in design.groupings if modes else []:
        level_indices = _find_level_indices(design, grouping, data)
        columns = np.vstack(
            [
                build_model_columns(term.terms, values, design.codings, len(data))[1]
                for term in grouping.blocks_by_term
            ]
        )
        is_retained = np.concatenate([block.is_retained for block in grouping.blocks])
        effects = modes[grouping.name].to_numpy()[level_indices].T * (level_indices >= 0)
        prediction += (columns[is_retained] * effects).sum(axis=0)
    return prediction


def _find_level_indices(design: ModelDesign, grouping: Grouping, data: pd.DataFrame) -> np.ndarray:
    """Return each row's index among the fitted levels of `grouping`, or -1 for a missing or new level."""
    factors = [
        Factor.from_values(variable.evaluate_values(data, design.transform_state))
        for variable in grouping.variables
    ]
    is_complete = np.all([factor.codes >= 0 for factor in factors], axis=0)
    crossed = cross_factors([factor.select_rows(is_complete) for factor in factors])
    level_indices = np.full(len(data), -1)
    level_indices[is_complete] = crossed.get_label_indices(grouping.factor.labels)
    return level_indices


def _evaluate_predictor(design: ModelDesign, variable: Variable, data: pd.DataFrame) -> np.ndarray | Factor:
    """Evaluate `variable` as the type that it was fitted as, whatever its dtype in `data`."""
    if variable not in design.codings:
        return variable.evaluate_numeric(data, design.transform_state)
    factor = Factor.from_values(variable.evaluate_values(data, design.transform_state))
    levels = design.codings[variable].levels
    if unknown := [label for label in factor.select_rows(factor.codes >= 0).labels if label not in levels]:
        raise YomiatoError(
            f"{variable.name} was fitted without the level {unknown[0]!r}. Use only: {', '.join(levels)}.",
            "unknown-level",
        )
    return factor
