"""Reading span: the participant reads a set of sentences aloud, then recalls each one's underlined target."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from statistics import fmean

from yomiato.core.errors import YomiatoError
from yomiato.core.tables import Table
from yomiato.participants.instruments.item_bank import (
    InstrumentItem,
    ItemBank,
    normalize_response,
    parse_word_column,
    split_word_list,
)
from yomiato.stimuli.segmentation import segment

MIN_SETS_PER_SIZE = 3


def read_span_items(bank: ItemBank) -> list[InstrumentItem]:
    """Return an item for each sentence. A set is a run of rows, and an empty `set` cell continues the run."""
    table = bank.read_file("reading_span", ["set", "sentence", "target"], ["readings", "practice"])
    set_labels = table.parse_labels("set").replace("", None).ffill()
    table.reject_invalid_rows("set", set_labels.isna(), "is empty. Number the sets")
    rows = table.rows.assign(
        set=(set_labels != set_labels.shift()).astype(int).cumsum(),
        sentence=parse_word_column(table, "sentence", unique=False),
        target=parse_word_column(table, "target", unique=False),
        practice=table.parse_flags("practice").fillna(False) if "practice" in table.rows else False,
    )
    rows["practice"] = rows.groupby("set")["practice"].transform("any")
    table.reject_invalid_rows("target", rows.duplicated(["set", "target"]), "is twice in its set. Change one")
    items = [_parse_item(table, row, cells) for row, cells in rows.to_dict("index").items()]
    _validate_set_sizes(table, items)
    return items


def _validate_set_sizes(table: Table, items: Sequence[InstrumentItem]) -> None:
    counts_by_size = Counter(map(len, _group_scored_sets(items)))
    set_counts = set(counts_by_size.values())
    has_consecutive_sizes = sorted(counts_by_size) == list(range(2, len(counts_by_size) + 2))
    if not has_consecutive_sizes or len(set_counts) != 1 or min(set_counts) < MIN_SETS_PER_SIZE:
        actual = (
            ", ".join(f"{count} of size {size}" for size, count in sorted(counts_by_size.items())) or "none"
        )
        raise YomiatoError(
            f"apart from practice, its sets are {actual}. Give every size from 2 sentences up "
            f"the same number of sets: usually 5, and at least {MIN_SETS_PER_SIZE}.",
            "unbalanced-span-sets",
            table.location,
        )


def _parse_item(table: Table, row: int, cells: Mapping) -> InstrumentItem:
    sentence, target = cells["sentence"], cells["target"]
    marked_target = f"{{{target}}}" if f"{{{target}}}" in sentence else target
    if (match_count := sentence.count(marked_target)) != 1:
        hint = "Put { } around the one to underline" if match_count else "Spell it as the sentence does"
        message = f'"{target}" is in the sentence {match_count} times. {hint}.'
        raise YomiatoError(message, "span-target-not-unique", table.get_location(row, "target"))
    before, _, after = sentence.partition(marked_target)
    accepted = [normalize_response(target), *split_word_list(cells.get("readings", ""))]
    if (reading := _find_dictionary_reading(before, target, after)) is not None:
        accepted.append(reading)
    return {
        "prompt": target,
        "before": before,
        "after": after,
        "accepted": list(dict.fromkeys(accepted)),
        "set": cells["set"],
        "practice": cells["practice"],
    }


def _find_dictionary_reading(before: str, target: str, after: str) -> str | None:
    """Return the reading of `target` in its sentence, if it has one, because recall may be typed in kana."""
    start, end = len(before), len(before + target)
    sentence_units = segment(before + target + after).layer("suw")
    units = [unit for unit in sentence_units if start <= unit.start and unit.end <= end]
    if sum(unit.end - unit.start for unit in units) != len(target) or not all(unit.reading for unit in units):
        return None
    return normalize_response("".join(unit.reading for unit in units))


def group_span_sets(items: Sequence[InstrumentItem]) -> list[list[int]]:
    """Return the indices of each set's items."""
    return [list(run) for _, run in groupby(range(len(items)), lambda index: items[index]["set"])]


def _group_scored_sets(items: Sequence[InstrumentItem]) -> list[list[int]]:
    return [indices for indices in group_span_sets(items) if not items[indices[0]]["practice"]]


def mark_span_responses(items: Sequence[InstrumentItem], responses: Sequence[str | None]) -> list[bool]:
    """Return whether each target was recalled. Within a set, `responses` are in the order of recall."""
    marks: list[bool] = []
    for indices in group_span_sets(items):
        targets = [items[index]["accepted"] for index in indices]
        marks += _mark_set(targets, [responses[index] or "" for index in indices])
    return marks


def _mark_set(targets: Sequence[Sequence[str]], responses: Iterable[str]) -> list[bool]:
    """Accept any order, except that the last target scores 0 if it is recalled first and other words follow."""
    words = [word for response in responses for word in _split_response(response, targets)]
    marks = [False] * len(targets)
    for word in words:
        if matches := [
            index for index, accepted in enumerate(targets) if word in accepted and not marks[index]
        ]:
            marks[min(matches, key=lambda index: targets[index][0] != word)] = True
    starts_with_last = len(set(words)) > 1 and words[0] in targets[-1]
    if starts_with_last and not any(words[0] in accepted for accepted in targets[:-1]):
        marks[-1] = False
    return marks


def _split_response(response: str, targets: Sequence[Sequence[str]]) -> list[str]:
    """Return the words of `response`. Participants sometimes type several into one field."""
    word = normalize_response(response)
    return [word] if any(word in accepted for accepted in targets) else split_word_list(response)


def score_reading_span(items: Sequence[InstrumentItem], marks: Sequence[bool]) -> dict[str, float]:
    """Return the classic span and the three continuous scores, without the practice sets."""
    marks_by_set = [[marks[index] for index in indices] for indices in _group_scored_sets(items)]
    return {
        "reading_span": compute_classic_span(marks_by_set),
        "reading_span_words": sum(map(sum, marks_by_set)),
        "reading_span_proportion": fmean(map(fmean, marks_by_set)),
        "reading_span_perfect_words": sum(len(set_marks) for set_marks in marks_by_set if all(set_marks)),
    }


def compute_classic_span(marks_by_set: Iterable[Sequence[bool]]) -> float:
    """Return the last set size passed before the first failed size, plus 0.5 if that size failed by one set.

    A size is passed when a majority of its sets, such as three of five, are recalled perfectly.
    """
    is_perfect_by_size = defaultdict(list)
    for set_marks in marks_by_set:
        is_perfect_by_size[len(set_marks)].append(all(set_marks))
    for size, is_perfect in sorted(is_perfect_by_size.items()):
        if (missing_count := len(is_perfect) // 2 + 1 - sum(is_perfect)) > 0:
            return size - (0.5 if missing_count == 1 else 1.0)
    return float(max(is_perfect_by_size))
