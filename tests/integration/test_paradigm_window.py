"""The maze, choices, scales and every self-paced display in a real PsychoPy window, on a virtual screen."""

from tests.integration.test_paradigm_crashes import list_outcomes
from tests.support.fake_devices import read_session_record
from tests.support.paradigm_studies import write_paradigm_study
from tests.support.session_replay import ReplayParticipant, record_session
from tests.support.xvfb import SMALL_LAB, open_virtual_screen, require_real_window

ITEMS = """\
item,text,distractors,question,answer,choices,question2,scale2,scale_labels2
1,記者を|批判した|議員は|辞めた。,x-x-x|けれども|眠るを|窓の。,誰が辞めましたか。,議員,記者|議員,自然ですか。,7,不自然|自然
"""
SHORT_ITEMS = "item,text,question,answer\n1,議員は|辞めた。,辞めましたか。,yes\n"
SESSIONS = [
    ("maze", ITEMS, '[maze]\nerror_ms = 100\ninstructions = ["一枚目", "二枚目"]'),
    ("self-paced", ITEMS, '[self_paced]\ndisplay = "whole"\n[questions]\nshow_text = true'),
    ("self-paced", SHORT_ITEMS, '[self_paced]\ndisplay = "centred"'),
    (
        "self-paced",
        SHORT_ITEMS,
        'self_paced.display = "cumulative"\nsession.fixation_ms = 300\nquestions.timeout_ms = 300',
    ),
]
SCRIPT = """
import sys, yomiato
for directory, method in zip(sys.argv[1::2], sys.argv[2::2]):
    yomiato.run_session(yomiato.load_study(directory), "P1", method)
"""


def test_real_window_shows_every_frame_and_journals_the_same_outcomes(tmp_path):
    require_real_window()
    scripts = [
        {"1_q1": ["j", "j", "space"], "1_q2": ["6"]},
        {"1_q2": ["f", "f", "space"]},
        {},
        {"1_q1": ["nothing"]},
    ]
    sessions = []
    for index, ((method, items, settings), script) in enumerate(zip(SESSIONS, scripts, strict=True)):
        study = write_paradigm_study(tmp_path / str(index), settings, items, SMALL_LAB)
        sessions.append((study, method, *record_session(study, method, script)))
    with open_virtual_screen(960, 400) as screen:
        arguments = [value for study, method, *_ in sessions for value in (study.directory, method)]
        process = screen.start_process("-c", SCRIPT, *arguments)
        for *_, frames in sessions:
            ReplayParticipant(screen).replay_frames(frames)
        screen.wait_for_exit(process)
    for study, method, expected, _ in sessions:
        assert list_outcomes(read_session_record(study, method)) == list_outcomes(expected)
