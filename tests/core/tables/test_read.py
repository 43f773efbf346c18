import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato import YomiatoError, YomiatoWarning
from yomiato.core.tables import delimited, read_table, write_table

cells = (
    st.text("aあ=+-@＝1,;\t\"\n'", min_size=1).filter(str.strip).filter(lambda cell: cell.lstrip("'") == cell)
)


def read_csv_text(tmp_path, text, required=("a",)):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return read_table(tmp_path / "t.csv", required)


@given(st.lists(cells, min_size=1, max_size=5), st.sampled_from(["csv", "tsv", "parquet"]))
def test_read_table_inverts_write_table(tmp_path_factory, texts, suffix):
    path = tmp_path_factory.mktemp("t") / f"t.{suffix}"
    write_table(pd.DataFrame({"a": texts, "b": 1}), path)
    assert read_table(path, ["a", "b"]).rows["a"].tolist() == texts


@pytest.mark.parametrize(
    ("column", "numbers"),
    [
        ("1,5\n２\n.", [1.5, 2, np.nan]),
        ("1,234\n0,5", [1.234, 0.5]),
        ("1.200,25\n1 000 000\n2.000\n#DIV/0!", [1200.25, 1e6, 2000, np.nan]),
        ("1,234.5\n−3", [1234.5, -3]),
    ],
)
def test_parse_numbers_accepts_typed_formats(tmp_path, column, numbers):
    text = "a;b\n" + "".join(f"{cell};x\n" for cell in column.split("\n"))
    assert read_csv_text(tmp_path, text).parse_numbers("a").tolist() == pytest.approx(numbers, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1,234;x", "row 2, column a: .*decimal comma or thousands"),
        ("title\n\na,b\n1,x\nten,x", 'row 5, column a: "ten" is not a number'),
        ("a;b\n1.120;0,5", "row 2, column a: .*may hold thousands"),
        ("a,b\n1,x,y", "row 2: column 3 has a value but no name"),
        ("a,A\n1,2", "two columns are named"),
        ('a,b\n1,"x\n2,y\n3,z', "line 2: a quote"),
    ],
)
def test_ambiguous_input_is_rejected_with_its_location(tmp_path, text, message):
    with pytest.raises(YomiatoError, match=message):
        read_csv_text(tmp_path, text).parse_numbers("a")


def test_infer_column_warns_of_one_word_among_numbers(tmp_path):
    with pytest.warns(YomiatoWarning, match='row 5, column a: "about 4" is not a number'):
        assert read_csv_text(tmp_path, "a\n1\n2\n3\nabout 4").infer_column("a").tolist() == [
            "1",
            "2",
            "3",
            "about 4",
        ]


def test_read_table_keeps_quotes_in_an_unquoted_file(tmp_path):
    assert read_csv_text(tmp_path, 'a\tb\n"Yes," he said.\tx\n').rows["a"].tolist() == ['"Yes," he said.']


@pytest.mark.parametrize("separator", [";", "\t", ","])
@pytest.mark.parametrize("cells", [["412", "1.250", "530"], ["388", "2.034"], ["0", "400", "11.437", "700"]])
def test_parse_numbers_rejects_a_point_that_may_separate_thousands(tmp_path, separator, cells):
    text = f"a{separator}b\n" + "".join(f"{cell}{separator}x\n" for cell in cells)
    with pytest.raises(YomiatoError, match="may hold thousands"):
        read_csv_text(tmp_path, text).parse_numbers("a")


@pytest.mark.parametrize(
    "cells", [["412", "530.125"], ["412.250", "1.500"], ["1", "2.125"], ["1200", "1.125"]]
)
def test_parse_numbers_keeps_three_decimals(tmp_path, cells):
    table = read_csv_text(tmp_path, "a,b\n" + "".join(f"{cell},x\n" for cell in cells))
    assert table.parse_numbers("a").tolist() == list(map(float, cells))


def test_comma_separates_thousands_in_a_comma_separated_file(tmp_path):
    assert read_csv_text(tmp_path, 'a,b\n412,x\n"1,250",x').parse_numbers("a").tolist() == [412, 1250]
    with pytest.raises(YomiatoError, match="decimal comma or thousands"):
        read_csv_text(tmp_path, 'a,b\n412,"0,5"\n"1,250",1').parse_numbers("a")


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ("gap", ["none", "1", "2"], ["none", "1", "2"]),
        ("order", ["AN", "NA"], ["AN", "NA"]),
        ("condition", ["control", "NA"], ["control", "NA"]),
        ("lemma", ["cat", "NA"], ["cat"]),
        ("rating", ["1", "NA"], [1]),
        ("time", ["None", *map(str, range(20))], list(range(20))),
    ],
)
def test_infer_column_separates_labels_from_missing_values(tmp_path, column, cells, expected):
    table = read_csv_text(tmp_path, f"a,{column}\n" + "".join(f"x,{cell}\n" for cell in cells))
    assert table.infer_column(column).dropna().tolist() == expected


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_read_table_reads_r_s_write_table(tmp_path, separator):
    text = '"a"|"b"|"c"\n"1"|"the cat"|NA|3\n"2"|"dog"|"NA"|4\n'.replace("|", separator)
    rows = read_csv_text(tmp_path, text, ["a", "b"]).rows
    assert rows.to_dict("list") == {"a": ["the cat", "dog"], "b": ["", "NA"], "c": ["3", "4"]}


@given(
    st.lists(
        st.lists(st.sampled_from(["1", "a b", '"a,b"', '"NA"', "NA", "", " x", '"x""y"', 'x"y']), max_size=3)
    ),
    st.sampled_from(",\t; "),
    st.sampled_from([["a", "b"], ['"a"', '"b"']]),
    st.booleans(),
)
def test_arrow_parser_equals_the_python_parser(tmp_path_factory, rows, separator, header, is_rectangular):
    rows = [[*row, "1", "2"][:2] for row in rows] if is_rectangular else rows
    text, results = "\n".join(separator.join(row) for row in [header, *rows]), []
    for min_line_count in [0, 1000]:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "MIN_ARROW_LINES", min_line_count)
            try:
                results.append(read_csv_text(tmp_path_factory.mktemp("t"), text, ["a", "b"]).rows.to_dict())
            except YomiatoError as error:
                results.append(error.message)
    assert results[0] == results[1]


def test_data_viewer_column_and_a_variable_of_its_name_stay_apart(tmp_path):
    table = read_csv_text(tmp_path, "trial_index,TRIAL_INDEX\n1,2", ["TRIAL_INDEX"])
    assert table.rows.loc[2].to_dict() == {"trial_index": "1", "TRIAL_INDEX": "2"}
