"""Baseline summarizers."""

import numpy as np

from yomiato.summaries.summarizers.document import Summary, SummaryDocument


def summarize_lead(document: SummaryDocument) -> Summary:
    """Select sentences in document order."""
    document.require_capacity()
    return document.build_summary(document.select_within_budget(range(len(document.units))))


def summarize_random(document: SummaryDocument, *, seed: int = 0) -> Summary:
    """Select sentences in a random order."""
    document.require_capacity()
    order = np.random.default_rng(seed).permutation(len(document.units))
    return document.build_summary(document.select_within_budget(order))
