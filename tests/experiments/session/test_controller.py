from contextlib import ExitStack, suppress

import pytest

from tests.support.fake_devices import FakeDisplay, read_session_record, run_fake_session
from tests.support.study_factory import write_test_study
from yomiato.core.errors import YomiatoError
from yomiato.experiments.session.controller import open_session
from yomiato.hardware.player import DevicePlayer, play_steps
from yomiato.hardware.protocols import Devices


@pytest.fixture
def study(tmp_path):
    return write_test_study(tmp_path)


def create_player():
    display = FakeDisplay()
    return DevicePlayer(Devices(display, display))


def generate_all_steps(session, player):
    yield from session.start_run(player)
    yield from session.generate_steps(player)


def test_sessions_can_be_interleaved_step_by_step_in_one_thread(study):
    participants = ["P1", "P2", "P3"]
    with ExitStack() as stack:
        pending = []
        for participant in participants:
            session, player = (
                stack.enter_context(open_session(study, participant, "self-paced")),
                create_player(),
            )
            pending.append((generate_all_steps(session, player), player, None))
        while pending:
            steps, player, result = pending.pop(0)
            with suppress(StopIteration):
                pending.append((steps, player, player.present_step(steps.send(result))))
    records = [read_session_record(study, "self-paced", participant) for participant in participants]
    assert [record.plan.list for record in records] == [1, 2, 1]
    assert all(record.is_finished and len(record.screens) == len(record.answers) == 4 for record in records)


def test_session_that_is_closed_at_a_screen_resumes_with_that_screen_marked(study):
    player = create_player()
    with open_session(study, "P1", "self-paced") as session:
        steps = generate_all_steps(session, player)
        step = next(steps)
        while not step.name:
            step = steps.send(player.present_step(step))
        steps.close()
    record = run_fake_session(study)
    assert record.is_finished and [name for name, count in record.attempt_counts.items() if count > 1] == [
        step.name
    ]


def test_start_run_rejects_a_session_that_another_run_began_during_the_key_check(study):
    player = create_player()
    with open_session(study, "P1", "self-paced") as session:
        expected_entries = run_fake_session(study).entries
        with pytest.raises(YomiatoError, match="just begun"):
            play_steps(session.start_run(player), player)
    assert read_session_record(study, "self-paced").entries[-1] == expected_entries[-1]
