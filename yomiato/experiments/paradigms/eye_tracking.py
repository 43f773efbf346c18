"""Reading full screens under an eye tracker. A screen is a one-frame step whose listener controls the recording.

The paradigm also journals `recording_opened`, `recording_fetched`, `calibrated` and `calibration_accepted`.
"""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, override

from yomiato.core.errors import YomiatoError, emit_warning
from yomiato.experiments.paradigms.base import Paradigm, ScreenImage
from yomiato.experiments.paradigms.eye_tracking_messages import MESSAGES
from yomiato.experiments.session.context import RunContext
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.experiments.session.recording_transfer import (
    create_recording_name,
    fetch_recordings,
    require_tracker,
)
from yomiato.hardware.protocols import DriftCheckRejectedError, RecordingAbortedError, Tracker, TrackerError
from yomiato.hardware.steps import Frame, Sprite, Step, Steps
from yomiato.recordings.eyelink.message_constants import SCREEN_END, SCREEN_ONSET, format_trial_variable
from yomiato.stimuli.build import Screen
from yomiato.study.paradigms import EYE_TRACKING
from yomiato.study.settings.lab import ACCEPT_CALIBRATION_KEY
from yomiato.study.study import Study

MAX_DRIFT_REJECTIONS = 3
"""The number of rejected drift checks before one screen at which a new calibration is offered."""


class EyeScreenFields(NamedTuple):
    """The fields of a `screen_finished` entry."""

    trial_id: str
    recording: str
    """The recording's name on the Host PC."""
    onset_ms: float
    key_ms: float | None


class _DriftCheckError(Exception):
    """The drift check requested a new calibration."""


class EyeTrackingParadigm(Paradigm):
    """Calibrates, and records each screen from a drift check to the key press."""

    spec = EYE_TRACKING
    catalog = MESSAGES

    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._tracker = require_tracker(context.apparatus.tracker)
        self._recording_name = create_recording_name()
        self._used_trial_ids: set[str] = set()

    @classmethod
    @override
    def format_instructions(cls, study: Study, messages: MessageRenderer, **fields: object) -> str:
        return super().format_instructions(
            study, messages, target=_format_target_instruction(study, messages)
        )

    @override
    @contextmanager
    def open_run(self) -> Iterator[None]:
        """Record the run to a new file, and fetch it even if the run is interrupted."""
        self.context.journal.append("recording_opened", name=self._recording_name)
        self._tracker.open_file(self._recording_name)
        try:
            yield
        except BaseException:
            # A hook may have closed the window, which must not prevent the transfer.
            with suppress(Exception):
                self.context.apparatus.clear_display()
            try:
                self._close_and_fetch()
            except YomiatoError as error:
                emit_warning(error)
            raise
        self._close_and_fetch()

    def _close_and_fetch(self) -> None:
        # A file that failed to close may still be complete. The transfer verifies it.
        with suppress(TrackerError):
            self._tracker.close_file()
        fetch_recordings(self.context.journal, self._tracker)

    @override
    def prepare_block(self) -> Steps[None]:
        """Calibrate until the validation is within the limits, or the experimenter accepts it."""
        limits, journal, messages = (
            self.context.study.settings.eye,
            self.context.journal,
            self.context.messages,
        )
        # Custom instructions replace the built-in ones, and may not mention the target.
        if limits.instructions and not self._used_trial_ids:
            target = _format_target_instruction(self.context.study, messages)
            yield messages.build_step(messages.format_message("target_only", MESSAGES, target=target))
        while True:
            validation = self._tracker.run_calibration()
            fields = validation._asdict() if validation else {}
            errors = {name: value for name, value in fields.items() if value is not None}
            journal.append("calibrated", **errors)
            if (
                validation
                and validation.mean_error_deg <= limits.max_mean_error_deg
                and (validation.max_error_deg or 0) <= limits.max_error_deg
            ):
                return
            description = ", ".join(
                messages.format_message(name, MESSAGES, value=value) for name, value in errors.items()
            )
            prompt = messages.format_message(
                "poor_calibration" if validation else "no_validation", MESSAGES, errors=description
            )
            result = yield messages.build_step(prompt, [messages.keys.advance, ACCEPT_CALIBRATION_KEY])
            if result.keys[0] == ACCEPT_CALIBRATION_KEY:
                journal.append("calibration_accepted")
                return

    @override
    def present_screen(self, screen: Screen) -> Steps[EyeScreenFields]:
        messages, rejection_count = self.context.messages, 0
        while True:
            try:
                return (yield from self._record_screen(screen))
            except DriftCheckRejectedError:
                rejection_count += 1
                if rejection_count % MAX_DRIFT_REJECTIONS:
                    yield messages.build_step(messages.format_message("look_again", MESSAGES))
                    continue
            except _DriftCheckError:
                pass
            except RecordingAbortedError:
                self.context.apparatus.clear_display()
                self._tracker.stop_recording()
                self._tracker.message("TRIAL_RESULT 1")
            # During a drift check Escape opens the tracker's set-up, so this message is where it can stop the run.
            yield messages.build_step(messages.format_message("calibrate_again", MESSAGES))
            yield from self.prepare_block()

    def _create_trial_id(self, screen: Screen) -> str:
        """Return a TRIALID that is unique in this recording. A failed gaze trigger uses one, but is no attempt."""
        stem = screen.image_path.stem
        numbers = itertools.count(self.context.record.attempt_counts[screen.name] + 1)
        candidates = (f"{stem}-{number}" if number > 1 else stem for number in numbers)
        return next(trial_id for trial_id in candidates if trial_id not in self._used_trial_ids)

    def _record_screen(self, screen: Screen) -> Steps[EyeScreenFields]:
        context, tracker = self.context, self._tracker
        trial_id = self._create_trial_id(screen)
        if context.gaze_publisher:
            # The screen's name would reveal its condition to the experimenter.
            title = str(len(context.record.screens) + 1)
            context.gaze_publisher.publish_event(image_path=str(screen.image_path.resolve()), title=title)
        frame = Frame([Sprite(ScreenImage(screen))], [context.study.lab.keys.advance])
        listener = _RecordingListener(context, tracker, screen, trial_id, self._used_trial_ids)
        result = yield from context.present_stimulus(
            Step([frame], screen.name, clears_display=True, listener=listener)
        )
        tracker.check_recording()
        tracker.stop_recording()
        variables = {
            "item": screen.document.item,
            "condition": screen.document.condition,
            "page": screen.page,
        }
        for name, value in variables.items():
            tracker.message(format_trial_variable(name, value))
        tracker.message("TRIAL_RESULT 0")
        return EyeScreenFields(trial_id, self._recording_name, result.flip_ms[0], result.key_ms[0])


