"""A parsed formula: its response, fixed terms and random terms."""

from dataclasses import dataclass

from yomiato.analysis.models.formula.variables import Variable

type Term = tuple[Variable, ...]
"""The variables that are multiplied together. The intercept is the empty tuple."""


@dataclass(frozen=True)
class RandomTerm:
    """`(terms | group)`, or `(terms || group)` if not `correlated`."""

    terms: tuple[Term, ...]
    group: Term
    correlated: bool


@dataclass(frozen=True)
class Formula:
    """The result of `parse_formula`. `text` is the formula as it was written."""

    text: str
    response: Variable
    fixed: tuple[Term, ...]
    random: tuple[RandomTerm, ...]

    @property
    def predictors(self) -> list[Variable]:
        """The variables of the fixed terms and the random slopes."""
        terms = [*self.fixed, *(term for random_term in self.random for term in random_term.terms)]
        return list(dict.fromkeys(variable for term in terms for variable in term))

    @property
    def groups(self) -> list[Variable]:
        """The grouping variables."""
        return list(dict.fromkeys(variable for random_term in self.random for variable in random_term.group))

    @property
    def variables(self) -> list[Variable]:
        """The response, the predictors and the grouping variables."""
        return list(dict.fromkeys([self.response, *self.predictors, *self.groups]))

    @property
    def columns(self) -> list[str]:
        """The names of the table columns that the formula reads."""
        return list(dict.fromkeys(column for variable in self.variables for column in variable.columns))
