"""Kill sessions with the maze, choices, scales, timeouts and the other displays at every call and journal write."""

import itertools
import os
import shutil

import pytest

from tests.integration.test_session_crashes import FaultInjector, SimulatedKill, patch_journal_writes
from tests.support.fake_devices import read_session_record
from tests.support.paradigm_studies import ScriptedDisplay, run_method, write_paradigm_study
from yomiato.experiments.design.validation import prepare_build

ITEMS = """\
item,block,text,distractors,question,answer,choices,question2,scale2
1,A,"記者を|批判した
---
議員は|辞めた。",x-x-x|けれども|眠るを|窓の。,誰が辞めましたか。,議員,記者|議員|秘書,自然ですか。,7
2,B,警官は|戻った。,x-x-x|皿と。,戻りましたか。,yes,,,
"""
SHARED_SETTINGS = "[questions]\ntimeout_ms = 5000\n[session]\nfeedback = true\n"
SCRIPTS = {"1_q1": ["j", "j", "space"], "1_q2": ["f", "space"], "2_q1": ["nothing"]}


def list_outcomes(record):
    """Return every finished screen and question, without its times."""
    return [
        {name: value for name, value in entry.items() if name != "at" and not name.endswith("_ms")}
        for entry in record.entries
        if entry["event"].endswith("_finished")
    ]


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("maze", '[maze]\ninstructions = ["一", "二"]'),
        ("maze", 'fixation_ms = 500\n[maze]\non_error = "stop"'),
        ("self-paced", 'fixation_ms = 500\n[self_paced]\ndisplay = "cumulative"'),
        ("self-paced", '[self_paced]\ndisplay = "centred"'),
        ("self-paced", '[self_paced]\ndisplay = "whole"'),
    ],
    ids=["redo", "stop", "cumulative", "centred", "whole"],
)
def test_killed_session_resumes_with_the_same_outcomes(tmp_path, monkeypatch, method, settings):
    study = write_paradigm_study(tmp_path, SHARED_SETTINGS + settings, ITEMS)
    build = prepare_build(study)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    reference = run_method(study, method, ScriptedDisplay(SCRIPTS), build=build)
    if method == "maze":
        assert {True, False} == {value for entry in reference.screens for value in entry["correct"]}

    for kill_point in itertools.count():
        shutil.rmtree(study.data_directory)
        injector = FaultInjector(kill_point)
        first_display, second_display = ScriptedDisplay(SCRIPTS, before=injector), ScriptedDisplay(SCRIPTS)
        with monkeypatch.context() as patch:
            patch_journal_writes(patch, injector)
            try:
                run_method(study, method, first_display, build=build)
                break
            except SimulatedKill:
                study.data_directory.mkdir(exist_ok=True)
        killed = read_session_record(study, method)
        if not killed.is_finished:
            run_method(study, method, second_display, build=build)
        resumed = read_session_record(study, method)

        assert resumed.is_finished and resumed.entries[: len(killed.entries)] == killed.entries
        assert list_outcomes(resumed) == list_outcomes(reference)
        assert not {entry["step"] for entry in list_outcomes(killed)} & {
            name for name, _ in second_display.frames
        }
        interrupted_steps = {step for step, count in resumed.attempt_counts.items() if count > 1}
        assert (
            set(first_display.presented_screens) & set(second_display.presented_screens) <= interrupted_steps
        )
        assert len(interrupted_steps) <= 1
    assert kill_point >= 50
