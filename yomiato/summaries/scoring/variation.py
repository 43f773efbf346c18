"""Measure the similarity of texts written for one document, between participants and between rounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.plotting import create_figure
from yomiato.core.tables import require_columns, to_float_array
from yomiato.summaries.scoring.pairs import TextPairs
from yomiato.summaries.scoring.registry import resolve_score
from yomiato.summaries.scoring.significance import compare_pair_groups
from yomiato.summaries.scoring.word_order import DISTANCE_NORMALIZERS
from yomiato.summaries.sheets import drop_empty_texts
from yomiato.summaries.tokens import TokenCorpus

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The labels are those of Asahara, Kato and Imada (2014).
SCORE_NAMES_BY_LABEL = {
    **{f"n-gram({n})": f"spectrum-{n}" for n in (1, 2, 3, 4)},
    **{f"n-gram(≤{n})": f"spectrum-upto-{n}" for n in (2, 3, 4)},
    **{f"p-mer({p})": f"pmer-{p}" for p in (2, 3, 4)},
    **{f"p-mer(≤{p})": f"pmer-upto-{p}" for p in (2, 3, 4)},
    "Footrule": "spectrum-footrule",
    "Kendall": "spectrum-kendall",
}
UNIT_SUFFIXES = {"char": "c", "morpheme": "m"}
VARIATION_SCORES = [
    f"{label}_{suffix}" for suffix in UNIT_SUFFIXES.values() for label in SCORE_NAMES_BY_LABEL
]
DEFAULT_PLOT_SCORES = ("n-gram(1)_m", "n-gram(2)_m", "p-mer(2)_m", "Kendall_m")
PAIR_TYPE_LABELS = {"people": "P", "rounds": "T"}
TEXT_KEY_COLUMNS = ["task", "document", "participant"]
MAX_PAIRS = 3_000_000
_TEXTS_LOCATION = Location(name="texts")


@dataclass(frozen=True)
class Variation:
    """The result of `measure_variation`.

    Attributes
    ----------
    pairs : pandas.DataFrame
        One row per pair of texts: `task`, `between` ("people" or "rounds"), `document`, the participant and round
        of each text, and the 30 scores.
    """

    pairs: pd.DataFrame

    def group_pairs(self) -> dict[tuple[str, str], pd.DataFrame]:
        """Return the rows of `pairs` by `task` and `between`, in task order."""
        return dict(iter(self.pairs.groupby(["task", "between"], sort=False)))

    def table(self) -> pd.DataFrame:
        """Tabulate the mean and SD of each score.

        Returns
        -------
        pandas.DataFrame
            One row per score, with columns for each task between participants (P) and between rounds (T).
        """
        columns = {
            f"{_format_group_name(*key)} {title}": pairs[VARIATION_SCORES].agg(statistic)
            for key, pairs in self.group_pairs().items()
            for title, statistic in [("Mean", "mean"), ("SD", "std")]
        }
        return pd.DataFrame(columns).rename_axis("score").reset_index()

    def tests(self, permutations: int = 9999, seed: int = 0) -> pd.DataFrame:
        """Test each pair of tasks, and participants against rounds within each task.

        Parameters
        ----------
        permutations : int
            The number of random permutations.
        seed : int
            The random seed.

        Returns
        -------
        pandas.DataFrame
            One row per comparison and score, with the means, the sample sizes, `p_rank_sum`, `p_permutation` and
            `p_permutation_adjusted`.
        """
        groups = self.group_pairs()
        rng = np.random.default_rng(seed)
        tables = [
            compare_pair_groups(groups[first], groups[second], VARIATION_SCORES, permutations, rng).assign(
                first=_format_group_name(*first), second=_format_group_name(*second)
            )
            for first, second in combinations(groups, 2)
            if first[0] == second[0] or first[1] == second[1]
        ]
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["first", "second"])
        return table[["first", "second", *table.columns[:-2]]]

    def plot(self, scores: Sequence[str] = DEFAULT_PLOT_SCORES) -> "Figure":
        """Draw box plots by task.

        Parameters
        ----------
        scores : sequence of str
            The score columns of `pairs` to plot, one per panel.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.

        Raises
        ------
        YomiatoError
            If a score is unknown.
        """
        if unknown_scores := [name for name in scores if name not in VARIATION_SCORES]:
            message = f'Unknown score "{unknown_scores[0]}". Use one of: {", ".join(VARIATION_SCORES)}.'
            raise YomiatoError(message, "unknown-score")
        groups = self.group_pairs()
        column_count = min(len(scores), 2 if len(scores) <= 4 else 5)
        row_count = math.ceil(len(scores) / column_count)
        figure = create_figure(1.5 + 3.2 * column_count, row_count * (0.8 + 0.3 * len(groups)))
        panels = figure.subplots(row_count, column_count, sharey=True, squeeze=False).ravel()
        for panel, name in zip(panels, scores, strict=False):
            for index, ((_, between), pairs) in enumerate(groups.items()):
                panel.boxplot(
                    pairs[name],
                    positions=[-index],
                    orientation="horizontal",
                    widths=0.6,
                    patch_artist=True,
                    boxprops={"facecolor": "#9ecae1" if between == "people" else "#fdd0a2"},
                    medianprops={"color": "black"},
                    flierprops={"markersize": 2, "markeredgecolor": "gray"},
                )
            panel.set(title=name, xlim=(-0.02, 1.02))
        panels[0].set_yticks(-np.arange(len(groups)), [_format_group_name(*key) for key in groups])
        for panel in panels[len(scores) :]:
            panel.set_visible(False)
        figure.supxlabel(
            "Score of a pair of texts. (P): two people. (T): one person's rounds.", fontsize="medium"
        )
        return figure


def _format_group_name(task: str, between: str) -> str:
    return f"{task}({PAIR_TYPE_LABELS[between]})"


def measure_variation(texts: pd.DataFrame) -> Variation:
    """Score the pairs of texts that were written for the same task and document.

    Participants are compared on their earliest text. All rounds of one participant are compared with each other.

    Parameters
    ----------
    texts : pandas.DataFrame
        The columns `task`, `document`, `participant`, `text` and, optionally, `round`. Rows with no text are
        dropped, with a warning.

    Returns
    -------
    Variation
        The 30 scores of every pair, with methods for tables, tests and plots.

    Raises
    ------
    YomiatoError
        If a key is missing or duplicated, or there are no pairs or more than 3 million.
    """
    texts = _prepare_texts(texts)
    pairs = _list_pairs(texts)
    left, right = pairs["left"].to_numpy(), pairs["right"].to_numpy()
    scores = {}
    for unit, suffix in UNIT_SUFFIXES.items():
        corpus = TokenCorpus(texts["text"], unit)
        forward, backward = TextPairs(corpus, left, right), TextPairs(corpus, right, left)
        # The longest p-mers come first, because their cached counts include the shorter ones.
        for label, name in reversed(SCORE_NAMES_BY_LABEL.items()):
            # Alignment is asymmetric, so both directions are averaged to make the row order irrelevant.
            directions = [forward, backward] if name.endswith(tuple(DISTANCE_NORMALIZERS)) else [forward]
            values = [resolve_score(name)(direction).value for direction in directions]
            scores[f"{label}_{suffix}"] = np.mean(values, axis=0)
    first, second = (texts.iloc[indices].reset_index(drop=True) for indices in (left, right))
    columns = [
        first["task"],
        pairs["between"],
        first["document"],
        first[["participant", "round"]].add_suffix("_1"),
        second[["participant", "round"]].add_suffix("_2"),
        pd.DataFrame(scores)[VARIATION_SCORES],
    ]
    return Variation(pd.concat(columns, axis=1))


def _prepare_texts(texts: pd.DataFrame) -> pd.DataFrame:
    """Validate `texts`, and sort it by task (in order of appearance), document, participant and round."""
    require_columns(texts, [*TEXT_KEY_COLUMNS, "text"], _TEXTS_LOCATION)
    texts = drop_empty_texts(texts, _TEXTS_LOCATION)
    rounds = to_float_array(texts, "round", _TEXTS_LOCATION, allow_missing=False) if "round" in texts else 1
    texts = texts.assign(round=rounds)
    if (is_missing := texts[TEXT_KEY_COLUMNS].isna().any(axis=1)).any():
        message = "the task, document or participant is missing. Enter it."
        raise YomiatoError(message, "missing-key", _TEXTS_LOCATION.narrow(row=is_missing.idxmax()))
    if (is_duplicate := texts.duplicated([*TEXT_KEY_COLUMNS, "round"])).any():
        raise YomiatoError(
            "an earlier row has the same task, document, participant and round. Number the rounds, or remove one.",
            "duplicate-text",
            _TEXTS_LOCATION.narrow(row=is_duplicate.idxmax()),
        )
    texts = texts.assign(task_order=pd.factorize(texts["task"])[0])
    return texts.sort_values(["task_order", "document", "participant", "round"], ignore_index=True)


def _list_pairs(texts: pd.DataFrame) -> pd.DataFrame:
    """Return each pair's type (`between`) and its two row indices in `texts` (`left` and `right`)."""
    groups = [
        (between, rows.index.to_numpy())
        for _, task in texts.groupby("task", sort=False)
        for between, grouped_rows in [
            ("people", task.drop_duplicates(TEXT_KEY_COLUMNS).groupby("document")),
            ("rounds", task[task.duplicated(TEXT_KEY_COLUMNS, keep=False)].groupby(TEXT_KEY_COLUMNS)),
        ]
        for _, rows in grouped_rows
    ]
    pair_counts = [math.comb(len(indices), 2) for _, indices in groups]
    if not sum(pair_counts):
        message = "No two texts have the same task and document, so there is nothing to compare."
        raise YomiatoError(message, "no-pairs")
    if sum(pair_counts) > MAX_PAIRS:
        message = (
            f"There are {sum(pair_counts):,} pairs, and the limit is {MAX_PAIRS:,}. Sample the participants."
        )
        raise YomiatoError(message, "too-many-pairs")
    left, right = np.hstack([indices[np.array(np.triu_indices(len(indices), 1))] for _, indices in groups])
    pair_types = np.repeat([between for between, _ in groups], pair_counts)
    return pd.DataFrame({"between": pair_types, "left": left, "right": right})
