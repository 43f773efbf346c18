"""Multi-objective sentence selection by NSGA-II (Ogura). The registry imports this module, and pymoo, on first use."""

from collections import Counter
from dataclasses import replace
from statistics import fmean
from typing import Any, override

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.config import Config
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.optimize import minimize

from yomiato.core.errors import YomiatoError
from yomiato.summaries.summarizers.document import Summary, SummaryDocument

OBJECTIVES = ("position", "frequency", "distinct_words")
MIN_MUTATION_RATE = 0.005

# pymoo would print this notice to standard output, where the summary goes.
Config.warnings["not_compiled"] = False


class SentenceSelectionProblem(Problem):
    """An optimization problem with one Boolean gene per sentence."""

    def __init__(self, document: SummaryDocument) -> None:
        super().__init__(n_var=len(document.units), n_obj=len(OBJECTIVES), xl=0, xu=1, vtype=bool)
        self.terms, self.term_count = document.terms, max(document.frequencies.total(), 1)
        text_lengths = Counter(sentence.text_index for sentence in document.sentences).values()
        self.position = np.array([max(1 / i, 1 / (n - i + 1)) for n in text_lengths for i in range(1, n + 1)])
        means = [fmean([document.frequencies[term] for term in terms] or [0]) for terms in self.terms]
        self.frequency = np.array(means) / self.term_count

    def compute_objectives(self, selected: np.ndarray) -> list[float]:
        """Return the values of `OBJECTIVES` for the sentence indices in `selected`."""
        distinct_count = len({term for index in selected for term in self.terms[index]})
        return [
            self.position[selected].sum(),
            self.frequency[selected].sum(),
            distinct_count / self.term_count,
        ]

    @override
    def _evaluate(self, genes: np.ndarray, out: dict, *args: Any, **kwargs: Any) -> None:
        out["F"] = -np.array([self.compute_objectives(np.flatnonzero(row)) for row in genes]).round(12)


class BudgetRepair(Repair):
    """Drop random sentences until a selection fits the budget, then add any that still fit.

    Adding a sentence never lowers an objective.
    """

    def __init__(self, document: SummaryDocument, seed: int) -> None:
        super().__init__()
        self.document, self.rng = document, np.random.default_rng(seed)

    @override
    def _do(self, problem: Problem, genes: np.ndarray, **kwargs: Any) -> np.ndarray:
        repaired = np.zeros(genes.shape, dtype=bool)
        for row, order in zip(repaired, np.argsort(self.rng.random(genes.shape) - genes), strict=True):
            row[self.document.select_within_budget(order.tolist())] = True
        return repaired


def summarize_nsga2(
    document: SummaryDocument, *, seed: int = 0, population: int = 50, generations: int = 50
) -> Summary:
    """Select the Pareto-optimal point nearest to the ideal, with each objective divided by its maximum."""
    if not (4 <= population <= 1000 and 1 <= generations <= 10_000):
        raise YomiatoError(
            "`population` must be from 4 to 1,000 and `generations` from 1 to 10,000, "
            f"got {population} and {generations}.",
            "invalid-option",
        )
    document.require_capacity()
    problem, repair = SentenceSelectionProblem(document), BudgetRepair(document, seed)
    algorithm = NSGA2(
        pop_size=population,
        sampling=repair._do(problem, np.zeros((population, problem.n_var))),
        crossover=UniformCrossover(prob=1.0),
        mutation=BitflipMutation(prob_var=max(MIN_MUTATION_RATE, 1 / problem.n_var)),
        repair=repair,
    )
    # A short text has few distinct summaries, and pymoo would retry 100 times per generation to find new ones.
    algorithm.mating.n_max_iterations = 2
    result = minimize(problem, algorithm, ("n_gen", generations), seed=seed, copy_algorithm=False)
    values = -result.F
    distances = np.linalg.norm(1 - values / np.maximum(values.max(axis=0), 1e-12), axis=1)
    front = [
        replace(
            document.build_summary(np.flatnonzero(result.X[index])),
            objectives=dict(zip(OBJECTIVES, values[index].tolist(), strict=True)),
        )
        for index in np.argsort(distances, kind="stable")
    ]
    return replace(front[0], front=tuple(front))
