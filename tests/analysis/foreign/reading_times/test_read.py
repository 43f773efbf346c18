import gzip

import pandas as pd
import pytest

from tests.support.reading_time_files import (
    LINGER_RESULTS,
    get_rows,
    write_results_file,
)
from yomiato import YomiatoError, YomiatoWarning, read_results
from yomiato.analysis.foreign.reading_times.read import convert_trial_table
from yomiato.core.errors import Location
from yomiato.core.tables import Table


def test_read_results_reports_participant_in_several_files(tmp_path):
    first, copy = (
        write_results_file(tmp_path, LINGER_RESULTS, "a/1.dat"),
        write_results_file(tmp_path, LINGER_RESULTS, "b/1.dat"),
    )
    assert len(read_results([first, first])) == 5
    with pytest.raises(YomiatoError, match="participant 1 reads item 1 here and in"):
        read_results([first, copy])
    with pytest.warns(YomiatoWarning, match="several files"):
        read_results([first, write_results_file(tmp_path, "1 other 9 a 0 x - 300", "c/1.dat")])


def test_read_results_skips_file_without_reading_times(tmp_path):
    empty = write_results_file(tmp_path, "# age: 30\n", "2.dat")
    with pytest.raises(YomiatoError, match="no reading times"):
        read_results(empty)
    write_results_file(tmp_path, LINGER_RESULTS, "1.dat")
    with pytest.warns(YomiatoWarning, match=r"2\.dat: there are no reading times"):
        assert len(read_results(tmp_path)) == 5


def test_convert_trial_table_derives_role_and_accuracy():
    rows = {
        "participant": ["p1", "p1", "p1"],
        "screen": ["c", "b", "a"],
        "Condition": ["practice", "subject", "filler"],
        "correct": ["0", "1", "0"],
    }
    table = Table(pd.DataFrame(rows, dtype="str"), Location("p1.edf"))
    trials, questions = convert_trial_table(table, ["correct"])
    assert get_rows(trials, "screen condition role trial_accuracy session_accuracy") == [
        ["c", "practice", "practice", 0, 0.5],
        ["b", "subject", "item", 1, 0.5],
        ["a", "filler", "filler", 0, 0.5],
    ]
    assert questions["correct"].tolist() == [False, True, False]
    assert table.rows.columns.tolist() == list(rows)


def read_lines(path):
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [line.decode().rstrip("\r\n") for line in file]


@pytest.mark.filterwarnings("ignore:.*taken as a correction")
def test_read_results_keeps_every_time_in_public_files(data):
    directory = data / "self-paced"
    hindi = [
        line.split() for n in range(1, 21) for line in read_lines(directory / "linger-hindi" / f"{n}.dat")
    ]
    ibex, penn = (
        [line.split(",") for line in read_lines(directory / name)]
        for name in ["ibex-chinese.txt", "pcibex-english.txt"]
    )
    expected = {
        "linger-hindi": [(row[5], row[7]) for row in hindi if row[4].isdigit()],
        "ibex-chinese.txt": [(row[8], row[9]) for row in ibex if "DashedSentence" in row],
        "pcibex-english.txt": [(row[10], row[-4]) for row in penn if "DashedSentence" in row],
        "bccwj-spr2.tsv.gz": [
            line.split("\t")[4:10:5] for line in read_lines(directory / "bccwj-spr2.tsv.gz")[1:]
        ],
    }
    assert list(map(len, expected.values())) == [24_354, 217, 2_492, 136_796]
    for name, pairs in expected.items():
        times = pd.DataFrame([[text.replace("%2C", ","), float(ms)] for text, ms in pairs])
        assert get_rows(read_results(directory / name), "text reading_ms") == times.to_numpy().tolist()
    answers = read_results(directory / "linger-hindi", "questions")
    assert answers["correct"].tolist() == [row[6] == "1" for row in hindi if row[4] == "?"]