PARADIGM_CLASS = EyeTrackingParadigm


def _format_target_instruction(study: Study, messages: MessageRenderer) -> str:
    return messages.format_message(f"target_{study.lab.tracker.start}", MESSAGES)


@dataclass(frozen=True)
class _RecordingListener:
    """The `StepListener` that starts a screen's recording, and marks its onset and end."""

    context: RunContext
    tracker: Tracker
    screen: Screen
    trial_id: str
    used_trial_ids: set[str]

    def on_start(self) -> None:
        # The target is on the first character. At a later position, the text before it would count as skipped.
        grid, character = self.context.build.grid, self.screen.characters[0]
        x = grid.get_cell_left(character.cell) + character.width * grid.cell_px // 2
        y = grid.get_line_top(character.line) + grid.line_px // 2
        if not self.tracker.run_drift_check(x, y):
            raise _DriftCheckError
        self.used_trial_ids.add(self.trial_id)
        self.tracker.message(f"TRIALID {self.trial_id}")
        self.tracker.start_recording()

    def on_flip(self) -> None:
        self.tracker.message(SCREEN_ONSET)
        grid, image_path = self.context.build.grid, self._format_path(self.screen.image_path)
        self.tracker.message(f"!V IMGLOAD CENTER {image_path} {grid.width_px // 2} {grid.height_px // 2}")
        self.tracker.message(f"!V IAREA FILE {self._format_path(self.screen.interest_area_path)}")

    def on_poll(self) -> None:
        self.tracker.check_recording()
        if self.context.gaze_publisher:
            self.context.gaze_publisher.publish_event(gaze=self.tracker.get_gaze())

    def on_response(self) -> None:
        self.tracker.message(SCREEN_END)

    def _format_path(self, path: Path) -> str:
        """Return `path` relative to the recording's directory, data/ID/METHOD, as Data Viewer resolves it."""
        return "../../../" + path.relative_to(self.context.study.directory).as_posix()
