import json

import pandas as pd
import pytest

from tests.support.reading_time_files import get_rows
from yomiato import YomiatoError, read_results

WORDS, TIMES = ["<b>雨が</b>", "降った"], [312, 405]
PLUGIN_DATA = {
    "arrays": [{"spr_words": WORDS, "spr_rts": TIMES}],
    "segments": [
        {"results": [{"rt": t, "segment": w} for t, w in zip([900, *TIMES], ["__", *WORDS], strict=True)]}
    ],
    "rows": [
        {"word_number": n, "word": w, "rt_word": t}
        for n, (t, w) in enumerate(zip([900, *TIMES], [None, *WORDS], strict=True))
    ],
}


def write_session(path, readings, *, count=1, **variables):
    trials = [{"trial_type": "instructions", "rt": 5000}]
    trials += [
        {"trial_type": "self-paced-reading", "item": 3, "cond": "a", **reading} for reading in readings
    ]
    trials.append({"trial_type": "html-keyboard-response", "rt": 800, "response": "f", "correct": True})
    trials = [
        trial | variables | {"trial_index": n, "time_elapsed": 9 * n} for n, trial in enumerate(trials)
    ] * count
    if path.suffix == ".json":
        path.write_text(json.dumps(trials, indent=1), encoding="utf-8")
    else:
        cells = [{k: v if isinstance(v, str | None) else json.dumps(v) for k, v in t.items()} for t in trials]
        pd.DataFrame(cells).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("plugin", PLUGIN_DATA)
def test_read_results_reads_each_plugin(tmp_path, plugin, suffix):
    path = write_session(tmp_path / f"a.{suffix}", PLUGIN_DATA[plugin], subject="p1", list="x")
    assert get_rows(
        read_results(path), "participant item condition list unit text reading_ms trial_accuracy"
    ) == [
        ["p1", "3", "a", "x", 1, "雨が", 312, 1],
        ["p1", "3", "a", "x", 2, "降った", 405, 1],
    ]
    assert get_rows(read_results(path, "questions"), "item response correct response_ms") == [
        ["3", "f", True, 800]
    ]


def test_read_results_reads_numbered_times_from_a_directory(tmp_path):
    for name in "ab":
        write_session(tmp_path / f"{name}.csv", [{"rt1": 300, "rt2": 310, "rt10": -1}])
    assert get_rows(read_results(tmp_path), "participant reading_ms") == [
        ["a", 300],
        ["a", 310],
        ["b", 300],
        ["b", 310],
    ]


def test_read_results_maps_arrays_and_takes_items_from_texts(tmp_path):
    path = write_session(tmp_path / "a.csv", [{"w": ["Go", "on"], "t": TIMES, "item": None}], who="p")
    times = read_results(path, columns={"participant": "who", "text": "w", "reading_ms": "t"})
    assert get_rows(times, "participant item trial_accuracy") == [["p", "Go on", 1]] * 2


@pytest.mark.parametrize(
    ("readings", "count", "message"),
    [
        ([{"spr_words": WORDS, "spr_rts": [300]}], 1, "row 3, column spr_words.*one word for each time"),
        ([{"spr_words": WORDS, "spr_rts": "[300, "}], 1, "not a JSON array"),
        ([{"spr_words": WORDS, "spr_rts": [300, "x"]}], 1, "row 3, column reading_ms"),
        (PLUGIN_DATA["arrays"], 2, "row 5: trial_index restarts"),
        ([{"rt": 300}], 1, "jsPsych data.*--column"),
    ],
)
def test_read_results_rejects_invalid_data(tmp_path, readings, count, message):
    with pytest.raises(YomiatoError, match=message):
        read_results(write_session(tmp_path / "a.csv", readings, count=count))


def test_read_results_counts_an_answer_on_every_word_once(tmp_path):
    path = write_session(tmp_path / "a.csv", [{"w": word, "rt": 300, "correct": False} for word in WORDS])
    answers = read_results(path, "questions", columns={"text": "w", "reading_ms": "rt"})
    assert get_rows(answers, "correct response_ms") == [[False, None], [True, 800]]
