"""A server process on loopback, a scripted participant, and a driver for headless Chromium."""

import json
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager

CONDITIONS = {
    "focus_lost": False,
    "window_too_small": False,
    "window_width_px": 1280,
    "window_height_px": 720,
    "font_px": 22,
    "frame_hz": 60,
}
DISPLAY = {"width_px": 1280, "height_px": 720, "pixel_ratio": 1, "refresh_hz": 60}
CHROMIUM_ARGUMENTS = [
    *["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
    *["--disable-background-networking", "--disable-component-update"],
]


class ServerProcess:
    """`yomiato serve` on a free port, which it keeps after a restart."""

    def __init__(self, directory, *options):
        self._arguments, self.port = [str(directory), *options], 0

    def __enter__(self):
        command = [sys.executable, "-m", "yomiato", "serve", *self._arguments, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url, port = re.search(r"(http://127.0.0.1:(\d+)/)", self.process.stdout.readline()).groups()
        self.port = int(port)
        return self

    start = __enter__

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.kill()


class ScriptedParticipant:
    """Builds the requests that the player would send. Each key is pressed after 400 ms."""

    def __init__(self, value, consent, source="id"):
        self.identity = {"source": source, "value": value, "token": secrets.token_hex(16)}
        self.consent, self.page = consent, secrets.token_hex(16)

    def build_start(self, **fields):
        self.page = secrets.token_hex(16)
        return {
            "identity": self.identity,
            "page": self.page,
            "consent": self.consent,
            "display": DISPLAY,
        } | fields

    def build_result(self, step, **conditions):
        flip_ms, key_ms, keys, index = [], [], [], 0
        while index >= 0:
            frame = step["frames"][index]
            key, index = next(iter(frame["keys"].values()), (None, frame["timeout_index"]))
            flip_ms.append(500.0 * len(keys))
            key_ms.append(key and flip_ms[-1] + 400)
            keys.append(key)
        result = {"step": step["id"], "flip_ms": flip_ms, "key_ms": key_ms, "keys": keys}
        return result | {
            "token": self.identity["token"],
            "page": self.page,
            "conditions": CONDITIONS | conditions,
        }


@contextmanager
def launch_chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_ARGUMENTS
        )
        yield browser
        browser.close()


class PageDriver:
    """Presses only Space, F and J, as each frame allows."""

    def __init__(self, page):
        self.page, self.steps, self.bodies = page, {}, []
        page.set_default_timeout(60_000)
        page.on("response", self._store_reply)

    def wait_for_page(self, name):
        self.page.locator(f'body[data-page="{name}"]').wait_for(state="attached")

    def complete_checks(self, is_new=True):
        if is_new:
            self.wait_for_page("consent")
            self.page.keyboard.press("Space")
        for code in ["Space", "KeyJ", "KeyF"]:
            self.wait_for_page(f"key {code}")
            self.page.keyboard.press(code)
        self._label = ""

    def wait_for_frame(self):
        """Return the next frame's step and index, or None if the steps have ended."""
        selector = f'body[data-frame]:not([data-frame="{self._label}"]), body:not([data-page="steps"])'
        body = self.page.locator(selector)
        state = body.evaluate("body => ({...body.dataset})")
        if state["page"] != "steps":
            return None
        self._label = state["frame"]
        step_id, position = self._label.split()
        while step_id not in self.steps:
            self.page.wait_for_timeout(10)
        self._index = self._next_index if int(position) else 0
        self._step = self.steps[step_id]
        return self._step, self._index

    def press_key(self):
        frame = self._step["frames"][self._index]
        code = next((code for code in ["Space", "KeyF", "KeyJ"] if code in frame["keys"]), None)
        self._next_index = frame["keys"][code][1] if code else frame["timeout_index"]
        if code:
            self.page.keyboard.press(code)

    def play_until(self, is_target=lambda step, index: False):
        """Press keys until the steps end, or until a frame is shown for which `is_target` is true."""
        while (frame := self.wait_for_frame()) and not is_target(*frame):
            self.press_key()
        return frame

    def _store_reply(self, response):
        from playwright.sync_api import Error

        if "/api/" in response.url:
            try:
                self.bodies.append(response.text())
            except Error:  # The page was reloaded.
                return
            if step := json.loads(self.bodies[-1]).get("step"):
                self.steps[step["id"]] = step
