import pytest

from tests.support.reading_time_files import LONG_TABLE, LONG_TABLE_COLUMNS, get_rows, write_results_file
from yomiato import YomiatoError, YomiatoWarning, read_results


def test_read_results_maps_long_table_columns(tmp_path):
    path = write_results_file(
        tmp_path, "Experiment 1\n\n" + LONG_TABLE.replace(",", ";"), "times.csv", "cp932"
    )
    names = LONG_TABLE_COLUMNS | {"correct": "ACC"}
    assert get_rows(
        read_results(path, columns=names), "participant unit length reading_ms practice freq user_text"
    ) == [
        ["007", 1, 3, 410.5, False, 3.2, "x"],
        ["007", 2, 4, None, False, 2.5, "x"],
        ["007", 1, 2, 300, True, 1.5, "y"],
    ]
    assert get_rows(read_results(path, "questions", columns=names), "item correct") == [["1", True]]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({}, 'no column "participant".*--column'),
        ({"participant": "subj"}, 'no column "reading_ms".*RT'),
        ({"RT": "reading_ms"}, "not a standard column"),
        (LONG_TABLE_COLUMNS | {"reading_ms": "word"}, "row 2, column reading_ms.*not a number"),
        (LONG_TABLE_COLUMNS | {"unit": "freq"}, "not an integer"),
    ],
)
def test_read_results_rejects_invalid_column_mapping(tmp_path, names, message):
    with pytest.raises(YomiatoError, match=message):
        read_results(write_results_file(tmp_path, LONG_TABLE), columns=names)


def test_read_results_prefixes_conflicting_columns(tmp_path):
    path = write_results_file(
        tmp_path, "id,user_id,item,text,reading_ms,role,correct,length\n1,u,1,abc,300,agent,Y,-0.5"
    )
    with pytest.warns(YomiatoWarning, match="renamed to user_"):
        times = read_results(path, columns={"participant": "id"})
    assert get_rows(times, "participant role user_role user_correct length") == [
        ["1", "item", "agent", "Y", 3]
    ]
    assert "trial_accuracy" not in times


def test_read_results_normalizes_float_ids_and_rejects_totals_row(tmp_path):
    table = "participant,item,text,reading_ms\n7.0,1.0,a,300\n7.0,1.1,b,300\n"
    assert get_rows(read_results(write_results_file(tmp_path, table)), "participant item") == [
        ["7", "1.0"],
        ["7", "1.1"],
    ]
    with pytest.raises(YomiatoError, match=r"row 4.*totals"):
        read_results(write_results_file(tmp_path, table + "Total,2.1,,600"))
