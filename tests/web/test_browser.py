"""Whole sessions in headless Chromium, against a real server process."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.dependencies import require_dependency
from tests.support.fake_devices import read_session_record
from tests.support.paradigm_studies import write_paradigm_study
from tests.support.web_client import PageDriver, ServerProcess, launch_chromium
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.paradigms.self_paced import MaskImage, get_window_boxes

require_dependency("starlette")
require_dependency("playwright", program="chromium")

ENGLISH_ITEMS = """\
item,condition,text,distractors,question,answer
1,secretcondition,The cat slept.,x-x-x|of|went.,Did it sleep?,yes
2,secretcondition,A dog barked.,x-x-x|so|table.,Did it sleep?,no
"""
RUBY_ITEMS = "item,condition,text\n1,a,{記者《きしゃ》}を批判したABC議員は辞めた。\n"


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


def save_screenshot(page, name):
    """Keep a picture for review, if YOMIATO_SCREENSHOTS names a directory."""
    if directory := os.environ.get("YOMIATO_SCREENSHOTS"):
        page.screenshot(path=Path(directory, f"{name}.png"))


def is_window(number):
    return lambda step, index: step["onset_index"] > 0 and index == number


def test_japanese_session_survives_reloads_offline_spells_and_a_kill(browser, tmp_path):
    study = write_paradigm_study(tmp_path)
    (tmp_path / "consent.txt").write_bytes("<b>同意書</b>\r\n参加は自由です。".encode("cp932"))
    with ServerProcess(tmp_path) as server, browser.new_context() as context:
        driver = PageDriver(page := context.new_page())
        page.goto(f"{server.url}?id=Ｐ1")
        assert page.locator("article").inner_text() == "<b>同意書</b>\n参加は自由です。"
        save_screenshot(page, "consent")
        driver.complete_checks()

        driver.play_until(is_window(0))
        page.reload()  # Only the masks were shown.
        driver.complete_checks(is_new=False)

        driver.play_until(is_window(3))
        save_screenshot(page, "window")
        context.set_offline(True)
        driver.press_key()
        page.locator("#notice").wait_for()
        save_screenshot(page, "offline")
        assert not read_session_record(study, "self-paced").screens
        context.set_offline(False)

        driver.play_until(is_window(2))
        page.reload()  # Two windows were shown.
        driver.complete_checks(is_new=False)

        driver.play_until(is_window(4))
        driver.press_key()
        driver.wait_for_frame()
        save_screenshot(page, "choice")
        server.kill()
        driver.press_key()
        driver.wait_for_frame()
        driver.press_key()
        server.start()
        page.reload()  # The answer may still be unsaved.
        driver.complete_checks(is_new=False)

        driver.play_until(is_window(2))
        page.evaluate("dispatchEvent(new Event('blur'))")
        driver.press_key()
        driver.play_until(lambda step, index: len(step["frames"]) == 8 and index > 0)
        save_screenshot(page, "scale")
        driver.press_key()
        driver.play_until()
        code = page.locator("code").inner_text()
        save_screenshot(page, "finished")
        page.reload()
        assert page.locator("code").inner_text() == code

    sessions = load_study_sessions(study)
    assert sessions.sessions[0].is_finished
    assert sessions.screens["interrupted"].tolist() == [False, True, False]
    assert sessions.screens["focus_lost"].tolist() == [False, False, True]
    assert sessions.screens["excluded"].iloc[2] == "window lost focus"
    assert sessions.responses["question_type"].tolist() == ["yes-no", "choice", "scale"]
    assert not sessions.responses["interrupted"].any()


def test_english_maze_from_prolific_with_an_input_method_and_a_second_tab(browser, tmp_path):
    settings = (
        'language = "en"\n[maze]\nerror_ms = 300\n[web]\nreturn_url = "http://127.0.0.1/done?cc={code}"'
    )
    study = write_paradigm_study(tmp_path, settings, ENGLISH_ITEMS)
    with ServerProcess(tmp_path, "--method", "maze") as server, browser.new_context() as context:
        context.route("http://127.0.0.1/done*", lambda route: route.fulfill(body="done"))
        url = f"{server.url}?PROLIFIC_PID=5f0123456789abcdef012345&STUDY_ID=s1&SESSION_ID=s2"
        first = PageDriver(context.new_page())
        first.page.goto(url)
        first.wait_for_page("consent")
        save_screenshot(first.page, "consent-en")
        first.complete_checks()
        first.wait_for_frame()

        driver = PageDriver(page := context.new_page())
        page.goto(url)
        driver.complete_checks(is_new=False)
        driver.wait_for_frame()
        save_screenshot(page, "instructions-en")
        first.press_key()
        first.wait_for_page("superseded")
        driver.press_key()

        driver.play_until(is_window(0))
        composing_key = {
            "type": "rawKeyDown",
            "key": "Process",
            "code": "Space",
            "windowsVirtualKeyCode": 229,
        }
        context.new_cdp_session(page).send("Input.dispatchKeyEvent", composing_key)
        page.locator('body[data-frame$=" 1"]').wait_for(state="attached")
        save_screenshot(page, "maze")
        # The choices are random, so the rest is played without following the frames.
        for code in ["KeyF", "KeyJ", "Space"] * 500:
            if "/done" in page.url:
                break
            page.keyboard.press(code, delay=20)
        page.wait_for_url("**/done?cc=Y*")

    [session] = load_study_sessions(study).sessions
    assert session.is_finished
    assert [len(entry["correct"]) for entry in session.screens] == [3, 3]
    assert not any("secretcondition" in body for body in driver.bodies)
    assert not any(b"5f0123456789" in path.read_bytes() for path in study.data_directory.rglob("*.jsonl"))


def test_refusals_precede_enrolment_and_the_layout_matches_the_stored_image(browser, tmp_path):
    study = write_paradigm_study(tmp_path, items=RUBY_ITEMS)
    with ServerProcess(tmp_path) as server:
        with browser.new_context(
            viewport={"width": 390, "height": 800}, is_mobile=True, has_touch=True
        ) as phone:
            driver = PageDriver(phone.new_page())
            driver.page.goto(f"{server.url}?id=P1")
            driver.wait_for_page("no_keyboard")
            save_screenshot(driver.page, "phone")
        with browser.new_context(viewport={"width": 700, "height": 500}, device_scale_factor=2) as context:
            driver = PageDriver(page := context.new_page())
            page.goto(server.url)
            driver.wait_for_page("invalid_link")
            page.goto(f"{server.url}?id=P1")
            assert "小さすぎ" in page.locator("#notice:visible").inner_text()
            assert not study.data_directory.exists()

            # At this size, a cell has as many device pixels as in the lab, and 80 are cut from each side.
            page.set_viewport_size({"width": 880, "height": 540})
            driver.complete_checks()
            driver.play_until(is_window(1))
            actual = Image.open(io.BytesIO(page.screenshot())).convert("L")
            save_screenshot(page, "ruby")

    build = prepare_build(study)
    [screen] = build.screens.values()
    windows = list(get_window_boxes(build, "bunsetsu")[screen.name].values())
    expected = MaskImage(
        screen, [box for boxes in windows for box in boxes], build.grid.cell_px
    ).render_image()
    expected.paste(screen.load_image().crop(windows[0][0]), windows[0][0])
    expected = expected.crop((80, 0, 1840, 1080))
    actual_ink, expected_ink = (
        224 - np.asarray(image, float).ravel() for image in [actual, expected.convert("L")]
    )
    assert np.corrcoef(actual_ink, expected_ink)[0, 1] > 0.97
