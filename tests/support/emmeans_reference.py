"""Ten models, and the follow-up tests that emmeans and lmerTest compute for them."""

import subprocess
from typing import NamedTuple

import numpy as np
import pandas as pd

import yomiato

R_PROGRAM = """
suppressMessages({library(lmerTest); library(emmeans)})
emm_options(lmer.df = "satterthwaite", lmerTest.limit = Inf, msg.interaction = FALSE, msg.nesting = FALSE)
cases <- read.csv("cases.csv", colClasses = "character")
tight <- list(maxfun = 1e5, rhoend = 1e-9)
for (index in seq_len(nrow(cases))) with(cases[index, ], {
  rows <- read.csv(paste0(name, ".csv"), stringsAsFactors = TRUE)
  model <- suppressMessages(if (family == "binomial") {
    glmer(as.formula(formula), rows, binomial, control = glmerControl("bobyqa", optCtrl = tight, tolPwrss = 1e-12))
  } else {
    lmer(as.formula(formula), rows, control = lmerControl("bobyqa", optCtrl = tight))
  })
  factors <- strsplit(factors, " ")[[1]]
  follow_up <- function() {
    grid <- emmeans(model, factors, nesting = NULL)
    list(
      means = summary(grid),
      pairs = summary(pairs(grid, by = if (length(factors) > 1) factors[-1]), adjust = adjust, infer = TRUE),
      terms = if (family == "binomial") joint_tests(model) else anova(model)
    )
  }
  tables <- suppressMessages(follow_up())
  for (part in names(tables)) write.csv(as.data.frame(tables[[part]]), paste0(name, "-", part, ".csv"))
  if (REPEATS > 0) cat(min(replicate(REPEATS, system.time(suppressMessages(follow_up()))[["elapsed"]])), "\\n")
})
"""


class Case(NamedTuple):
    """The first of `factors` is compared within the cells of the others."""

    name: str
    formula: str
    factors: str
    adjust: str = "holm"
    family: str = "gaussian"
    retained_share: float = 0.7

    def make_table(self):
        table = make_factorial_times(len(self.name), self.retained_share)
        return table.query("not (cue == 'weak' and noun == 'person')") if self.name == "empty-cell" else table

    def fit_model(self):
        return yomiato.fit(self.formula, self.make_table(), family=self.family)

    def run_follow_ups(self, model):
        factor, *by = self.factors.split()
        return (
            model.estimate_means([factor, *by]),
            model.compare_means(factor, by, self.adjust),
            model.test_terms(),
        )


INTERCEPTS = "(1 | participant) + (1 | item)"
SLOPES = "(1 + clause | participant) + (1 + clause | item)"
CASES = [
    Case("balanced", f"time_ms ~ clause * noun + {INTERCEPTS}", "clause noun", retained_share=1),
    Case("slopes", f"log(time_ms) ~ clause * noun + {SLOPES}", "clause noun"),
    Case("one-factor", "log(time_ms) ~ cue + (1 + cue | participant) + (1 | item)", "cue", "sidak"),
    Case("three-by-two", f"log(time_ms) ~ cue * clause + {SLOPES}", "cue clause"),
    Case("three-way", f"time_ms ~ cue * clause * group + {SLOPES}", "cue clause group", "bonferroni"),
    Case(
        "covariates",
        f"log(time_ms) ~ cue * length + log(frequency) + poly(trial, 2) + is_long + {INTERCEPTS}",
        "cue",
        "fdr",
    ),
    Case("between", f"log(time_ms) ~ group * cue + {INTERCEPTS}", "group cue", "holm", retained_share=0.3),
    Case("empty-cell", f"log(time_ms) ~ cue * noun + clause + {INTERCEPTS}", "cue noun"),
    Case("logistic", f"correct ~ clause * noun + {INTERCEPTS}", "clause noun", family="binomial"),
    Case(
        "logistic-covariate",
        f"correct ~ cue * clause + length + {INTERCEPTS}",
        "cue clause",
        family="binomial",
    ),
]


def make_factorial_times(seed=0, retained_share=0.7, participant_count=24):
    """Return a row for each participant and item, less a share that depends on the condition."""
    rng = np.random.default_rng(seed)
    participant, item = np.indices((participant_count, 24)).reshape(2, -1)
    version, row_count = participant + item, len(item)
    clause, noun, cue, group = (
        version % 2,
        version // 2 % 2,
        version // 4 % 3,
        np.digitize(participant, [5, 13]),
    )
    length = rng.integers(2, 9, row_count)
    signal = (
        rng.normal(0, 0.25, participant_count)[participant]
        + rng.normal(0, 0.2, 24)[item]
        + (0.06 + rng.normal(0, 0.2, participant_count)[participant] + rng.normal(0, 0.2, 24)[item])
        * (clause - 0.5)
        + rng.normal(0, 0.15, (participant_count, 3))[participant, cue]
        + 0.05 * (cue + clause * noun + group)
        + 0.03 * (length - 5)
    )
    table = pd.DataFrame(
        {
            "participant": [f"p{number:02}" for number in participant],
            "item": [f"i{number:02}" for number in item],
            "clause": np.array(["object", "subject"])[clause],
            "noun": np.array(["body", "person"])[noun],
            "cue": np.array(["none", "strong", "weak"])[cue],
            "group": np.array(["early", "late", "native"])[group],
            "length": length,
            "is_long": (rng.random(row_count) < 0.2).astype(int),
            "trial": rng.integers(1, 60, row_count),
            "frequency": rng.lognormal(5, 1, row_count).round(3),
            "time_ms": np.exp(6 + signal + rng.normal(0, 0.25, row_count)).round(),
            "correct": (rng.logistic(size=row_count) < 0.5 + 3 * signal).astype(int),
        }
    )
    return table[rng.random(row_count) < retained_share ** (1 + clause * noun)]


def run_emmeans(directory, repeats=0):
    """Write R's tables for each case as NAME-means.csv, -pairs.csv and -terms.csv.

    Return each case's shortest time in seconds over `repeats` further runs.
    """
    pd.DataFrame(CASES).to_csv(directory / "cases.csv", index=False)
    for case in CASES:
        case.make_table().to_csv(directory / f"{case.name}.csv", index=False)
    (directory / "run.R").write_text(R_PROGRAM.replace("REPEATS", str(repeats)), encoding="utf-8")
    process = subprocess.run(["Rscript", "run.R"], cwd=directory, capture_output=True, text=True, check=False)
    assert not process.returncode, process.stderr
    return [float(seconds) for seconds in process.stdout.split()]
