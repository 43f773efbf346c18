"""Convert files of reading times to `ReadingData`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from yomiato.analysis.foreign.identity import ItemSource
from yomiato.analysis.foreign.reading_times.read import read_result_tables
from yomiato.analysis.reading_data import ReadingData
from yomiato.study.paradigms import EYE_TRACKING, SELF_PACED

COLUMN_DEFINITIONS = {
    "makes_sense": "In Linger's stop-making-sense task, 1 while the reader judged that the sentence made sense.",
    "label": "The trial's type in Ibex, or its label in PCIbex.",
    "question_tag": "The question's tag in Linger, or the name of the element that took the answer in PCIbex.",
    "period": "The interest period, or the number of the text within its trial.",
    "button": "The button that ended the trial, in a DA1 file.",
    "character": "The fixated character's position in its line, from 0, in a DA1 file.",
    "response": "The answer, as the file gives it.",
    "reading_ms": "The reading time, as the file gives it.",
    "unit": "The unit's position in its text, as the file numbers it.",
    "region": "The region's name or tag, as the file gives it.",
}
"""The codebook's definitions of the columns that imported files add or redefine."""


def load_reading_times(
    paths: Sequence[Path], columns: Mapping[str, str], items: ItemSource, key_elements: Sequence[str]
) -> ReadingData:
    """Read the files that `read_results` reads, with its options."""
    times, responses = read_result_tables(paths, columns, items, key_elements)
    paradigm = SELF_PACED if SELF_PACED.total_time_measure in times else EYE_TRACKING
    return ReadingData(times={paradigm.name: times}, responses=responses)
