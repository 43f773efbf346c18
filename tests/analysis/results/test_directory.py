import os

from tests.support.kill_points import read_visible_files
from yomiato.analysis.results.directory import replace_results
from yomiato.analysis.results.store import Results


def write_results(directory):
    paths = [directory / name for name in ["screens.csv", "questions.csv", "models.R", "report.html"]]
    for path in paths:
        path.write_text("new")
    return Results(paths, [])


def test_replace_results_migrates_a_directory_without_a_manifest(tmp_path):
    names = [
        "screens.csv",
        "eye-suw.csv",
        "models.R",
        "notes.txt",
        "provenance.json",
        "report.html",
        "questions.csv",
    ]
    for time, name in enumerate(names):
        (tmp_path / name).write_text("old")
        os.utime(tmp_path / name, (time, time))
    results = replace_results(tmp_path, write_results)
    old_names = {name for name, contents in read_visible_files(tmp_path).items() if contents == b"old"}
    assert old_names == {"models.edited.R", "questions.edited.csv", "notes.txt"}
    assert len(results.problems) == 2 and all(path.read_text() == "new" for path in results.files)


def test_replace_results_keeps_an_edited_script_and_warns_once(tmp_path):
    replace_results(tmp_path, write_results)
    (tmp_path / "models.R").write_text("edited")
    [problem] = replace_results(tmp_path, write_results).problems
    assert "models.edited.R" in problem.message
    assert replace_results(tmp_path, write_results).problems == []
    assert (tmp_path / "models.edited.R").read_text() == "edited"
