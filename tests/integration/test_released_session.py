"""A session that release 0.1.0 began can be finished."""

import tarfile

import pandas as pd

import yomiato
from tests.support.fake_devices import FakeDisplay, read_session_record
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.hardware.protocols import Devices


def test_unfinished_session_resumes_at_its_next_step_with_its_stored_build(data, tmp_path):
    with tarfile.open(data / "released" / "study-v1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    study, display = yomiato.load_study(tmp_path / "study"), FakeDisplay()
    before = read_session_record(study, "self-paced", "sim006")
    stored_bytes = (before.directory / "journal.jsonl").read_bytes()
    assert before.screens and not before.is_finished

    after = yomiato.run_session(
        study, "sim006", "self-paced", devices=Devices(display, display, simulated=True)
    )

    assert after.is_finished and (after.directory / "journal.jsonl").read_bytes().startswith(stored_bytes)
    sessions = load_study_sessions(study)
    planned_screens = sessions.builds[before.plan.build].screens_by_document
    expected = [screen.name for key in before.plan.trials for screen in planned_screens[key]]
    assert [entry["step"] for entry in before.screens] + display.presented_screens == expected
    responses = sessions.responses.query("participant == 'sim006' and method == 'self-paced'")
    assert len(responses) == sum(
        len(planned_screens[key][0].document.questions) for key in before.plan.trials
    )
    assert pd.api.types.is_bool_dtype(responses["response"])
