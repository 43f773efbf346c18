"""A private virtual screen, on which a test starts a process, presses keys and reads pixels.

    with open_virtual_screen() as screen:
        process = screen.start_process("-m", "yomiato", "run", study_directory, ...)
        screen.wait_until(screen.find_ink_box)
        screen.press_key("space")
        output = screen.wait_for_exit(process)

Keys reach the process through the X server, as a participant's do.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PIL import Image, ImageChops

REPOSITORY_ROOT = Path(__file__).parents[2]
KEYSYMS = {"escape": "Escape", "return": "Return", "backspace": "BackSpace", "left": "Left", "right": "Right"}
SMALL_LAB = "[screen]\nwidth_px = 960\nheight_px = 400\n[font]\nsize_px = 16\nline_pitch_px = 48\n"
"""A lab.toml for open_virtual_screen(960, 400). Xvfb renders in software, so a small screen is faster."""


class VirtualScreen:
    def __init__(self, display_name, size, home_directory, stack):
        from Xlib.display import Display

        self.size, self._stack, self._output_files = size, stack, {}
        self._connection = Display(display_name)
        stack.callback(self._connection.close)
        self.environment = {
            **os.environ,
            "DISPLAY": display_name,
            "HOME": home_directory,  # PsychoPy stores its preferences there.
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(REPOSITORY_ROOT), os.environ.get("PYTHONPATH")])),
            "PYTHONUTF8": "1",
        }

    def start_process(self, *arguments, interpreter=(sys.executable,), **environment):
        """Start Python with `arguments`. The process is killed, at the latest, when the screen closes."""
        output_file = self._stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))  # noqa: SIM115
        process = subprocess.Popen(
            [*interpreter, *map(str, arguments)],
            env={**self.environment, **environment},
            stdin=subprocess.DEVNULL,
            stdout=output_file,
            stderr=subprocess.STDOUT,
        )
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        self._output_files[process] = output_file
        return process

    def read_output(self, process):
        descriptor = self._output_files[process].fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def wait_for_exit(self, process, status=0, timeout_s=120):
        """Assert that `process` exits with `status`, and return its output."""
        process.wait(timeout_s)
        assert process.returncode == status, self.read_output(process)
        return self.read_output(process)

    def wait_until(self, condition, timeout_s=120):
        """Return the first true value of `condition()`. Fail immediately if every process has exited."""
        deadline = time.monotonic() + timeout_s
        while True:
            is_running = any(process.poll() is None for process in self._output_files)
            if value := condition():
                return value
            assert is_running and time.monotonic() < deadline, "\n".join(
                map(self.read_output, self._output_files)
            )
            time.sleep(0.025)

    def send_key_event(self, name, down):
        """Press or release the key with the PsychoPy name `name`."""
        from Xlib import XK, X

        keycode = self._connection.keysym_to_keycode(XK.string_to_keysym(KEYSYMS.get(name, name)))
        assert keycode, f"unknown key {name!r}"
        self._connection.xtest_fake_input(X.KeyPress if down else X.KeyRelease, keycode)
        self._connection.sync()

    def press_key(self, name):
        self.send_key_event(name, down=True)
        self.send_key_event(name, down=False)

    @contextmanager
    def open_other_window(self, *, takes_focus):
        """Open a small window of another program, which gets the keys through the focus or else the pointer."""
        from Xlib import X

        connection = self._connection
        previous_focus = connection.get_input_focus().focus
        # An input-only window leaves the pixels beneath it unchanged.
        window = connection.screen().root.create_window(0, 0, 4, 4, 0, 0, X.InputOnly)
        window.map()
        if takes_focus:
            window.set_input_focus(X.RevertToParent, X.CurrentTime)
        else:
            connection.set_input_focus(X.PointerRoot, X.RevertToPointerRoot, X.CurrentTime)
            self.move_mouse(1, 1)
        connection.sync()
        yield
        connection.set_input_focus(previous_focus, X.RevertToPointerRoot, X.CurrentTime)
        window.destroy()
        connection.sync()

    def move_mouse(self, x, y):
        from Xlib import X

        self._connection.xtest_fake_input(X.MotionNotify, x=x, y=y)
        self._connection.sync()

    def capture_screenshot(self):
        from PIL import ImageGrab

        return ImageGrab.grab(xdisplay=self.environment["DISPLAY"]).convert("RGB")

    def find_ink_box(self):
        """Return the box around all pixels that differ from the top left one, or None on a blank screen."""
        screenshot = self.capture_screenshot()
        background = Image.new("RGB", screenshot.size, screenshot.getpixel((0, 0)))
        return ImageChops.difference(screenshot, background).getbbox()

    def is_showing(self, image):
        """Return whether the screen equals `image` in every pixel."""
        return self.capture_screenshot().tobytes() == image.convert("RGB").tobytes()


@contextmanager
def open_virtual_screen(width=1920, height=1080):
    """Start Xvfb. It selects a free display number, so any number of screens can be open at once."""
    with ExitStack() as stack:
        home_directory = stack.enter_context(tempfile.TemporaryDirectory())
        command = [
            "Xvfb",
            "-displayfd",
            "1",
            "-screen",
            "0",
            f"{width}x{height}x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ]
        server = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        stack.callback(server.terminate)
        display_number = int(server.stdout.readline())
        yield VirtualScreen(f":{display_number}", (width, height), home_directory, stack)


def require_real_window():
    """Call first in a test or fixture that runs PsychoPy on a virtual screen."""
    from tests.support.dependencies import require_dependency

    require_dependency("psychopy")
    require_dependency("Xlib")
    require_dependency(program="Xvfb")
