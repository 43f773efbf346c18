"""Present steps frame by frame, and drive a generator of steps with a player."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from typing import override

from yomiato.hardware.protocols import Devices, KeyPress, Player, SessionStoppedError
from yomiato.hardware.steps import END, Step, StepCancelledError, StepResult, Steps

STOP_KEY = "escape"
POLL_INTERVAL_MS = 20


def play_steps[T](steps: Steps[T], player: Player) -> T:
    """Present each of `steps` with `player`, and return the generator's return value.

    An exception from `player` is raised inside the generator, at the step that caused it.
    """
    with closing(steps):
        try:
            step = next(steps)
            while True:
                try:
                    result = player.present_step(step)
                except BaseException as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(result)
        except StopIteration as stop:
            return stop.value


class FramePlayer(ABC):
    """The frame loop of a player that runs in this process."""

    def present_step(self, step: Step) -> StepResult:
        """Present the frames of `step`. An exception before its onset is wrapped in `StepCancelledError`."""
        result = StepResult([], [], [])
        with _disable_garbage_collection() if step.name else nullcontext():
            try:
                if step.listener:
                    step.listener.on_start()
                for frame_index in range(step.onset_index):
                    self._present_frame(step, frame_index, result)
            except BaseException as error:
                raise StepCancelledError(error) from error
            frame_index = step.onset_index
            while frame_index != END:
                frame_index = step.get_next_index(frame_index, self._present_frame(step, frame_index, result))
            if step.clears_display:
                self.clear_display()
        return result

    def _present_frame(self, step: Step, frame_index: int, result: StepResult) -> str | None:
        """Present one frame, append its outcome to `result`, and return its key."""
        flip_ms = self._show_frame(frame_index)
        result.flip_ms.append(flip_ms)
        if step.listener:
            step.listener.on_flip()
        timeout_ms = step.frames[frame_index].timeout_ms
        if step.timeout_ms is not None and frame_index >= step.onset_index:
            remaining_ms = max(step.timeout_ms - (flip_ms - result.flip_ms[step.onset_index]), 0)
            timeout_ms = remaining_ms if timeout_ms is None else min(timeout_ms, remaining_ms)
        key, key_ms = self._wait_for_response(step, frame_index, flip_ms, timeout_ms) or (None, None)
        if step.listener:
            step.listener.on_response()
        result.keys.append(key)
        result.key_ms.append(key_ms)
        return key

    @abstractmethod
    def clear_display(self) -> None:
        """Flip to the background."""

    @abstractmethod
    def _show_frame(self, frame_index: int) -> float:
        """Flip to a frame of the current step, and return the time of the flip."""

    @abstractmethod
    def _wait_for_response(
        self, step: Step, frame_index: int, flip_ms: float, timeout_ms: float | None
    ) -> KeyPress | None:
        """Return the press that ends the frame, or None on timeout."""


class DevicePlayer(FramePlayer):
    """Presents steps on a display and keyboard, such as a PsychoPy window. Escape raises `SessionStoppedError`."""

    def __init__(self, devices: Devices) -> None:
        self.tracker = devices.tracker
        self._display, self._keyboard = devices.display, devices.keyboard
        self._preloaded_step: Step | None = None

    def describe_devices(self) -> Mapping[str, Mapping[str, object]]:
        """Return the `display` and `keyboard` fields of the journal's `run` entry."""
        return {"display": self._display.describe_device(), "keyboard": self._keyboard.describe_device()}

    def preload_step(self, step: Step) -> None:
        """Render and upload `step`, so that `present_step` can flip at once."""
        self._display.load_step(step)
        self._preloaded_step = step

    @override
    def present_step(self, step: Step) -> StepResult:
        if step is not self._preloaded_step:
            self._display.load_step(step)
        self._preloaded_step = None
        return super().present_step(step)

    @override
    def clear_display(self) -> None:
        self._display.clear()

    @override
    def _show_frame(self, frame_index: int) -> float:
        return self._display.show_frame(frame_index)

    @override
    def _wait_for_response(
        self, step: Step, frame_index: int, flip_ms: float, timeout_ms: float | None
    ) -> KeyPress | None:
        keys = [*step.frames[frame_index].keys, STOP_KEY]
        if timeout_ms is not None:
            press = self._keyboard.wait_for_key(keys, flip_ms, timeout_ms)
        else:
            while not (press := self._keyboard.wait_for_key(keys, flip_ms, POLL_INTERVAL_MS)):
                if step.listener:
                    step.listener.on_poll()
        if press and press.key == STOP_KEY:
            raise SessionStoppedError(
                "Stopped with Escape. All finished screens and answers are saved. Run the same command to resume.",
                "session-stopped",
            )
        return press


@contextmanager
def _disable_garbage_collection() -> Iterator[None]:
    """Disable the collector, because a full collection takes several refresh periods."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
