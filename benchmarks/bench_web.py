"""Key timing in Chromium beside jsPsych 8, and 500 scripted participants at once. Run `npm ci` first."""

import asyncio
import json
import os
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.request import urlopen

import numpy as np

from benchmarks.timing import Figure
from tests.support.study_factory import write_test_study
from tests.support.web_client import PageDriver, ScriptedParticipant, ServerProcess, launch_chromium
from yomiato.study.session_record import read_sessions
from yomiato.web.server import HEADERS

INTERVAL_COUNT = 40
PARTICIPANT_COUNT = 500
ARRIVAL_PERIOD_S = 10
STEP_DURATION_S = (1.5, 3.5)
LOAD_TIMEOUT_S = 300
NODE_MODULES = Path(__file__).parents[1] / "node_modules"
MAIN_THREAD_LOAD = """() => setInterval(() => {
    for (const end = performance.now() + 30; performance.now() < end; );
}, 50)"""
JSPSYCH_SCRIPTS = ["jspsych", "@jspsych/plugin-html-keyboard-response"]
JSPSYCH_TIMELINE = """count => {
    window.jsPsych = initJsPsych();
    jsPsych.run(Array.from({length: count}, () => ({type: jsPsychHtmlKeyboardResponse, stimulus: "word"})));
}"""


def run():
    with tempfile.TemporaryDirectory() as directory:
        yield from compare_timing(Path(directory, "timing"))
        yield from measure_load(Path(directory, "load"))


def inject_keys(page, is_loaded, is_stamped):
    """Press Space at random intervals, and return them in ms.

    A stamped event carries its time, as one from the operating system does. Otherwise Chromium stamps it on
    arrival, so that the error includes the jitter of the DevTools connection.
    """
    if is_loaded:
        page.evaluate(MAIN_THREAD_LOAD)
    devtools, rng, times_s = page.context.new_cdp_session(page), random.Random(1), []
    key = {"key": " ", "code": "Space", "windowsVirtualKeyCode": 32}
    for _ in range(INTERVAL_COUNT + 1):
        time.sleep(rng.uniform(0.2, 0.3))
        times_s.append(time.time())
        stamp = {"timestamp": times_s[-1]} if is_stamped else {}
        devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **key, **stamp})
        devtools.send("Input.dispatchKeyEvent", {"type": "keyUp", **key})
    return 1000 * np.diff(times_s)


def measure_player_error(context, server, study, *options):
    driver, participant = PageDriver(context.new_page()), f"P{len(read_sessions(study))}"
    driver.page.goto(f"{server.url}?id={participant}")
    driver.complete_checks()
    driver.play_until(lambda step, index: index == 1)
    expected_ms = inject_keys(driver.page, *options)
    driver.wait_for_page("finished")
    driver.page.close()
    [screen] = read_sessions(study)[-1].screens
    return np.median(np.abs(np.diff(screen["key_ms"]) - expected_ms))


def measure_jspsych_error(context, server, *options):
    """The page is cross-origin isolated too, so both have the same timer resolution."""
    page, headers = context.new_page(), {name: value for name, value in HEADERS.items() if "Origin" in name}
    page.route(
        "**/peer", lambda route: route.fulfill(body="<body>", content_type="text/html", headers=headers)
    )
    page.goto(f"{server.url}peer")
    for name in JSPSYCH_SCRIPTS:
        page.add_script_tag(path=NODE_MODULES / name / "dist/index.browser.min.js")
    page.evaluate(JSPSYCH_TIMELINE, INTERVAL_COUNT + 1)
    page.get_by_text("word").wait_for()
    expected_ms = inject_keys(page, *options)
    actual_ms = page.evaluate("jsPsych.data.get().select('rt').values")[1:]
    page.close()
    return np.median(np.abs(np.array(actual_ms) - expected_ms))


def compare_timing(directory):
    items = f"item,condition,text\n1,a,{'|'.join(['猫が'] * (INTERVAL_COUNT + 1))}\n"
    study = write_test_study(directory, items)
    with ServerProcess(directory) as server, launch_chromium() as browser, browser.new_context() as context:
        for is_stamped in [True, False]:
            for is_loaded in [False, True]:
                error_ms = measure_player_error(context, server, study, is_loaded, is_stamped)
                peer_error_ms = measure_jspsych_error(context, server, is_loaded, is_stamped)
                label = (
                    f"Median interval error, {'busy' if is_loaded else 'idle'} page, stamped "
                    f"{'at injection' if is_stamped else 'on arrival'} (load average {os.getloadavg()[0]:.1f})"
                )
                yield Figure(
                    label, f"{error_ms:.3f} ms", f"jsPsych: {peer_error_ms:.3f} ms", peer_error_ms / error_ms
                )


async def play_participant(port, participant, rng, latencies_s, barrier):
    """Play one session on one connection. Reading begins when every participant has a session."""
    await asyncio.sleep(rng.uniform(0, ARRIVAL_PERIOD_S))
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def post_json(operation, fields):
        body, start_s = json.dumps(fields).encode(), time.perf_counter()
        head = f"POST /api/{operation} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        headers = await reader.readuntil(b"\r\n\r\n")
        assert headers.startswith(b"HTTP/1.1 200"), headers
        reply = await reader.readexactly(int(headers.split(b"content-length: ")[1].split()[0]))
        latencies_s[operation].append(time.perf_counter() - start_s)
        return json.loads(reply)

    reply = await post_json("start", participant.build_start())
    await barrier.wait()
    while "step" in reply:
        await asyncio.sleep(rng.uniform(*STEP_DURATION_S))
        reply = await post_json("result", participant.build_result(reply["step"]))
    writer.close()


def measure_load(directory):
    study, latencies_s = write_test_study(directory), {"start": [], "result": []}
    with ServerProcess(directory) as server:
        with urlopen(f"{server.url}configuration.json") as response:
            consent = json.load(response)["consent"]["hash"]

        async def play_all():
            barrier = asyncio.Barrier(PARTICIPANT_COUNT)
            async with asyncio.timeout(LOAD_TIMEOUT_S), asyncio.TaskGroup() as group:
                for number in range(PARTICIPANT_COUNT):
                    participant, rng = ScriptedParticipant(f"P{number}", consent), random.Random(number)
                    group.create_task(play_participant(server.port, participant, rng, latencies_s, barrier))

        asyncio.run(play_all())
    sessions = read_sessions(study)
    complete_count = sum(
        session.is_finished
        and len(session.screens) == len(session.answers) == len(session.plan.trials)
        and set(session.attempt_counts.values()) == {1}
        for session in sessions
    )
    yield Figure("Sessions with every step stored once", f"{complete_count} of {PARTICIPANT_COUNT}")
    yield Figure(
        "Sessions in each list", str(sorted(Counter(session.plan.list for session in sessions).values()))
    )
    for operation, values in latencies_s.items():
        median_ms, slow_ms = 1000 * np.percentile(values, [50, 99])
        label = f"{len(values)} {operation} requests (load average {os.getloadavg()[0]:.1f})"
        yield Figure(label, f"median {median_ms:.0f} ms, 99th percentile {slow_ms:.0f} ms")
