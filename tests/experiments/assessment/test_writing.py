from tests.support.scripted_forms import run_scripted_assessment, run_self_paced_session
from tests.support.study_factory import write_test_study
from yomiato.participants.roster import enrol_participant
from yomiato.participants.writings import read_public_writings

SUMMARY_SETTINGS = '[[assess.writing]]\ndocuments = ["1"]\npublic = true\n'


def test_summary_is_postponed_until_read_and_shows_the_read_condition(tmp_path):
    study = write_test_study(tmp_path, settings=SUMMARY_SETTINGS)
    enrol_participant(study, "P02")
    early = run_scripted_assessment(study, "P02", tasks=["writing"])
    assert (early.forms, early.result.postponed_items) == ([], ["1"])
    for name in ["P01", "P02"]:
        condition = dict(run_self_paced_session(study, name).plan.trials)["1"]
        form = run_scripted_assessment(study, name, {"text": name}, ["writing"]).forms[1]
        assert {"subject": "記者を", "object": "記者が"}[condition] in form.passage
    assert [form.validate({"text": "あ" * n}).is_valid for n in (49, 50, 100, 101)] == [
        False,
        True,
        True,
        False,
    ]
    assert read_public_writings(study)["text"].tolist() == ["P01", "P02"]
    assert read_public_writings(
        write_test_study(tmp_path, settings=SUMMARY_SETTINGS.replace("true", "false"))
    ).empty


def test_retelling_presents_the_story_once_and_then_hides_it(tmp_path):
    settings = (
        '[[assess.writing]]\nkind = "retell"\ndocuments = ["f1", "桃太郎"]\nrounds = 2\nafter_reading = false'
    )
    forms = run_scripted_assessment(write_test_study(tmp_path, settings=settings), tasks=["writing"]).forms[
        1:-1
    ]
    assert [(bool(f.passage), bool(f.fields)) for f in forms] == [(True, False), *[(False, True)] * 4]
    assert "桃太郎" in forms[-1].text
