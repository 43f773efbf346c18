"""Map method names to summarizers, and validate their options."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from numbers import Integral
from pkgutil import resolve_name
from typing import Any

from yomiato.core.errors import YomiatoError
from yomiato.core.normalization import normalize_keyword
from yomiato.stimuli.text import Text
from yomiato.summaries.summarizers.document import Budget, Summary, SummaryDocument

# Each is imported on first use, because some depend on libraries that take a second to load.
SUMMARIZERS = {
    "lexrank": "lexrank:summarize_lexrank",
    "nsga2": "nsga2:summarize_nsga2",
    "tree-knapsack": "trees.selection:summarize_rooted_knapsack",
    "any-root-knapsack": "trees.selection:summarize_any_root_knapsack",
    "knapsack": "trees.selection:summarize_unconstrained_knapsack",
    "nested-knapsack": "trees.selection:summarize_nested_knapsack",
    "compressive": "compressive:summarize_compressive",
    "reader": "reading_time:summarize_by_reading_time",
    "oracle": "oracle:summarize_oracle",
    "tree-oracle": "oracle:summarize_tree_oracle",
    "lead": "baselines:summarize_lead",
    "random": "baselines:summarize_random",
}


def normalize_summarizer_name(method: str) -> str:
    """Return the key of `SUMMARIZERS` for `method`, ignoring case, width and separators."""
    if (name := normalize_keyword(str(method)).replace("_", "-")) not in SUMMARIZERS:
        raise YomiatoError(
            f'Unknown method "{method}". Use one of: {", ".join(SUMMARIZERS)}.', "unknown-method"
        )
    return name


@cache
def _load_summarizer(method: str) -> Callable[..., Summary]:
    return resolve_name(f"{__package__}.{SUMMARIZERS[normalize_summarizer_name(method)]}")


@cache
def get_summarizer_options(method: str) -> Mapping[str, bool]:
    """Map each option of `method` to whether it is required."""
    _, *parameters = inspect.signature(_load_summarizer(method)).parameters.values()
    return {parameter.name: parameter.default is parameter.empty for parameter in parameters}


def summarize(
    text: str | Text | Iterable[str | Text],
    method: str = "lexrank",
    *,
    max_chars: int | None = None,
    max_words: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Summary:
    """Generate an extractive summary within a length budget.

    Parameters
    ----------
    text : str, Text or iterable of them
        One text, or several to summarize together.
    method : str
        "lexrank", "nsga2", "tree-knapsack", "any-root-knapsack", "knapsack", "nested-knapsack", "compressive",
        "reader", "oracle", "tree-oracle", "lead" or "random".
    max_chars, max_words : int, optional
        The budget. Give exactly one of the two.
    seed : int
        The random seed, for "nsga2" and "random".
    **options
        `mmr` for "lexrank"; `population` and `generations` for "nsga2"; `query` for "compressive"; `times`,
        `participant`, `item` and `condition` for "reader"; `references`, `n` and `unit` for the oracles.

    Returns
    -------
    Summary
        The summary, in document order.

    Raises
    ------
    YomiatoError
        If the method, an option or the budget is invalid, the text is empty or too long, or no unit fits the budget.

    Examples
    --------
    >>> str(summarize("The market opened. Rain fell.", "lead", max_words=3))
    'The market opened.'
    """
    is_required = get_summarizer_options(method)
    if unknown_options := options.keys() - is_required.keys():
        raise YomiatoError(
            f'Method "{method}" has no option {min(unknown_options)}. '
            f"Its options: {', '.join(is_required) or 'none'}.",
            "unknown-option",
        )
    if missing_options := [name for name in is_required if is_required[name] and options.get(name) is None]:
        message = (
            f'Method "{method}" requires the option {missing_options[0]}. Give it, or choose another method.'
        )
        raise YomiatoError(message, "missing-option")
    if not isinstance(seed, Integral) or seed < 0:
        raise YomiatoError(f"`seed` must be a non-negative integer, got {seed!r}.", "invalid-option")
    if "seed" in is_required:
        options["seed"] = seed
    document = SummaryDocument.from_texts(text, Budget.from_limits(max_chars, max_words))
    return _load_summarizer(method)(document, **options)
