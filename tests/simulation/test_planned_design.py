import pytest

from tests.support.factorial_study import create_factorial_study
from tests.support.study_factory import write_test_study
from yomiato.workflows.check_study import check_study
from yomiato.workflows.create_study import create_study


@pytest.mark.parametrize(
    ("replacement", "severity", "message"),
    [
        (('"log(gaze_ms) ~', '"log(gaze_ms) ~ ('), "error", "Formula, character"),
        (('"self-paced-region"', '"spr"'), "error", 'no table "spr"'),
        (("go-past time", "gaze duration"), "error", "a unique name"),
        (('"log(gaze_ms) ~', '"log(gaze_ms) ~ lenght +'), "warning", 'no column "lenght"'),
        (('"log(gaze_ms) ~', '"log(gaze_ms) ~ page +'), "warning", '"page" does not vary'),
        (
            ('{ region = "head" }\n\n# Only', '{ region = "haed" }\n\n# Only'),
            "warning",
            "holds: head, head+1",
        ),
    ],
)
def test_check_study_reports_invalid_models_before_any_session(tmp_path, replacement, severity, message):
    [problem] = check_study(create_factorial_study(tmp_path / "study", replacement).directory).problems
    assert problem.severity == severity
    assert message in problem.message


@pytest.mark.parametrize("template", ["corpus", "factorial"])
def test_check_study_accepts_the_models_of_each_template(tmp_path, template):
    create_study(tmp_path / "study", template)
    assert check_study(tmp_path / "study").problems == []


@pytest.mark.parametrize(
    ("long_heads", "formula", "message"),
    [
        (["議員たちは", "警官らは"], "log(reading_ms) ~ condition", "add length"),
        (["議員たちは", "警官らは"], "log(reading_ms) ~ condition + length", None),
        (["議員たちは", "警官たちは"], "log(reading_ms) ~ condition + length", "cannot be separated"),
        (["議員たちは", "警官たちは"], "reading_residual_ms ~ condition", None),
        (["議員が", "警官が"], "log(reading_ms) ~ condition + length", None),
    ],
)
def test_check_study_warns_of_a_length_confound_that_the_model_ignores(
    tmp_path, long_heads, formula, message
):
    items = "item,condition,text\n" + "".join(
        f"{item},short,昨日|{{head:{head[:2]}は}}|来た。\n{item},long,昨日|{{head:{head}}}|来た。\n"
        for item, head in enumerate(long_heads, 1)
    )
    model = f'name = "m"\ntable = "self-paced-region"\nformula = "{formula}"\nwhere = {{ region = "head" }}'
    study = write_test_study(tmp_path, items, f"[[models]]\n{model}")
    problems = [problem for problem in check_study(study.directory).problems if problem.code == "model"]
    assert [message in problem.message for problem in problems] == ([True] if message else [])
