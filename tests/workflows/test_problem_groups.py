from tests.support.study_factory import write_test_study
from yomiato.core.errors import Location, Problem
from yomiato.workflows.problem_groups import group_warnings


def test_check_prints_a_repeated_warning_once_with_its_rows(tmp_path, cli):
    rows = [f"{row},{'あの|' if row == 6 else ''}{{a:窓{row}が}}|開いた。" for row in range(2, 10)]
    write_test_study(tmp_path, "\n".join(["item,text", *rows]))
    output = cli("check", tmp_path).output
    assert output.count("edge of a line") == 1
    assert "row 2, column text" in output
    assert "Also in 6 more rows: 3-5, 7-9." in output


def test_group_warnings_keeps_errors_and_different_warnings():
    problems = [
        *(Problem("a", Location("items.csv", row=row), "Same.") for row in (2, 3)),
        *(Problem("b", Location(path, row=2), "Same.", "warning") for path in ("items.csv", "other.csv")),
        Problem("b", Location("items.csv", row=3), "Different.", "warning"),
    ]
    assert group_warnings(problems) == problems
