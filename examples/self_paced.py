"""Self-paced reading in your own PsychoPy window, with a rating after each text.

Copy this file into a study directory, open it in PsychoPy's Coder, and run it.
"""

import sys
from contextlib import contextmanager
from pathlib import Path

from psychopy import event, gui, visual

import yomiato

study = yomiato.load_study(Path(__file__).parent)
dialog_fields = {"participant": ""}
if not gui.DlgFromDict(dialog_fields, title="yomiato").OK:
    sys.exit()

screen = study.lab.screen
window = visual.Window((screen.width_px, screen.height_px), screen=screen.number, fullscr=True, units="pix")
scale = visual.TextStim(window, "1    2    3    4    5", color=study.lab.font.colour, height=32)


@contextmanager
def collect_rating(trial):
    yield  # The text is read here, and its questions are answered.
    if trial.document.role != "practice":
        scale.draw()
        window.flip()
        key = event.waitKeys(keyList=list("12345"))[0]
        trial.journal.append("rating", trial=trial.number, item=trial.document.item, rating=int(key))


try:
    yomiato.run_session(
        study, dialog_fields["participant"], "self-paced", window=window, around_trial=collect_rating
    )
except yomiato.YomiatoError as error:
    sys.exit(str(error))
finally:
    window.close()
