"""`analyze`, `export` and `merge` are killed at 50 points each. Nothing is lost, doubled or mixed."""

import shutil
import sys

import pytest

from tests.support.kill_points import choose_kill_indices, read_visible_files, run_until_operation
from tests.support.study_factory import ITEMS, write_test_study
from yomiato import analyze
from yomiato.analysis import pipeline
from yomiato.analysis.export import dataset, export_study, runs
from yomiato.analysis.results.store import Results
from yomiato.participants.roster import set_excluded
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.data_verification import verify_data
from yomiato.workflows.merge import merge_studies

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
POINT_COUNT = 50


def iterate_kills(command, directory):
    """Yield after each kill of `command`, which always starts from the present contents of `directory`."""
    backup = shutil.copytree(directory, directory.with_name("backup"))
    for index in choose_kill_indices(run_until_operation(command), POINT_COUNT):
        shutil.rmtree(directory)
        shutil.copytree(backup, directory)
        run_until_operation(command, index)
        yield index


def test_killed_analysis_leaves_the_old_results_or_the_new(tmp_path, monkeypatch):
    simulate_participants(study := write_test_study(tmp_path / "study"), 2, ["self-paced"])
    analyze(study)
    for name in ["notes.txt", "questions.csv"]:
        (study.results_directory / name).write_text("the user's")
    old_files = read_visible_files(study.results_directory)
    set_excluded(study, "sim001")
    # The tables are computed once, and each run writes them out again.
    (computed_directory := tmp_path / "computed").mkdir()
    computed = pipeline._analyze_study(study, False, computed_directory)

    def write_results(study, cells, directory):
        shutil.copytree(computed_directory, directory, dirs_exist_ok=True)
        return Results([directory / path.relative_to(computed_directory) for path in computed.files], [])

    monkeypatch.setattr(pipeline, "_analyze_study", write_results)
    user_files = dict.fromkeys(["notes.txt", "questions.edited.csv"], b"the user's")
    new_files, outcomes = read_visible_files(computed_directory) | user_files, set()
    for index in iterate_kills(lambda: analyze(study), study.directory):
        files = read_visible_files(study.results_directory)
        assert files in (old_files, new_files), index
        outcomes.add(files == new_files)
        analyze(study)
        assert read_visible_files(study.results_directory) == new_files, index
    assert outcomes == {False, True}


def test_killed_export_leaves_the_old_export_or_the_new(tmp_path, monkeypatch):
    simulate_participants(study := write_test_study(tmp_path / "study"), 2, ["self-paced"])
    directory = tmp_path / "shared" / "open-data"
    export_study(study, directory, mask_text=True)
    old_files = read_visible_files(directory)
    set_excluded(study, "sim001")
    # The sessions, stimuli and events are computed once.
    sessions = dataset.load_study_sessions(study)
    stimuli = dataset.ExportedStimuli(dataset.select_shareable_sessions(sessions, False)[0], True)
    events = runs.build_event_table(sessions.sessions[1], sessions.sessions[1], stimuli)
    stimuli.write(tmp_path / "stimuli")
    monkeypatch.setattr(stimuli, "write", lambda target: shutil.copytree(tmp_path / "stimuli", target))
    monkeypatch.setattr(dataset, "load_study_sessions", lambda _: sessions)
    monkeypatch.setattr(dataset, "ExportedStimuli", lambda *_: stimuli)
    monkeypatch.setattr(runs, "build_event_table", lambda *_: events)
    export_study(study, tmp_path / "expected", mask_text=True)
    new_files, outcomes = read_visible_files(tmp_path / "expected"), set()
    for index in iterate_kills(lambda: export_study(study, directory, mask_text=True), directory.parent):
        files = read_visible_files(directory)
        assert files in (old_files, new_files), index
        outcomes.add(files == new_files)
        export_study(study, directory, mask_text=True)
        assert read_visible_files(directory) == new_files, index
    assert outcomes == {False, True}


def test_killed_merge_leaves_whole_sessions_and_can_be_repeated(tmp_path):
    simulate_participants(study := write_test_study(tmp_path / "study"), 1, ["self-paced"])
    shutil.copytree(study.directory, tmp_path / "other")
    other = write_test_study(tmp_path / "other", ITEMS.replace("今朝", "今晩"))
    simulate_participants(other, 2, ["eye", "self-paced"], samples=False)
    set_excluded(other, "sim001")
    other.edits_directory.mkdir()
    (other.edits_directory / "review.csv").write_text(
        "version,participant,screen,action,start_ms,x,y,line\n1,sim002,f1_p1,exclude,,,,\n"
    )
    old_files, new_files = (read_visible_files(copy.data_directory) for copy in (study, other))
    for index in iterate_kills(lambda: merge_studies(study, other), study.directory):
        assert verify_data(study, hash_recordings=True) == [], index
        files = read_visible_files(study.data_directory)
        assert set(files) >= set(old_files), index
        assert all(contents in (old_files.get(name), new_files[name]) for name, contents in files.items()), (
            index
        )
        merge_studies(study, other)
        assert read_visible_files(study.data_directory) == new_files, index
        assert read_visible_files(study.builds_directory) == read_visible_files(other.builds_directory), index
        assert (study.edits_directory / "review.csv").read_text().count("sim002") == 1, index
