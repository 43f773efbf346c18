import pytest

from tests.support.reading_time_files import get_rows, write_results_file
from yomiato import YomiatoError, YomiatoWarning, read_results

HEADER = "participant,item,text,reading_ms"
ROWS = ["p,1,the,300", "p,1,end,410", "p,1,the,300", "q,1,the,280"]


def read_rows(directory, *rows, **options):
    return read_results(write_results_file(directory, "\n".join(rows), **options))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([HEADER, *ROWS, *ROWS], r"row 4: the row repeats row 2"),
        ([HEADER, *sorted(ROWS * 2)], "repeats row 2"),
        ([f"{HEADER},unit", "p,1,a,300,1", "p,1,b,310,2", "p,1,a,300,1"], "row 4: the row repeats row 2"),
        (
            [HEADER, "007,1,a,300", "7,2,b,300"],
            'row 3, column participant: "007" and "7" look like one person',
        ),
        ([HEADER, "S1,1,a,300", "s1,2,b,300"], "look like one person"),
        ([HEADER, "p,1,a,300", "p,1,b,-99"], 'row 3, column reading_ms: "-99" is negative'),
        ([HEADER, "p,1,a,0.41"], "not milliseconds"),
        ([HEADER.replace(",", ";"), "p;1;a;380", "p;1;b;1.120"], "may hold thousands"),
    ],
)
def test_read_results_rejects_rows_that_cannot_be_meant(tmp_path, rows, message):
    with pytest.raises(YomiatoError, match=message):
        read_rows(tmp_path, *rows)


def test_read_results_accepts_chance_repeats_and_numbered_trials(tmp_path):
    assert len(read_rows(tmp_path, HEADER, *ROWS)) == 4
    assert len(read_rows(tmp_path, f"{HEADER},trial", "p,1,a,300,1", "p,1,a,300,2")) == 2
    with pytest.warns(YomiatoWarning, match="two people have this id"):
        read_rows(tmp_path, f"{HEADER},unit", "p,1,a,300,1", "p,1,a,350,1")


def test_read_results_compares_ids_across_files(tmp_path):
    paths = [write_results_file(tmp_path, f"{HEADER}\n{name},1,a,300", f"{name}.csv") for name in ["01", "1"]]
    with pytest.raises(YomiatoError, match="look like one person"):
        read_results(paths)


def test_read_results_masks_a_negative_time_that_a_program_logged(tmp_path):
    with pytest.warns(YomiatoWarning, match="negative"):
        times = read_rows(tmp_path, "1 e 1 a 0 x - -7", "1 e 1 a 1 y - 300")
    assert get_rows(times, "reading_ms") == [[None], [300]]


def test_read_results_reads_thousands_after_a_comma(tmp_path):
    assert read_rows(tmp_path, HEADER, "p,1,a,380", 'p,1,b,"1,120"')["reading_ms"].tolist() == [380, 1120]


def test_read_results_excludes_only_rows_that_say_so(tmp_path):
    cells = ["no", "No", "FALSE", "0", "n", "いいえ", "", "NA", "yes", "1", "blink"]
    times = read_rows(
        tmp_path, f"{HEADER},excluded", *(f"p,{n},a,300,{cell}" for n, cell in enumerate(cells))
    )
    assert times["excluded"].dropna().tolist() == ["yes", "1", "blink"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["p,1,NA", "q,1,an"], ["NA", "an"]),
        (["p,1,NA", "p,2,AN"], ["NA", "AN"]),
        (["p,1,x", "q,1,y", "p,9,NA"], ["x", "y", None]),
        (["p,1,NA"], [None]),
    ],
)
def test_read_results_takes_na_as_a_condition_only_within_the_design(tmp_path, cells, expected):
    times = read_rows(
        tmp_path, "participant,item,condition,text,reading_ms", *(f"{row},a,300" for row in cells)
    )
    assert get_rows(times, "condition") == [[value] for value in expected]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_read_results_reads_write_table_output(tmp_path, separator):
    rows = ['"participant" "item" "text" "reading_ms"', '"1" 4 1 "雨が" 350', '"2" 4 1 "降る" NA']
    times = read_rows(tmp_path, *(row.replace(" ", separator) for row in rows))
    assert get_rows(times, "participant text reading_ms") == [["4", "雨が", 350], ["4", "降る", None]]


@pytest.mark.parametrize(("encoding", "words"), [("gbk", "老师 表扬 学生"), ("big5", "老師 表揚 學生")])
def test_read_results_decodes_chinese(tmp_path, encoding, words):
    rows = [f"1 e 1 a {n} {word} - 400" for n, word in enumerate(words.split())]
    assert get_rows(read_rows(tmp_path, *rows, encoding=encoding), "text length") == [
        [w, 2] for w in words.split()
    ]
