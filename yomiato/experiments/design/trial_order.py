"""Shuffle the trials of one block under the constraints of the `order` settings."""

import itertools
import random
from collections import Counter
from collections.abc import Hashable, Sequence

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.documents import Document
from yomiato.study.settings.study import OrderSettings

MAX_SWAPS = 20_000
WORSE_SWAP_PROBABILITY = 0.002


def list_yes_no_answers(document: Document) -> tuple[bool, ...]:
    """Return the keys of the yes/no questions. Choices are shuffled, so their keys cannot be guessed."""
    return tuple(question.answer for question in document.questions if isinstance(question.answer, bool))


def shuffle_block(documents: Sequence[Document], order: OrderSettings, rng: random.Random) -> list[Document]:
    """Return the items and fillers in a random order. Raise `YomiatoError` if none is found that meets `order`."""
    items, fillers = (
        [document for document in documents if document.role == role] for role in ("item", "filler")
    )
    rng.shuffle(items)
    rng.shuffle(fillers)
    return _remove_long_runs(_interleave_fillers(items, fillers, order.fillers_between, rng), order, rng)


def _interleave_fillers(
    items: list[Document], fillers: list[Document], fillers_between: int, rng: random.Random
) -> list[Document]:
    """Insert `fillers` into the gaps between `items`. Gap i precedes item i.

    The gaps are filled in this order: `fillers_between` in each inner gap, gap 0, empty inner gaps, random gaps.
    """
    inner_gaps = list(range(1, len(items)))
    required_count = len(inner_gaps) * fillers_between
    if required_count > len(fillers):
        raise YomiatoError(
            f"order.fillers_between = {fillers_between} needs {required_count} fillers for {len(items)} items, "
            f"but there are {len(fillers)}. Add fillers, or lower the setting.",
            "no-order",
        )
    gaps = [*inner_gaps * fillers_between, 0]
    if not fillers_between:
        gaps += rng.sample(inner_gaps, len(inner_gaps))
    gaps += rng.choices(range(len(items) + 1), k=len(fillers))
    filler_counts = Counter(gaps[: len(fillers)])
    remaining_fillers, trials = iter(fillers), []
    for gap in range(len(items) + 1):
        trials += [*itertools.islice(remaining_fillers, filler_counts[gap]), *items[gap : gap + 1]]
    return trials


def _remove_long_runs(trials: list[Document], order: OrderSettings, rng: random.Random) -> list[Document]:
    """Remove runs over the limits in `order` by local search, swapping trials of the same role."""
    trials = list(trials)
    conditions = {(trial.experiment, trial.condition) for trial in trials if trial.role == "item"}

    def find_condition_violations() -> list[int]:
        labels = [
            (index, (trial.experiment, trial.condition))
            for index, trial in enumerate(trials)
            if trial.role == "item"
        ]
        return _find_long_runs(labels, order.max_condition_run) if len(conditions) > 1 else []

    def find_answer_violations() -> list[int]:
        labels = [
            (index, answer) for index, trial in enumerate(trials) for answer in list_yes_no_answers(trial)
        ]
        return _find_long_runs(labels, order.max_answer_run)

    violations = find_condition_violations() + find_answer_violations()
    for _ in range(MAX_SWAPS if _can_limit_answer_runs(trials, order) else 0):
        if not violations:
            break
        i = rng.choice(violations)
        j = rng.choice([index for index, trial in enumerate(trials) if trial.role == trials[i].role])
        trials[i], trials[j] = trials[j], trials[i]
        new_violations = find_condition_violations() + find_answer_violations()
        # Occasionally accepting a worse order lets the search leave a local minimum.
        if len(new_violations) <= len(violations) or rng.random() < WORSE_SWAP_PROBABILITY:
            violations = new_violations
        else:
            trials[i], trials[j] = trials[j], trials[i]
    if violations:
        if find_condition_violations():
            label_name, max_run = "condition", order.max_condition_run
        else:
            label_name, max_run = "answer", order.max_answer_run
        raise YomiatoError(
            f"order.max_{label_name}_run = {max_run} cannot be met: no order was found with at most {max_run} "
            f"of one {label_name} in a row. Balance the {label_name}s, or raise the setting.",
            "no-order",
        )
    return trials


def _can_limit_answer_runs(trials: Sequence[Document], order: OrderSettings) -> bool:
    """Return whether the minority answer is frequent enough to limit the runs of the majority answer."""
    counts = Counter(answer for trial in trials for answer in list_yes_no_answers(trial))
    minority_count, majority_count = sorted([counts[True], counts[False]])
    return majority_count <= order.max_answer_run * (minority_count + 1)


def _find_long_runs(labels: Sequence[tuple[int, Hashable]], max_run: int) -> list[int]:
    """Return the trial indices in each window of `max_run` + 1 equal labels, once for each window."""
    runs = ([index for index, _ in run] for _, run in itertools.groupby(labels, key=lambda pair: pair[1]))
    return [
        index
        for run in runs
        for start in range(len(run) - max_run)
        for index in run[start : start + max_run + 1]
    ]
