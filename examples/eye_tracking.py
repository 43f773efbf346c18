"""Eye tracking, with the trial's number on the Host PC and your own messages in the EDF.

Copy this file into a study directory, open it in PsychoPy's Coder, and run it.
"""

import sys
from contextlib import contextmanager
from pathlib import Path

from psychopy import gui

import yomiato

study = yomiato.load_study(Path(__file__).parent)
dialog_fields = {"participant": ""}
if not gui.DlgFromDict(dialog_fields, title="yomiato").OK:
    sys.exit()


@contextmanager
def mark_trial(trial):
    tracker = trial.devices.tracker
    tracker.link.sendCommand(f"record_status_message 'Text {trial.number}'")  # link is the pylink.EyeLink.
    tracker.message(f"TEXT_START {trial.number}")
    yield  # The text is read here, and its questions are answered.
    tracker.message(f"TEXT_END {trial.number}")


try:
    yomiato.run_session(study, dialog_fields["participant"], "eye", around_trial=mark_trial)
except yomiato.YomiatoError as error:
    sys.exit(str(error))
