"""Tests of the cache of whole analyses."""

from tests.support.study_factory import ITEMS, write_test_study
from yomiato import load_study
from yomiato.analysis import cache
from yomiato.analysis.pipeline import analyze
from yomiato.analysis.results.store import Results
from yomiato.core.errors import Location, Problem
from yomiato.simulation.sessions import simulate_participants


def test_analyze_recomputes_only_after_an_input_or_result_changes(tmp_path):
    simulate_participants(study := write_test_study(tmp_path), 2, ["self-paced"])
    journal, table = (
        study.data_directory / "sim001" / "self-paced" / "journal.jsonl",
        study.results_directory / "self-paced.csv",
    )
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-1]))

    def is_recomputed():
        before = table.stat().st_ino, table.stat().st_mtime_ns
        assert analyze(load_study(tmp_path)).problems[0].code == "unfinished"
        return (table.stat().st_ino, table.stat().st_mtime_ns) != before

    analyze(study)
    assert not is_recomputed()
    for change in [
        lambda: (tmp_path / "items.csv").write_text(ITEMS.replace("か。,no", "か。,ｎ"), encoding="utf-8"),
        lambda: (tmp_path / "study.toml").write_text("analysis.residual_log = true"),
        lambda: simulate_participants(study, 1, ["self-paced"]),
        lambda: table.write_text("saved from Excel"),
        (study.results_directory / "report.html").unlink,
    ]:
        change()
        assert is_recomputed()
        assert not is_recomputed()


def test_run_cached_analysis_recomputes_after_the_code_changes(tmp_path, monkeypatch):
    study, calls = write_test_study(tmp_path), []

    def run_analysis(directory):
        calls.append(None)
        return Results([], [])

    for fingerprint, expected_count in [("a", 1), ("a", 1), ("b", 2)]:
        monkeypatch.setattr(cache, "compute_code_fingerprint", lambda value=fingerprint: value)
        cache.run_cached_analysis(study, None, run_analysis)
        assert len(calls) == expected_count


def test_run_cached_analysis_restores_problems_without_storing_the_study_path(tmp_path):
    study = write_test_study(tmp_path)
    problem = Problem("edit-unmatched", Location(tmp_path / "edits.csv", row=3), f"see {tmp_path}", "warning")
    cache.run_cached_analysis(study, None, lambda _: Results([], [problem]))
    assert cache.run_cached_analysis(study, None, lambda _: Results([], [])).problems == [problem]
    assert tmp_path.name not in (study.results_directory / ".cache" / "last-run.json").read_text()
