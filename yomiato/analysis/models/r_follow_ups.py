"""Generate the R statements that repeat a model's follow-up tests."""

from collections.abc import Iterable, Iterator, Mapping

from yomiato.analysis.models.follow_ups import FollowUps
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.analysis.models.formula.variables import Variable
from yomiato.analysis.models.inference.reference_grid import average_covariate, find_factor
from yomiato.analysis.models.r_syntax import format_r_numbers, format_r_string

FOLLOW_UP_PREAMBLE = """\
# The follow-up tests go into the lists below. Marginal means and comparisons need the package emmeans.
term_tests <- means <- comparisons <- equivalence <- reliability <- adjusted_p <- list()
has_emmeans <- requireNamespace("emmeans", quietly = TRUE)
if (has_emmeans) {
  emmeans::emm_options(lmer.df = "satterthwaite", lmerTest.limit = Inf, msg.interaction = FALSE)
} else {
  message("emmeans is not installed, so marginal means and comparisons are skipped.")
}

test_terms <- function(model) {
  if (inherits(model, "lmerModLmerTest")) return(print(anova(model)))
  # Under sum coding, a term's type III hypothesis is that its own coefficients are zero, unless a cell is empty.
  frame <- model.frame(model)
  for (name in names(Filter(is.factor, frame))) attr(frame[[name]], "contrasts") <- "contr.sum"
  columns <- model.matrix(terms(model), frame)
  if (ncol(columns) != nrow(coef(summary(model)))) return(message("The design is incomplete: no type III tests."))
  to_sum <- qr.solve(columns, model.matrix(model))
  labels <- attr(terms(model), "term.labels")
  df <- if (family(model)$family == "gaussian") df.residual(model) else Inf
  print(t(sapply(setNames(seq_along(labels), labels), function(index) {
    rows <- to_sum[attr(columns, "assign") == index, , drop = FALSE]
    estimates <- rows %*% coef(summary(model))[, 1]
    f <- sum(estimates * solve(rows %*% as.matrix(vcov(model)) %*% t(rows), estimates)) / nrow(rows)
    c(F = f, df1 = nrow(rows), df2 = df, p = pf(f, nrow(rows), df, lower.tail = FALSE))
  })))
}
# `covariates` holds the value at which each transformed covariate is held.
build_grid <- function(model, factors, covariates) {
  frame <- model.frame(model)
  for (name in names(covariates)) frame[[name]][] <- rep(covariates[[name]], each = nrow(frame))
  emmeans::emmeans(model, factors, data = frame, nesting = NULL)
}
estimate_means <- function(...) if (has_emmeans) print(summary(build_grid(...)))
compare_means <- function(model, factors, by, adjust, covariates) if (has_emmeans) {
  differences <- pairs(build_grid(model, c(factors, by), covariates), by = by, reverse = TRUE)
  print(summary(differences, adjust = adjust, infer = TRUE))
}
test_equivalence <- function(terms, bound, df) {
  terms <- terms[rownames(terms) != "(Intercept)", , drop = FALSE]
  if ("df" %in% colnames(terms)) df <- terms[, "df"]
  print(setNames(pt((abs(terms[, 1]) - bound) / terms[, 2], df), rownames(terms)))
}
# The splits are random, so the result equals yomiato's to about 0.02.
estimate_reliability <- function(model, factor, participant, item) {
  frame <- model.frame(model)
  trial <- if (is.null(item)) seq_len(nrow(frame)) else interaction(frame[item])
  trials <- aggregate(frame[[1]], list(participant = frame[[participant]], level = frame[[factor]], trial), mean)
  halves <- lapply(split(trials, trials$level), function(rows) sapply(split(rows$x, rows$participant), function(x) {
    if (length(x) < 2) return(matrix(NA, 2, 500))
    replicate(500, { x <- sample(x); c(mean(x[c(TRUE, FALSE)]), mean(x[c(FALSE, TRUE)])) })
  }, simplify = "array"))
  r <- sapply(halves[-1], function(level) mean(apply(level - halves[[1]], 2, function(effects) {
    cor(effects[1, ], effects[2, ], use = "complete.obs")
  }), na.rm = TRUE))
  print(2 * r / (1 + abs(r)))
}
adjust_over_grid <- function(names, adjust) {
  terms <- setdiff(unlist(lapply(coefficients[names], rownames)), "(Intercept)")
  print(do.call(rbind, sapply(terms, simplify = FALSE, function(term) {
    p <- sapply(coefficients[names], function(table) table[match(term, rownames(table)), ncol(table)])
    if (adjust == "sidak") 1 - (1 - p)^length(p) else p.adjust(p, adjust, length(p))
  })))
}
"""


def generate_follow_up_lines(
    name: str, design: ModelDesign, follow_ups: FollowUps, identifiers: Mapping[Variable, str]
) -> Iterator[str]:
    """Yield the statements for the model `name`, which is an R string literal."""

    def format_factors(names: Iterable[str]) -> str:
        return format_r_strings(identifiers[_find_variable(design, factor)] for factor in names)

    model = f"models[[{name}]]"
    # emmeans would take the mean of a transformed column, whereas the reference is the transformed mean.
    references = [
        f"{identifiers[variable]} = {format_r_numbers(average_covariate(design, variable, {}, 1).ravel())}"
        for variable in design.fixed_values
        if variable not in design.codings and variable.name not in variable.columns
    ]
    covariates = f"list({', '.join(references)})"
    if len(follow_ups.term_tests):
        yield f"term_tests[[{name}]] <- test_terms({model})"
    if follow_ups.mean_factors:
        yield f"means[[{name}]] <- estimate_means({model}, {format_factors(follow_ups.mean_factors)}, {covariates})"
    adjust = format_r_string(follow_ups.adjust)
    yield from _format_list(
        f"comparisons[[{name}]]",
        [
            f"compare_means({model}, {format_factors(factors)}, {format_factors(by)}, {adjust}, {covariates})"
            for factors, by in follow_ups.comparisons
        ],
    )
    if len(tests := follow_ups.equivalence):
        bound = format_r_numbers(tests["bound"].iloc[:1])
        # Only lmerTest's table of coefficients has degrees of freedom.
        df = format_r_numbers(tests["df"].iloc[:1]) if not design.groupings else "Inf"
        yield f"equivalence[[{name}]] <- test_equivalence(coefficients[[{name}]], {bound}, {df})"
    groups = {grouping.variables[-1].name: grouping.variables for grouping in design.groupings}
    participant, item = (
        format_r_strings(identifiers[variable] for variable in groups.get(group, ())[start:])
        for group, start in [("participant", -1), ("item", 0)]
    )
    yield from _format_list(
        f"reliability[[{name}]]",
        [
            f"estimate_reliability({model}, {format_factors([factor])}, {participant}, {item})"
            for factor in follow_ups.reliability
        ],
    )


def format_r_strings(texts: Iterable[str]) -> str:
    """Format `texts` as a character vector, which is NULL if there are none."""
    return f"c({', '.join(map(format_r_string, texts))})"


def _find_variable(design: ModelDesign, name: str) -> Variable:
    factor = find_factor(design, name)
    if isinstance(factor, Variable):
        return factor
    return next(variable for variable in design.fixed_values if factor in variable.columns)


def _format_list(target: str, elements: list[str]) -> Iterator[str]:
    if elements:
        yield f"{target} <- list(\n  " + ",\n  ".join(elements) + "\n)"
