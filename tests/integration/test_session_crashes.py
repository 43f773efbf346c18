"""Kill a session at every call that it makes to a device or the journal, and in the middle of every entry."""

import itertools
import os
import shutil

import pytest

from tests.support.fake_devices import FakeDisplay, read_session_record, run_fake_session
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato.core.journal import Journal
from yomiato.experiments.design.validation import prepare_build
from yomiato.recordings.read import read_recording

ITEMS = f"""\
item,condition,text,question,answer
p1,practice,まず練習の文を読みます。,練習ですか。,yes
1,a,{"川の向こうに小さな町が見えた。" * 3},町が見えましたか。,yes
2,a,駅で学生を助けた警官は交番へ戻った。,戻りましたか。,yes
"""
SETTINGS = "[layout]\nlines = 2\ncells = 40\n[session]\nbreak_every = 1\nfeedback = true"


class SimulatedKill(BaseException):
    pass


class FaultInjector:
    """Fails every call from number `kill_point` on before it has an effect, so that no handler can clean up."""

    def __init__(self, kill_point):
        self.remaining_calls = kill_point

    def __call__(self, name):
        self.remaining_calls -= 1
        if self.remaining_calls < 0:
            raise SimulatedKill(name)


class FaultyFile:
    """Writes each entry in two halves, with a kill point before each half and one after both."""

    def __init__(self, file, injector):
        self._file, self._injector, self.fileno = file, injector, file.fileno

    def write(self, data):
        for half in data[: len(data) // 2], data[len(data) // 2 :]:
            self._injector("write")
            self._file.write(half)
        self._injector("sync")
        return len(data)


def patch_journal_writes(patch, injector):
    initialize = Journal.__init__
    patch.setattr(
        Journal,
        "__init__",
        lambda journal, path, file, sync: initialize(journal, path, FaultyFile(file, injector), sync),
    )


def list_finished_steps(record):
    return [entry["step"] for entry in record.entries if entry["event"].endswith("_finished")]


@pytest.mark.parametrize(("method", "min_kill_points"), [("self-paced", 150), ("eye", 200)])
def test_session_killed_at_any_point_resumes_without_loss_or_duplication(
    tmp_path, monkeypatch, method, min_kill_points
):
    study = write_test_study(tmp_path, ITEMS, SETTINGS)
    build, torn_count = prepare_build(study), 0
    monkeypatch.setattr(os, "fsync", lambda _: None)
    reference = run_fake_session(study, host=FakeHost() if method == "eye" else None, build=build)
    assert len(reference.screens) > len(reference.plan.trials)

    for kill_point in itertools.count():
        shutil.rmtree(study.data_directory)
        injector = FaultInjector(kill_point)
        host = FakeHost(before_call=injector) if method == "eye" else None
        first_display, second_display = FakeDisplay(before=injector), FakeDisplay()
        with monkeypatch.context() as patch:
            patch_journal_writes(patch, injector)
            try:
                run_fake_session(study, first_display, host, build=build)
                break
            except SimulatedKill:
                study.data_directory.mkdir(exist_ok=True)
        killed = read_session_record(study, method)
        if host:
            host.before_call = None
        if not killed.is_finished or killed.pending_recordings:
            run_fake_session(study, second_display, host, build=build)
        resumed = read_session_record(study, method)
        torn_count += bool(resumed.get_entries("torn"))

        assert resumed.entries[: len(killed.entries)] == killed.entries
        assert (
            resumed.is_finished and len(resumed.get_entries("plan")) == 1 and resumed.plan == reference.plan
        )
        assert list_finished_steps(resumed) == list_finished_steps(reference)
        assert not {screen["step"] for screen in killed.screens} & set(second_display.presented_screens)
        interrupted_steps = {step for step, count in resumed.attempt_counts.items() if count > 1}
        assert (
            set(first_display.presented_screens) & set(second_display.presented_screens) <= interrupted_steps
        )
        assert len(interrupted_steps) <= 1
        if host:
            assert not resumed.pending_recordings
            trials_by_recording = {
                name: read_recording(path).trials for name, path in resumed.recordings.items()
            }
            for screen in resumed.screens:
                trials = trials_by_recording[screen["recording"]]
                assert list(trials.loc[trials["trial_id"] == screen["trial_id"], "result"]) == ["0"]
    assert kill_point >= min_kill_points and torn_count >= 15
    print(f"{method}: {kill_point} kill points, {torn_count} torn lines")
