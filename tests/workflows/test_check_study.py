import pytest

from tests.support.study_factory import ITEMS, write_test_study
from yomiato.workflows.check_study import check_study

INVALID_ITEMS = """\
item,condition,text,question,answer
1,a,昨日|{v:来た}|人。,本当？,yes
1,b,昨日|来た|人。,本当？,たぶん
2,a,今日|{v:来た|人。,本当？,yes
3,a,{v:笑顔}|😀の|人。,本当？,yes
3,b,{v:笑顔}|の|人。,,yes
3,b,,本当？,yes
"""


def locate_problems(study_directory):
    """Return each problem's code with its setting, or else with its row and column."""
    return [
        (problem.code, problem.location.setting)
        if problem.location.setting
        else (problem.code, problem.location.row, problem.location.column)
        for problem in check_study(study_directory).problems
    ]


def test_check_study_reports_every_problem_with_its_location(tmp_path, cli):
    write_test_study(tmp_path, INVALID_ITEMS)
    (tmp_path / "study.toml").write_text("sead = 1\n[layout]\nlines = 0")
    assert set(locate_problems(tmp_path)) >= {
        ("unknown-setting", "sead"),
        ("bad-setting", "layout.lines"),
        ("bad-cell", 3, "answer"),
        ("unmatched-region", 3, "text"),
        ("bad-cell", 4, "text"),
        ("missing-cell", 4, "condition"),
        ("missing-glyph", 5, "text"),
        ("bad-cell", 6, "question"),
        ("bad-cell", 7, "text"),
        ("repeated-item", 7, "item"),
        ("unbalanced-answers", 2, "answer"),
    }
    assert "Did you mean seed?" in cli("check", tmp_path, status=1).output
    assert not (tmp_path / "builds").exists()


def test_check_study_locates_a_misspelt_condition(tmp_path):
    rows = [f"{item},{condition},文{item}です。" for item in range(4) for condition in ("subject", "object")]
    write_test_study(tmp_path, "\n".join(["item,condition,text", *rows]).replace("2,object", "2,objcet"))
    assert locate_problems(tmp_path) == [
        ("missing-cell", 6, "condition"),
        ("missing-cell", 7, "condition"),
    ]


def test_check_study_warns_of_regions_at_a_line_edge_or_inside_a_window(tmp_path):
    items = f"item,text\n1,{'長い|' * 25}{{a:名詞}}|です。\n2,その|{{a:名詞}}が|ある。\n3,{{a:名詞が}}|ある。"
    write_test_study(tmp_path, items)
    assert locate_problems(tmp_path) == [
        ("region-at-edge", 2, "text"),
        ("region-at-edge", 4, "text"),
        ("region-cuts-window", 3, "text"),
    ]


@pytest.mark.parametrize(("text", "script"), [("लड़का घर गया", "Devanagari"), ("שלום עולם", "Hebrew")])
def test_check_study_reports_an_unsupported_script_once(tmp_path, text, script):
    write_test_study(tmp_path, f"item,text\n1,{text}\n2,{text} {text}")
    (problem,) = check_study(tmp_path).problems
    assert problem.message.startswith(f"{script} script, here and in 1 more")


def test_check_study_escapes_markup_in_the_preview_and_prints_the_visual_angle(tmp_path, cli):
    items = ITEMS.replace("練習ですか。", "<script>x</script>").replace("f1", "<b>f1")
    write_test_study(tmp_path, items, lab="[screen]\nwidth_cm = 60\ndistance_cm = 57.3")
    assert "is 1.00 degrees wide" in cli("check", tmp_path).output
    page = (tmp_path / "preview" / "index.html").read_text(encoding="utf-8")
    assert page.count("<image ") == 6
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<b>f1" not in page


@pytest.mark.parametrize("template", ["corpus", "factorial"])
def test_check_study_accepts_the_templates_and_new_overwrites_nothing(tmp_path, cli, template):
    cli("new", tmp_path, "--template", template)
    assert not locate_problems(tmp_path)
    assert "exists already" in cli("new", tmp_path, status=1).output


@pytest.mark.parametrize(
    ("items", "lab", "message"),
    [
        ("", "", "the file is empty"),
        ("item,txt\n1,文", "", 'no column "text"'),
        ("item,text\n", "", "no items"),
        (ITEMS, "[screen]\nwidth_px = 1280", "need 1728 x 480 pixels"),
        (ITEMS, '[font]\nfile = "items.csv"', "cannot be read as a font"),
    ],
)
def test_check_study_explains_an_unreadable_study(tmp_path, cli, items, lab, message):
    write_test_study(tmp_path, items, lab=lab)
    assert message in cli("check", tmp_path, status=1).output


def test_check_study_warns_of_settings_that_match_no_item(tmp_path, cli):
    cli("new", tmp_path, "--template", "factorial")
    (tmp_path / "items.xlsx").unlink()
    settings = (tmp_path / "study.toml").read_text(encoding="utf-8").replace("fillers_between = 1", "")
    write_test_study(
        tmp_path, ITEMS.replace("head", "主要部"), settings + '[cleaning]\nblink_regions = ["head"]'
    )
    problems = check_study(tmp_path).problems
    assert [problem.code for problem in problems] == ["model"] * 3 + ["unused-setting"] * 2
    assert all("主要部" in problem.message for problem in [problems[0], problems[-1]])


def test_check_study_writes_the_units_despite_a_stale_covariate_table(tmp_path):
    write_test_study(tmp_path, "item,condition,text\n1,a,猫が|鳴いた。\n1,b,猫|が鳴いた。")
    (tmp_path / "covariates").mkdir()
    (tmp_path / "covariates" / "s.csv").write_text("item,unit,text,x\n1,1,犬が,1", encoding="utf-8")
    assert [code for code, *_ in locate_problems(tmp_path)] == ["uneven-lists", "twins-differ", "covariates"]
    assert (tmp_path / "preview" / "units.csv").exists()


def test_check_study_warns_of_typos_in_a_factor_or_column_name(tmp_path):
    rows = [f"{item},{name},{name.upper()},{item},文{item}です。," for item in range(8) for name in "ab"]
    write_test_study(
        tmp_path, "\n".join(["item,condition,clause,rating,text,spacng", *rows]).replace("3,b,B", "3,b,A")
    )
    assert locate_problems(tmp_path) == [("odd-column", None, "spacng"), ("odd-factor", 9, "clause")]


def test_check_keeps_an_edited_preview_table(tmp_path, cli):
    write_test_study(tmp_path)
    cli("check", tmp_path)
    (tmp_path / "preview" / "units.csv").write_text("my covariates")
    assert "units.edited.csv" in cli("check", tmp_path).output
    assert (tmp_path / "preview" / "units.edited.csv").read_text() == "my covariates"
