"""Apply the rules on question accuracy to screens, imported times and responses."""

from dataclasses import replace

import pandas as pd

from yomiato.analysis.measures.metadata import look_up_documents, mark_practice_rows
from yomiato.analysis.quality.exclusion_rules import (
    LOW_ACCURACY,
    LOW_ITEM_ACCURACY,
    LOW_MAZE_ACCURACY,
    evaluate_accuracy_rules,
    flag_rows,
    mark_usable_rows,
    match_keys,
)
from yomiato.analysis.reading_data import TRIAL_COLUMNS, ReadingData
from yomiato.study.settings.cleaning import CleaningSettings

# The table of responses records wrong answers, so only whole sessions and items are excluded from it.
_RESPONSE_KEYS = {
    LOW_ACCURACY: ["participant", "method"],
    LOW_MAZE_ACCURACY: ["participant", "method"],
    LOW_ITEM_ACCURACY: ["participant", "method", "screen", "experiment", "item"],
}


def flag_low_accuracy(data: ReadingData, settings: CleaningSettings) -> ReadingData:
    """Flag the screens and responses that the accuracy rules exclude. Imported times get `item_accuracy`."""
    data = _add_maze_accuracy(data)
    if settings.min_item_accuracy is not None:
        data = _add_item_accuracy(data, settings)
    responses = data.responses
    for table in [data.screens, *data.times.values()]:
        masks = evaluate_accuracy_rules(table, settings)
        for reason, names in _RESPONSE_KEYS.items():
            if reason in masks and len(responses):
                keys = [name for name in names if name in responses and name in table]
                responses = flag_rows(responses, {reason: match_keys(responses, table[masks[reason]], keys)})
    screens = flag_rows(data.screens, evaluate_accuracy_rules(data.screens, settings))
    return replace(data, screens=screens, responses=responses)


def _add_maze_accuracy(data: ReadingData) -> ReadingData:
    """Give the screens of each session that has distractors its proportion of correct choices among them."""
    for method, words in data.times.items():
        if data.has_screens and {"distractor", "correct"} <= set(words):
            screens = data.get_screens(method)
            screens = screens.loc[~mark_practice_rows(data.documents, screens), ["participant", "screen"]]
            accuracy = (
                words[words["distractor"].notna()].merge(screens).groupby("participant")["correct"].mean()
            )
            column = data.screens["participant"].map(accuracy).where(data.screens["method"] == method)
            data = replace(data, screens=data.screens.assign(maze_accuracy=column.astype(float)))
    return data


def _add_item_accuracy(data: ReadingData, settings: CleaningSettings) -> ReadingData:
    if not data.has_screens:
        times = {
            method: table.assign(item_accuracy=_compute_item_accuracy(table, settings))
            for method, table in data.times.items()
        }
        return replace(data, times=times)
    documents = look_up_documents(data.documents.filter(["experiment", "item", "practice"]), data.screens)
    # The screens of a study's trial share its questions.
    screens = data.screens.assign(**documents).drop(columns="screen" if data.units else [])
    return replace(data, screens=data.screens.assign(item_accuracy=_compute_item_accuracy(screens, settings)))


def _compute_item_accuracy(table: pd.DataFrame, settings: CleaningSettings) -> pd.Series:
    """Return the mean `trial_accuracy` of each row's item, over the trials of the participants that remain.

    An item's conditions are pooled, so that excluding it leaves the design balanced.
    """
    is_remaining = mark_usable_rows(table) & ~table.duplicated(
        table.columns.intersection(["method", *TRIAL_COLUMNS])
    )
    is_remaining &= ~evaluate_accuracy_rules(table, settings).get(LOW_ACCURACY, pd.Series(False, table.index))
    keys = [table[name] for name in ["method", "experiment", "item"] if name in table]
    accuracy = table["trial_accuracy"].astype(float).where(is_remaining)
    return accuracy.groupby(keys, dropna=False).transform("mean")
