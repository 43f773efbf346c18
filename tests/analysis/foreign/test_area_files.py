from tests.support.gaze_files import FIXATION, TRIAL, format_problems, measure_files, write_report_file
from tests.support.recording_factory import write_lines
from tests.support.trial_factory import format_trial


def write_area_files(directory, *names):
    for name in names:
        write_lines(directory / f"{name}.ias", f"RECTANGLE 1 0 0 100 50 {name}")
    return directory


def test_measure_reads_an_area_file_with_a_header_and_further_columns(tmp_path):
    rows = ["type\tid\tx1\ty1\tx2\ty2\tlabel\tline", "0 RECTANGLE\t1\t0\t0\t100\t50\tNew York\t1"]
    path = write_lines(tmp_path / "a.asc", format_trial(1000, 1, 50, areas=[]))
    assert measure_files(path, areas=write_lines(tmp_path / "1.ias", *rows))["text"].tolist() == ["New York"]


def test_measure_selects_files_by_trial_id_or_variable(tmp_path):
    directory = write_area_files(tmp_path / "ias", "1", "2")

    def write_recording(*variables):
        trials = [
            format_trial(1000 * n, n, 50, areas=[], messages=[(920, f"!V TRIAL_VAR {text}")])
            for n, text in enumerate(variables, 1)
        ]
        return write_lines(tmp_path / "a.asc", *trials)

    assert measure_files(write_recording("list 1", "list 1"), areas=directory)["text"].tolist() == ["1", "2"]
    path = write_recording("story 2", "story 1")
    assert "after story or after TRIALID" in format_problems(path, areas=directory)
    assert measure_files(path, areas=directory, columns={"item": "story"})["text"].tolist() == ["2", "1"]
    assert "is named after a trial" in format_problems(path, areas=write_area_files(tmp_path / "other", "x"))


def test_measure_never_uses_the_area_files_of_another_participant(tmp_path):
    path = write_lines(tmp_path / "p2.asc", format_trial(1000, 7, 50, areas=[r"FILE ..\runtime\p2\IA_1.ias"]))
    directory = write_area_files(tmp_path / "runtime2", "p1/IA_1", "p2/IA_1")
    assert measure_files(path, areas=directory)["text"].tolist() == ["p2/IA_1"]
    assert "is named after a trial" in format_problems(path, areas=directory / "p1")


def test_measure_selects_files_for_a_report_by_a_variable(tmp_path):
    path = write_report_file(
        tmp_path / "f.txt", f"{TRIAL} {FIXATION} aoi", "p 1 200 1 Bird.ias", "p 2 200 1 cat.ias"
    )
    assert measure_files(path, areas=write_area_files(tmp_path / "ias", "cat", "bird"))["text"].tolist() == [
        "bird",
        "cat",
    ]
