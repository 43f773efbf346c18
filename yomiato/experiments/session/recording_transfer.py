"""Copy a session's recordings from the Host PC to its directory, and verify them."""

import hashlib
import itertools
import os
import secrets
import string
from pathlib import Path

from yomiato.core.errors import Location, Problem, YomiatoError, emit_warning
from yomiato.core.files import write_atomically
from yomiato.core.journal import Journal
from yomiato.hardware.protocols import Tracker, TrackerError
from yomiato.recordings.eyelink.message_constants import RECORDING_MESSAGE, SCREEN_ONSET
from yomiato.recordings.read import read_recording
from yomiato.recordings.recording import Recording
from yomiato.study.session_record import SessionRecord


def require_tracker(tracker: Tracker | None) -> Tracker:
    """Return `tracker`. Raise `YomiatoError` if it is None."""
    if not tracker:
        raise YomiatoError(
            "an eye-tracking session needs a tracker. Include one, or omit `devices`.",
            "no-tracker",
            Location(name="devices"),
        )
    return tracker


def create_recording_name() -> str:
    """Return a random name for the Host PC, which silently overwrites a file of the same name from any study."""
    return "Y" + "".join(secrets.choice(string.ascii_uppercase + string.digits) for _ in range(7))


def fetch_recordings(journal: Journal, tracker: Tracker) -> None:
    """Fetch and verify every pending recording. After trying all, raise `TrackerError` if any failed."""
    record, failures = SessionRecord.from_journal(journal), []
    for name in record.pending_recordings:
        try:
            _accept_recording(journal, name, _copy_recording(record, name, tracker))
        except YomiatoError as error:
            failures.append(f"{name}.EDF was not fetched from the tracker: {error}")
    if failures:
        hint = f"It stays on the Host PC. Run the same command to try again, or first copy it to {record.directory}."
        raise TrackerError("\n".join([*failures, hint]), "recording-not-fetched")


def accept_manual_copies(journal: Journal) -> None:
    """Verify and journal the pending recordings that were copied manually, under their names on the Host PC."""
    record = SessionRecord.from_journal(journal)
    for path in sorted(record.directory.glob("*.[Ee][Dd][Ff]")):
        if (name := path.stem.upper()) in record.pending_recordings:
            try:
                _accept_recording(journal, name, path)
            except YomiatoError as error:
                emit_warning(error)


def _copy_recording(record: SessionRecord, name: str, tracker: Tracker) -> Path:
    """Copy to an unused path. A copy that fails verification is kept, since it may become the only one."""
    participant = record.plan.participant
    stems = itertools.chain([participant], (f"{participant}-{number}" for number in itertools.count(2)))
    path = next(
        path for stem in stems if not (path := record.directory / (stem + tracker.file_suffix)).exists()
    )
    with write_atomically(path) as temporary_path:
        tracker.fetch_file(name, temporary_path)
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
    return path


def _accept_recording(journal: Journal, name: str, path: Path) -> None:
    """Journal `path` as the recording `name`. Raise `TrackerError` if its contents are another recording's."""
    record = SessionRecord.from_journal(journal)
    expected_ids = {screen["trial_id"] for screen in record.screens if screen["recording"] == name}
    recording = read_recording(path)
    recorded_ids = set(recording.trials.loc[recording.trials["result"].notna(), "trial_id"])
    recorded_names = recording.messages["text"].str.extract(f"^{RECORDING_MESSAGE} (.*)")[0].dropna()
    if not expected_ids & recorded_ids or (recorded_names != name).any():
        raise TrackerError(
            f"this is not the recording {name}.EDF, or holds none of its screens.",
            "wrong-recording",
            Location(path),
        )
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    journal.append("recording_fetched", name=name, file=path.name, sha256=digest)
    if missing_ids := expected_ids - recorded_ids:
        message = f"{len(missing_ids)} finished screens are not in the tracker's file, and have no gaze."
        emit_warning(Problem("screens-not-recorded", Location(path), message, "warning"))
    _check_largest_error(record, recording, path)


def _check_largest_error(record: SessionRecord, recording: Recording, path: Path) -> None:
    """Warn if a screen followed a validation over `eye.max_error_deg`, which only the data file reveals."""
    limit_deg = record.get_entries("run")[-1].get("settings", {}).get("eye", {}).get("max_error_deg")
    if not limit_deg or any("max_error_deg" in entry for entry in record.get_entries("calibrated")):
        return
    onsets_ms = recording.messages.loc[recording.messages["text"] == SCREEN_ONSET, "time_ms"].sort_values()
    validations = recording.validations.dropna(subset="max_error_deg")
    validations = validations.assign(next_screen=onsets_ms.searchsorted(validations["time_ms"]))
    used = validations[validations["next_screen"] < len(onsets_ms)].drop_duplicates(
        ["eye", "next_screen"], keep="last"
    )
    if (error_deg := used["max_error_deg"].max()) > limit_deg:
        message = (
            f"a validation's largest error was {error_deg:.2f} degrees, over eye.max_error_deg = {limit_deg:g}. "
            "cleaning.max_validation_worst_deg can exclude the screens that followed it."
        )
        emit_warning(Problem("large-validation-error", Location(path), message, "warning"))
