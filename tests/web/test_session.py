import itertools
import os
import random

import pandas as pd
import pytest

from tests.support.fake_devices import read_session_record, run_fake_session
from tests.support.paradigm_studies import write_paradigm_study
from tests.support.study_factory import write_test_study
from yomiato.analysis.study_data.sessions import load_study_sessions


def assert_stored_once(study, method="self-paced"):
    record = read_session_record(study, method)
    names = [entry["step"] for entry in [*record.screens, *record.answers]]
    assert record.is_finished
    assert len(names) == len(set(names)) == 6
    assert record.attempt_counts == dict.fromkeys(names, 1)


@pytest.mark.parametrize("method", ["self-paced", "maze"])
def test_restarts_and_repeated_requests_store_each_step_once(open_client, tmp_path, method):
    client, rng = open_client(write_paradigm_study(tmp_path), method), random.Random(1)
    participant = client.create_participant("P1")
    start = participant.build_start()
    reply = client.post_json("start", start)
    assert client.post_json("start", start) == reply
    while "step" in reply:
        result = participant.build_result(reply["step"])
        for _ in range(2):
            if rng.random() < 0.4:
                client.restart_service()
            reply = client.post_json("result", result)
    assert_stored_once(client.study, method)
    assert len(read_session_record(client.study, method).get_entries("run")) == 1


@pytest.mark.parametrize("failing_call", [1, 2, 3])
def test_failed_write_is_not_acknowledged_and_its_retry_is_stored(
    open_client, tmp_path, monkeypatch, failing_call
):
    client = open_client(write_paradigm_study(tmp_path))
    participant, reply = client.start_session("P1")
    result, calls = (
        participant.build_result(client.play_steps(participant, reply, True)["step"]),
        itertools.count(1),
    )

    def fail_once(_):
        if next(calls) == failing_call:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_once)
    assert client.post_json("result", result) == {"refusal": "busy"}
    client.play_steps(participant, client.post_json("result", result))
    assert_stored_once(client.study)


@pytest.mark.parametrize(("exit_state", "attempt_count"), [("crash", 2), ("seen", 2), ("unseen", 1)])
def test_screen_counts_as_seen_unless_its_page_denies_it(open_client, tmp_path, exit_state, attempt_count):
    client = open_client(write_paradigm_study(tmp_path))
    participant, reply = client.start_session("P1")
    step = client.play_steps(participant, reply, True)["step"]
    late_result = participant.build_result(step)
    page_exit = {"page": participant.page, "seen_step": step["id"] if exit_state == "seen" else ""}
    reply = client.post_json(
        "start", participant.build_start(previous_exit=None if exit_state == "crash" else page_exit)
    )
    assert client.post_json("result", late_result) == {"refusal": "superseded"}
    client.play_steps(participant, reply)
    assert max(read_session_record(client.study, "self-paced").attempt_counts.values()) == attempt_count


def test_step_that_changed_in_a_restart_is_repeated_and_marked(open_client, tmp_path):
    client = open_client(write_paradigm_study(tmp_path))
    participant, reply = client.start_session("P1")
    result = participant.build_result(client.play_steps(participant, reply, True)["step"])
    write_paradigm_study(tmp_path, "[session]\nfixation_ms = 500")
    client.restart_service()
    client.play_steps(participant, client.post_json("result", result))
    assert load_study_sessions(client.study).screens["interrupted"].tolist() == [True, False, False]


@pytest.mark.parametrize(
    "change",
    [
        {"keys": ["space", "space", "space", "f"]},
        {"keys": ["space"] * 3, "flip_ms": [0, 2, 4], "key_ms": [1, 3, 5]},
        {"keys": ["space"] * 5, "flip_ms": [0, 2, 4, 6, 8], "key_ms": [1, 3, 5, 7, 9]},
        {"key_ms": [400, 900, 1400, 1]},
        {"key_ms": [400, 900, 1400, None]},
        {"key_ms": [400, 900, 1400, float("nan")]},
        {"flip_ms": [0]},
        {"answer": True},
    ],
)
def test_impossible_result_is_refused(open_client, tmp_path, change):
    client = open_client(write_paradigm_study(tmp_path))
    participant, reply = client.start_session("P1")
    reply = client.play_steps(participant, reply, True)
    assert client.post_json("result", participant.build_result(reply["step"]) | change) == {
        "refusal": "invalid_request"
    }
    client.play_steps(participant, reply)
    assert_stored_once(client.study)


def test_lab_and_web_sessions_give_one_report_and_export_after_a_merge(open_client, cli, tmp_path):
    study = write_test_study(tmp_path / "lab")
    run_fake_session(study, participant="L1")
    client = open_client(write_test_study(tmp_path / "server"))
    expected_reasons = {"L1": "", "P1": "", "P2": "low frame rate", "P3": "window too small"}
    for name, conditions in {"P1": {}, "P2": {"frame_hz": 5}, "P3": {"window_too_small": True}}.items():
        client.play_steps(*client.start_session(name), **conditions)
    code = client.play_steps(*client.start_session("worker77", "prolific"))["completion"]["code"]
    cli("merge", study.directory, client.study.directory)
    cli("web", "codes", study.directory, code)
    cli("analyze", study.directory)
    cli("export", study.directory, tmp_path / "export")
    assert "P1" in cli("status", study.directory).output

    for name in ["self-paced", "questions"]:
        table = pd.read_csv(study.results_directory / f"{name}.csv", keep_default_na=False)
        rows = table.groupby("participant").first()
        assert rows["site"].to_dict() == dict.fromkeys(rows.index, "web") | {"L1": "lab"}
        assert rows["excluded"][list(expected_reasons)].to_dict() == expected_reasons
    assert (study.results_directory / "report.html").exists()
    shared_paths = [*study.results_directory.rglob("*"), *(tmp_path / "export").rglob("*")]
    assert not any(b"worker77" in path.read_bytes() for path in shared_paths if path.is_file())
