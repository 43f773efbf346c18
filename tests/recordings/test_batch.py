import multiprocessing
import os
from pathlib import Path

import joblib
import pandas as pd
import pytest

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.recordings.batch import (
    convert_error_to_problem,
    deserialize_problems,
    map_recordings,
    serialize_problems,
)

READ_NAMES = []
PROBLEMS = [Problem("bad-areas", Location("読者: 1.edf", trial="3, b", line=2), "a: b", "warning")]


def read_text_tables(path, suffix=""):
    READ_NAMES.append(Path(path).name)
    if not (text := Path(path).read_text()):
        raise YomiatoError("no text: none at all.", "empty-file", Location(path, line=1))
    flags = pd.array([None], "boolean")
    return {
        "text": pd.DataFrame({"text": [text + suffix], "flag": flags, "pid": os.getpid()}),
        "empty": serialize_problems([]),
        "problems": serialize_problems(PROBLEMS),
    }


@pytest.fixture
def paths(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    return [tmp_path / "a", tmp_path / "b"]


@pytest.fixture
def run_cached(paths, tmp_path):
    def run_cached(suffix=""):
        READ_NAMES.clear()
        return map_recordings(read_text_tables, [(path, suffix) for path in paths], tmp_path / "cache")

    return run_cached


def test_map_recordings_reuses_cache_until_file_or_arguments_change(run_cached, paths, tmp_path):
    first, second = run_cached(), run_cached()
    assert not READ_NAMES
    assert all(first[0][name].equals(second[0][name]) for name in ["text", "empty"])
    assert deserialize_problems(second[0]["problems"]) == PROBLEMS

    paths[1].write_text("changed")
    assert (run_cached()[1]["text"]["text"][0], READ_NAMES) == ("changed", ["b"])
    assert (run_cached("!")[0]["text"]["text"][0], READ_NAMES) == ("a!", ["a", "b"])
    entry_paths = list(tmp_path.glob("cache/**/*.arrow"))
    assert len(entry_paths) == 2

    for entry_path in entry_paths:
        entry_path.write_bytes(entry_path.read_bytes()[:-200])
    assert (run_cached("!")[0]["text"]["text"][0], READ_NAMES) == ("a!", ["a", "b"])


def test_map_recordings_ignores_cache_after_code_change(run_cached, monkeypatch):
    run_cached()
    monkeypatch.setattr("yomiato.recordings.cache.compute_code_fingerprint", lambda: "changed")
    run_cached()
    assert READ_NAMES == ["a", "b"]


def test_map_recordings_continues_after_failed_file(paths, tmp_path):
    paths[0].write_text("")
    (tmp_path / "cache").write_text("a file, so that the cache cannot be written")
    calls = [(path,) for path in [*paths, tmp_path / "c"]]
    failed, succeeded, missing = map_recordings(read_text_tables, calls, tmp_path / "cache")
    assert failed == Problem("empty-file", Location(paths[0], line=1), "no text: none at all.")
    assert succeeded["text"]["pid"][0] == os.getpid()
    assert (missing.code, missing.location) == ("unreadable-file", Location(tmp_path / "c"))


@pytest.mark.parametrize(("backend", "is_same_process"), [("loky", False), ("threading", True)])
def test_map_recordings_uses_configured_joblib_backend(paths, backend, is_same_process):
    def read_file(path):  # A local function, so that a worker need not import this module.
        if not path.exists():
            raise YomiatoError("missing.", "missing-file", Location(path, trial="1"))
        return {"text": pd.DataFrame({"text": [path.read_text()], "pid": os.getpid()})}

    missing_path = paths[0].with_name("c")
    with joblib.parallel_config(backend=backend, n_jobs=2):
        *results, problem = map_recordings(read_file, [(path,) for path in [*paths, missing_path]])
    assert [result["text"]["text"][0] for result in results] == ["a", "b"]
    assert (results[0]["text"]["pid"][0] == os.getpid()) == is_same_process
    assert problem.location == Location(missing_path, trial="1")


def test_map_recordings_starts_and_stops_workers_for_large_input(paths, monkeypatch):
    def get_worker_pid(path):
        return {"worker": pd.DataFrame({"pid": [os.getpid()]})}

    monkeypatch.setattr("yomiato.recordings.batch.BYTES_PER_WORKER", 1)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    results = map_recordings(get_worker_pid, [(path,) for path in paths])
    worker_pids = {result["worker"]["pid"][0] for result in results}
    assert not worker_pids & {os.getpid(), *(child.pid for child in multiprocessing.active_children())}


@pytest.mark.parametrize("problems", [[], PROBLEMS])
def test_serialize_problems_round_trips(problems):
    assert deserialize_problems(serialize_problems(problems)) == problems


def test_convert_error_to_problem_keeps_location_in_another_file():
    error = YomiatoError("cannot be written.", "unwritable-file", Location("out.csv"))
    expected = Problem("unwritable-file", Location("p1.edf"), "out.csv: cannot be written.")
    assert convert_error_to_problem("p1.edf", error) == expected
