import pytest

from tests.support.reading_time_files import LINGER_RESULTS, get_rows, write_results_file
from yomiato import YomiatoError, read_results


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "euc-jp", "cp932"])
def test_read_results_parses_linger_in_any_encoding(tmp_path, encoding):
    path = write_results_file(tmp_path, LINGER_RESULTS.replace("\n", "\r\n"), "1.dat", encoding)
    times = read_results(path)
    assert get_rows(times, "participant item condition unit text length region reading_ms role trial") == [
        ["1", "1", None, 0, "練習です。", 5, None, 500, "practice", 1],
        ["1", "1", "a", 0, "記者を", 3, "np", 410, "item", 2],
        ["1", "1", "a", 1, "批判", 2, "v", 300, "item", 2],
        ["1", "1", "a", 2, "した_NA", 5, "v", 320, "item", 2],
        ["1", "1", None, 0, "NA", 2, None, 250, "filler", 3],
    ]
    assert get_rows(times, "practice trial_accuracy")[:2] == [[True, None], [False, 0.5]]
    assert get_rows(
        read_results(path, "questions"), "trial question question_tag response correct response_ms"
    ) == [
        [2, 1, "q1", "Y", True, 1500],
        [2, 2, None, "pink pig", False, 2100],
        [3, 1, None, "5", None, 900],
        [3, 2, None, "it was late", None, 4000],
    ]


def test_read_results_applies_preferences_of_linger_directory(tmp_path):
    write_results_file(tmp_path, "set LangEncoding big5\nset PracticeExp warmup", "preferences")
    for subject in [10, 2]:
        write_results_file(
            tmp_path, f"{subject} warmup 1 - 0 我們 - 300 1\n" * 2, f"Results/{subject}.dat", "big5"
        )
    times = read_results(tmp_path)
    assert times["participant"].tolist() == ["2", "2", "10", "10"]
    assert get_rows(times, "text practice trial makes_sense")[1] == ["我們", True, 2, 1]
    assert read_results(tmp_path, "questions").empty


def test_read_results_reports_line_number_of_truncated_line(tmp_path):
    with pytest.raises(YomiatoError, match=r"1\.dat, line 11"):
        read_results(write_results_file(tmp_path, LINGER_RESULTS + "1 rc 2 b 0 学生", "1.dat"))
