import shutil

import pytest

from tests.support.scripted_forms import (
    ASSESSMENT_SETTINGS,
    SCRIPTED_ANSWERS,
    ScriptedFormPresenter,
    read_first_scores,
    run_scripted_assessment,
    write_item_files,
)
from tests.support.study_factory import write_test_study
from yomiato.cli.participants import TASK_CHOICES
from yomiato.core.errors import YomiatoError
from yomiato.experiments.assessment.runner import AssessmentBattery, run_assessment
from yomiato.hardware.protocols import SessionStoppedError
from yomiato.participants.profile import build_profile_table
from yomiato.participants.scoring import build_response_table
from yomiato.participants.writings import read_all_writings
from yomiato.study.settings.assessment import ASSESSMENT_TASKS


@pytest.fixture
def study(tmp_path):
    return write_item_files(write_test_study(tmp_path, settings=ASSESSMENT_SETTINGS))


def test_run_assessment_scores_every_task(study):
    assert (
        run_scripted_assessment(study, answers=SCRIPTED_ANSWERS).result.finished_tasks
        == list(ASSESSMENT_TASKS)
        == TASK_CHOICES
    )
    assert read_first_scores(study) == {
        "participant": "P01",
        "simulated": False,
        "excluded": False,
        "consented": False,
        "age_band": "20-24",
        "hand": "左",
        "books": 12,
        "reading_span": 3,
        "reading_span_words": 15,
        "reading_span_proportion": 1,
        "reading_span_perfect_words": 15,
        "reading_span_repeated_sets": 0,
        "vocabulary_size": 30,
        "vocabulary_threshold": 4,
        "vocabulary_fit": "separated",
        "kanji_reading": 2,
        "kanji_reading_items": 3,
    }
    traits = [
        "age_band",
        "reading_span",
        "reading_span_words",
        "vocabulary_size",
        "kanji_reading",
        "hand",
        "books",
    ]
    assert list(build_profile_table(study))[3:] == traits
    assert read_all_writings(study)[["round", "text"]].to_numpy().tolist() == [
        [1, "私の作文"],
        [2, "私の作文"],
    ]
    responses = build_response_table(study).set_index("prompt")
    assert responses.loc["蜥蜴", ["response", "correct"]].tolist() == ["やもり", False]
    assert (responses["task"] == "reading_span").sum() == 15
    assert run_scripted_assessment(study).forms == []


def test_run_assessment_resumes_after_a_stop_at_any_form(tmp_path, study):
    forms = run_scripted_assessment(study, answers=SCRIPTED_ANSWERS).forms
    expected, battery = read_first_scores(study), AssessmentBattery(study)
    for stop_at, form in enumerate(forms[:-1], 1):
        shutil.rmtree(study.data_directory)
        shutil.rmtree(study.private_directory / "participants")
        with pytest.raises(SessionStoppedError):
            run_assessment(battery, "P01", ScriptedFormPresenter(battery, "P01", SCRIPTED_ANSWERS, stop_at))
        assert study.data_directory.exists() == (stop_at > 1)
        run_assessment(battery, "P01", presenter := ScriptedFormPresenter(battery, "P01", SCRIPTED_ANSWERS))
        is_repeated = form.task == "reading_span" and bool(form.sentence or form.fields)
        assert read_first_scores(study) == expected | {"reading_span_repeated_sets": int(is_repeated)}
        assert sum(bool(f.fields) for f in presenter.forms) == sum(
            bool(f.fields) for f in forms[stop_at - 1 :]
        )
        if form.fields and form.task != "reading_span":
            assert (presenter.forms[1].fields, presenter.drafts[1].seconds) == (form.fields, 7)
        assert len(read_all_writings(study)) == 2


def test_run_assessment_keeps_the_items_of_a_started_test(study):
    with pytest.raises(SessionStoppedError):
        run_scripted_assessment(study, tasks=["kanji_reading"], stop_at=2)
    write_item_files(study, kanji_reading="word,readings\n新語,しんご\n")
    run_scripted_assessment(study, tasks=["kanji_reading"])
    assert read_first_scores(study)["kanji_reading"] == 3


def test_demo_items_require_the_option_and_are_labelled_when_copied(tmp_path, cli):
    study = write_test_study(tmp_path)
    output = cli("assess", tmp_path, "--participant", "P01", status=1).output
    assert all(f"no {name}.xlsx" in output for name in ["vocabulary", "kanji_reading", "reading_span"])
    assert not study.data_directory.exists()
    cli("participants", "templates", tmp_path)
    for path in (study.private_directory / "templates").iterdir():
        path.rename(study.private_directory / path.name)
    assert "デモ用" in run_scripted_assessment(study).forms[2].heading
    assert read_first_scores(study)["unvalidated"] == "kanji_reading reading_span vocabulary"
    (study.private_directory / "vocabulary.xlsx").unlink()
    (study.private_directory / "vocabulary.csv").write_text(
        "word,familiarity\n甲,6\n乙,3\n", encoding="utf-8"
    )
    assert "デモ用" in run_scripted_assessment(study, "P02", tasks=["vocabulary"]).forms[1].heading


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('[[assess.writing]]\ndocuments = ["9"]', r'assess.writing.1: .*no item "9"'),
        ('[[assess.writing]]\nkind = "explain"', "must list the words"),
        ("[[assess.writing]]\n[[assess.writing]]", 'the name "summary"'),
        ("[[assess.writing]]\nmin_characters = 9\nmax_characters = 8", "must not be above"),
        ('[[assess.questions]]\nname = "sex"\ntext = "?"', "assess.questions.1: .*is reserved"),
        ('[[assess.questions]]\nname = "x"\ntext = "?"\nmin = 1', "a min and a larger max"),
        ('[assess]\ntasks = ["Reading Span", "iq"]', "assess.tasks.2"),
    ],
)
def test_battery_rejects_invalid_settings(tmp_path, settings, message):
    with pytest.raises(YomiatoError, match=message):
        AssessmentBattery(write_test_study(tmp_path, settings=settings), demo_items=True)
