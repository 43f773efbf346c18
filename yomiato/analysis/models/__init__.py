"""Linear and logistic mixed models, in lme4's formula syntax."""

from yomiato.analysis.models.fitting import fit
from yomiato.analysis.models.formula.parser import parse_formula
from yomiato.analysis.models.model import MixedModel
from yomiato.analysis.models.r_script import ScriptModel, r_script

__all__ = ["MixedModel", "ScriptModel", "fit", "parse_formula", "r_script"]
