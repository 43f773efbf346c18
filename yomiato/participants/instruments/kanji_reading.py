"""Kanji reading, in the manner of 百羅漢: the participant types each word's reading."""

from collections.abc import Sequence

import pandas as pd

from yomiato.participants.instruments.item_bank import (
    InstrumentItem,
    ItemBank,
    normalize_response,
    parse_word_column,
    split_word_list,
)


def read_kanji_items(bank: ItemBank) -> list[InstrumentItem]:
    """Return an item for each word, with its `accepted` readings in hiragana."""
    table = bank.read_file("kanji_reading", ["word", "readings"])
    readings = pd.Series(map(split_word_list, table.rows["readings"]), table.rows.index)
    table.reject_invalid_rows(
        "readings",
        ~readings.map("".join).str.fullmatch("[ぁ-ゖー]+"),
        "is not a reading. Write it in kana, with / between readings",
    )
    words = parse_word_column(table)
    return [{"prompt": word, "accepted": accepted} for word, accepted in zip(words, readings, strict=True)]


def mark_kanji_responses(items: Sequence[InstrumentItem], responses: Sequence[str | None]) -> list[bool]:
    """Return whether each response is an accepted reading of its item."""
    return [
        normalize_response(response or "") in item["accepted"]
        for item, response in zip(items, responses, strict=True)
    ]


def score_kanji_reading(items: Sequence[InstrumentItem], marks: Sequence[bool]) -> dict[str, int]:
    """Return the number of correct readings and the number of items."""
    return {"kanji_reading": sum(marks), "kanji_reading_items": len(items)}
