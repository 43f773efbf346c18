import shutil
import time
from collections import Counter

import pandas as pd
import pytest

from tests.support.fake_devices import run_fake_session
from tests.support.study_factory import write_test_study
from yomiato.participants.roster import list_participant_ids, set_excluded
from yomiato.study.session_record import read_plans
from yomiato.workflows.erase_participant import apply_erasure, plan_erasure


def advance_clock(monkeypatch, seconds):
    get_time = time.time
    monkeypatch.setattr(time, "time", lambda: get_time() + seconds)


def test_id_alone_gives_no_access(open_client, tmp_path):
    study = write_test_study(tmp_path)
    run_fake_session(study, participant="L1")
    client = open_client(study)
    participant, reply = client.start_session("P1")
    client.start_session("worker", "prolific")
    for _ in range(2):
        for value, source in [("P1", "id"), ("p01", "id"), ("L1", "id"), ("WORKER", "prolific")]:
            assert client.start_session(value, source)[1] == {"refusal": "id_in_use"}
        client.restart_service()
    other = client.create_participant("P1")
    other.page = participant.page
    assert client.post_json("result", other.build_result(reply["step"])) == {"refusal": "invalid_link"}


def test_nothing_is_written_for_an_invalid_id_or_without_consent(open_client, tmp_path):
    client = open_client(write_test_study(tmp_path))
    for value, source in [("../x", "id"), ("", "id"), ("con", "id"), ("=1+1", "prolific"), ("abc", "link")]:
        assert client.start_session(value, source)[1] == {"refusal": "invalid_link"}
    assert client.post_json("start", client.create_participant("P1").build_start(consent=""))["refusal"]
    assert client.post_json("check", client.create_participant("P1").identity) == {"is_registered": False}
    assert not list(tmp_path.rglob("*.jsonl"))


def test_lists_of_dropouts_are_reassigned(open_client, tmp_path, monkeypatch):
    client = open_client(write_test_study(tmp_path))
    for number in range(4):
        participant, reply = client.start_session(f"P{number}")
        if number % 2:
            client.play_steps(participant, reply)
    advance_clock(monkeypatch, 31 * 60)
    client.restart_service()
    for number in range(4, 6):
        client.play_steps(*client.start_session(f"P{number}"))
    finished_lists = [plan.list for plan in read_plans(client.study) if plan.participant not in {"P0", "P2"}]
    assert Counter(finished_lists) == {1: 2, 2: 2}


def test_quota_counts_readers_but_not_idle_ids_dropouts_or_exclusions(open_client, tmp_path, monkeypatch):
    client = open_client(write_test_study(tmp_path, settings="[web]\nquota = 2"))
    for number in range(5):
        assert "step" in client.start_session(f"idle{number}")[1]
    client.play_steps(*client.start_session("P1"))
    reader, reply = client.start_session("P2")
    reply = client.post_json("result", reader.build_result(client.play_steps(reader, reply, True)["step"]))
    newcomer = client.create_participant("P3").identity
    assert client.post_json("check", newcomer) == client.start_session("P3")[1] == {"refusal": "closed"}
    advance_clock(monkeypatch, 31 * 60)
    assert client.post_json("check", newcomer) == {"is_registered": False}
    assert "completion" in client.play_steps(reader, reply)
    assert client.post_json("check", newcomer) == {"refusal": "closed"}
    set_excluded(client.study, "P1")
    assert "step" in client.start_session("P3")[1]


def test_new_sessions_are_limited_by_rate_and_disk_space(open_client, tmp_path, monkeypatch):
    client = open_client(write_test_study(tmp_path, settings="[web]\nnew_sessions_per_hour = 3"))
    starts = [client.start_session(f"P{number}") for number in range(10)]
    assert [reply.get("refusal") for _, reply in starts] == [None] * 3 + ["busy"] * 7
    assert len(list_participant_ids(client.study)) == 3
    usage = shutil.disk_usage(tmp_path)._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert client.start_session("P20")[1] == {"refusal": "closed"}
    assert "completion" in client.play_steps(*starts[0])


def test_one_time_links_and_completion_codes(open_client, cli, tmp_path):
    client = open_client(write_test_study(tmp_path))
    cli("web", "links", tmp_path, "--url", "https://lab.example.org/study", "--count", 2)
    urls = (tmp_path / "private/web/links-1.tsv").read_text().split()
    keys = [url.removeprefix("https://lab.example.org/study/?link=") for url in urls]
    code = client.play_steps(*client.start_session(keys[0], "link"))["completion"]["code"]
    assert client.start_session(keys[0], "link")[1] == {"refusal": "id_in_use"}
    assert client.start_session("P1")[1] == {"refusal": "invalid_link"}
    client.start_session(keys[1], "link")

    assert "valid, W" in cli("web", "codes", tmp_path, f" {code.lower()}").output
    assert "repeated" in cli("web", "codes", tmp_path, code, code, status=1).output
    assert "invalid" in cli("web", "codes", tmp_path, "Y000000000", status=1).output
    cli("web", "codes", tmp_path)
    table = pd.read_csv(tmp_path / "private/tables/web-sessions.csv", keep_default_na=False, dtype=str)
    assert dict(zip(table["platform_id"], table["completion_code"], strict=True)) == {
        keys[0]: code,
        keys[1]: "",
    }


def test_erasure_removes_the_platform_id_and_revokes_the_token(open_client, tmp_path):
    client = open_client(write_test_study(tmp_path))
    participant, reply = client.start_session("worker77", "prolific")
    client.play_steps(participant, reply)
    apply_erasure(plan_erasure(client.study, *list_participant_ids(client.study)))
    assert client.post_json("result", participant.build_result(reply["step"])) == {"refusal": "invalid_link"}
    assert not any(b"worker77" in path.read_bytes() for path in tmp_path.rglob("*.jsonl"))


@pytest.mark.parametrize("setting", ['balance_by = "group"', 'method_order = "fixed"'])
def test_participant_who_cannot_get_a_list_leaves_no_files(open_client, tmp_path, setting):
    client = open_client(write_test_study(tmp_path, settings=f"[order]\n{setting}"))
    assert client.start_session("P1")[1] == {"refusal": "unavailable"}
    assert not list(tmp_path.rglob("*.jsonl"))
