import json

import pytest

from tests.support.dependencies import require_dependency
from tests.support.study_factory import ITEMS, write_test_study
from yomiato.web.limits import RateLimiter, get_address_key


def test_only_the_player_is_served(open_client, tmp_path):
    client = open_client(write_test_study(tmp_path, settings='title = "Object relatives"'))
    client.start_session("P1")
    assert client.send_request("GET", "/")[0] == client.send_request("GET", "/main.js")[0] == 200
    assert b"Object relatives" not in client.send_request("GET", "/configuration.json")[1]
    for path in [
        "/items.csv",
        "/../server.py",
        "/private/participants/P1/web.jsonl",
        "/data/P1/participant.jsonl",
    ]:
        assert client.send_request("GET", path)[0] == 404


def test_steps_are_independent_of_answers_and_condition_names(open_client, tmp_path):
    def list_steps(name, items):
        client = open_client(write_test_study(tmp_path / name, items, "[order]\nshuffle = false"))
        (participant, reply), steps = client.start_session("P1"), []
        while "step" in reply:
            steps.append(reply["step"] | {"id": None})
            reply = client.post_json("result", participant.build_result(reply["step"]))
        return steps

    changed_items = ITEMS.replace(",yes", ",NO").replace(",no", ",yes").replace(",subject,", ",other,")
    assert list_steps("original", ITEMS) == list_steps("changed", changed_items)


def test_malformed_and_oversized_requests_are_refused(open_client, tmp_path):
    client = open_client(write_test_study(tmp_path))
    start = json.dumps(client.create_participant("P1").build_start()).encode()
    for body in [b"", b"\xff", b"[" * 100_000, b"{}", start[:-1]]:
        assert client.send_request("POST", "/api/start", body)[0] == 400
    assert client.send_request("POST", "/api/start", start + b" " * 300_000)[0] == 413
    assert client.send_request("POST", "/api/start", start, "text/plain")[0] == 415


@pytest.mark.parametrize(
    ("settings", "lab", "message"),
    [
        ('[web]\nconsent_file = "missing.txt"', "", "there is no file"),
        ('[web]\nreturn_url = "javascript:alert(1)"', "", "https://"),
        ("", '[keys]\nyes = "f13"', "cannot be used in a browser"),
    ],
)
def test_invalid_settings_are_reported_before_listening(cli, tmp_path, settings, lab, message):
    require_dependency("starlette")
    write_test_study(tmp_path, lab=lab)
    (tmp_path / "study.toml").write_text(settings)
    assert message in cli("serve", tmp_path, "--port", 0, status=1).output


def test_preloading_leaves_no_glyph_of_a_question_to_render(open_client, tmp_path, monkeypatch):
    client = open_client(write_test_study(tmp_path))
    participant, reply = client.start_session("P1")
    reply = client.play_steps(participant, reply, until_screen=True)
    client.service.preload_tiles()
    monkeypatch.delattr("yomiato.web.drawing.GlyphTiles._render_tile")
    assert "2か" in client.post_json("result", participant.build_result(reply["step"]))["tiles"]


def test_rate_limiter_refills_each_key_separately(monkeypatch):
    limiter = RateLimiter(2, 60)
    monkeypatch.setattr("time.monotonic", lambda: 0)
    assert [limiter.try_acquire(key) for key in "aaab"] == [True, True, False, True]
    monkeypatch.setattr("time.monotonic", lambda: 30)
    assert [limiter.try_acquire(key) for key in "aa"] == [True, False]


def test_ipv6_network_shares_one_limit():
    assert (
        get_address_key("2001:db8::1") == get_address_key("2001:db8::2") != get_address_key("2001:db8:1::1")
    )
    assert get_address_key("::ffff:127.0.0.1") == get_address_key("127.0.0.1")
