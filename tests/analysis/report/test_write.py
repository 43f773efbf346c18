import base64
import json
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest

import yomiato
from tests.support.dependencies import require_dependency
from tests.support.report_factory import (
    analyze_report_study,
    list_section_ids,
    make_self_paced_times,
    parse_report,
    write_self_paced_report,
)
from yomiato.analysis.results.codebook import UNDEFINED_COLUMN
from yomiato.study.settings.models import ModelSettings


def test_write_report_includes_every_section_and_the_simulated_banner(results_directory):
    assert list_section_ids(results_directory) == [
        *[
            "problems",
            "findings",
            "regions",
            "robustness",
            "models",
            "readability",
            "participants",
            "quality",
        ],
        *["questions", "texts", "scanpaths", "screen-tables", "methods", "files"],
    ]
    assert "Simulated data" in parse_report(results_directory).find(class_="simulated").text
    assert "4 simulated readers took" not in (
        methods := parse_report(results_directory).find(id="methods").text
    )
    assert "5 simulated readers took part under eye tracking, of whom 1 had no data left" in methods


def test_write_report_fits_models_without_practice_fillers_or_excluded_rows(results_directory):
    times = pd.read_parquet(results_directory / "self-paced-region.parquet").query("region == 'head'")
    rows = times[(times["role"] == "item") & times["excluded"].isna()]
    assert len(rows) <= 4 * 8 < len(times)
    terms = (
        pd.read_csv(results_directory / "models.csv").query("table == 'self-paced-region'").set_index("term")
    )
    expected = yomiato.fit(terms["formula"].iloc[0], rows).coefficients
    assert set(terms["n_rows"]) == {len(rows)}
    assert terms.loc["voice[active - passive]", "estimate"] == pytest.approx(
        -expected.loc["voice[passive - active]", "estimate"], abs=1e-3
    )


def test_write_report_states_a_failed_model_in_the_page_and_as_a_warning(tmp_path_factory):
    study, results = analyze_report_study(tmp_path_factory)
    results_directory = study.results_directory
    [problem] = [problem for problem in results.problems if problem.code == "model"]
    assert (problem.severity, problem.location.name) == ("warning", 'model "renamed"')
    assert 'has region "verb". That column holds: head' in problem.message
    assert 'has region "verb"' in parse_report(results_directory).find(id="models").text


def test_write_report_writes_an_r_script_with_the_same_coefficients(results_directory):
    require_dependency(program="Rscript")
    code = 'source("models.R"); write.csv(do.call(rbind, lapply(coefficients, function(x) x[, 1:2])), "../r.csv")'
    subprocess.run(["Rscript", "-e", code], cwd=results_directory, check=True, capture_output=True)
    expected, actual = (
        pd.read_csv(results_directory.parent / "r.csv"),
        pd.read_csv(results_directory / "models.csv"),
    )
    assert (abs(expected["Estimate"] - actual["estimate"]) < 0.01 * actual["se"]).all()
    assert expected["Std. Error"].tolist() == pytest.approx(actual["se"].tolist(), rel=0.01)


def test_write_report_includes_score_columns_in_the_readability_table(results_directory):
    table = pd.read_csv(results_directory / "readability.csv")
    assert table["rank"].tolist() == [1, 2, 3, 4] * 2
    assert table["score_rouge"].tolist() == [0.3 if "far" in name else 0.7 for name in table["condition"]]
    assert "score rouge" in parse_report(results_directory).find(id="readability").text


def test_write_report_discloses_no_local_path(tmp_path_factory):
    study, _ = analyze_report_study(tmp_path_factory)
    results_directory = study.results_directory
    assert "session is unfinished" in parse_report(results_directory).text
    for path in filter(Path.is_file, results_directory.rglob("*")):
        assert study.directory.parent.name.encode() not in path.read_bytes(), path
    inputs = json.loads((results_directory / "provenance.json").read_bytes())["inputs_sha256"]
    assert {"items.csv", "covariates/lm.csv", "data/sim001/eye/journal.jsonl"} <= set(inputs)
    assert not any("private" in name for name in inputs)


def test_write_report_omits_empty_sections_and_deletes_stale_files(tmp_path):
    model = ModelSettings(name="m", table="self-paced", formula="reading_ms ~ condition + (1 | participant)")
    write_self_paced_report(tmp_path, make_self_paced_times("item", "condition", "text"), models=[model])
    expected = ["findings", "regions", "robustness", "models", "participants", "texts", "methods", "files"]
    assert list_section_ids(tmp_path) == expected
    results = write_self_paced_report(
        tmp_path, make_self_paced_times("user_column"), models=[model.model_copy(update={"table": "eye-suw"})]
    )
    assert list_section_ids(tmp_path) == ["regions", "participants", "methods", "files"]
    assert results.problems == []
    assert {path.name for path in tmp_path.iterdir() if path.is_file()} == {
        *["descriptives.csv", "descriptives.parquet", "descriptives.tex", "report.ja.html"],
        *["self-paced.csv", "self-paced.parquet", "codebook.csv", "provenance.json", "report.html"],
    }
    assert (
        pd.read_csv(tmp_path / "codebook.csv").set_index("column").loc["user_column", "meaning"]
        == UNDEFINED_COLUMN
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"formula": "reading_ms ~ lenght"}, "Did you mean 'length'"),
        ({"formula": "reading_ms ~ ("}, "Formula, character"),
        ({"formula": "reading_ms ~ role"}, "no column 'role'"),
        ({"where": {"region": "head"}}, "no column 'region'"),
        ({"where": {"condition": "a"}}, "condition"),
        ({"where": {"unit": [1, 9]}}, 'has unit "9"'),
        ({"table": "self-paced-region"}, "no regions"),
        ({"table": "spr"}, 'no table "spr"'),
    ],
)
def test_write_report_warns_of_an_invalid_model_and_fits_the_others(tmp_path, settings, message):
    valid = {"name": "valid", "table": "self-paced", "formula": "reading_ms ~ condition + (1 | participant)"}
    valid["robustness"] = False
    models = [ModelSettings(**valid | {"name": "invalid"} | settings), ModelSettings(**valid)]
    [problem] = write_self_paced_report(tmp_path, make_self_paced_times("condition"), models=models).problems
    assert message in problem.message
    assert set(pd.read_csv(tmp_path / "models.csv")["model"]) == {"valid"}


def test_write_report_accepts_a_table_whose_rows_are_all_excluded(tmp_path):
    write_self_paced_report(
        tmp_path, make_self_paced_times("item", "condition", "text").assign(excluded="too fast")
    )
    assert list_section_ids(tmp_path) == ["participants", "quality", "methods", "files"]
    assert "120 of 120 units (100.0%) were excluded: too fast" in parse_report(tmp_path).text


def test_write_report_asks_for_more_data_if_a_factor_has_one_level(tmp_path):
    times = make_self_paced_times("condition")
    model = ModelSettings(name="m", table="self-paced", formula="reading_ms ~ condition + (1 | participant)")
    [problem] = write_self_paced_report(tmp_path, times[times["condition"] == "a"], models=[model]).problems
    assert 'condition is "a" in all 60 usable rows, so there is too little data so far' in problem.message


def test_write_report_returns_every_file_and_embeds_the_saved_figures(tmp_path_factory):
    study, results = analyze_report_study(tmp_path_factory)
    directory = study.results_directory
    assert set((directory / "figures").iterdir()) <= set(results.files)
    assert len(set(results.files)) == len(results.files)
    for figure in parse_report(directory).select("#regions figure, #robustness figure"):
        svg, pdf, png = ((directory / unquote(link["href"])).read_bytes() for link in figure.find_all("a"))
        assert base64.b64decode(figure.img["src"].partition(",")[2]) == svg
        assert b"/FontFile2" in pdf
        assert png.startswith(b"\x89PNG")


def test_the_japanese_report_has_the_same_sections_and_findings(results_directory):
    english, japanese = parse_report(results_directory), parse_report(results_directory, "report.ja.html")
    assert [section["id"] for section in japanese.find_all("section")] == list_section_ids(results_directory)
    assert [cell.text for cell in japanese.select("#findings td")] == [
        cell.text for cell in english.select("#findings td")
    ]
    assert "模擬読者5名が参加し、うち1名は除外後にデータが残らなかった" in japanese.find(id="methods").text
    assert "単純主効果" in japanese.find(id="models").text


def test_the_report_counts_reassigned_fixations_as_the_quality_table_does(results_directory):
    screens = pd.read_parquet(results_directory / "screens.parquet").query("not practice")
    count = round((screens["reassigned"] * screens["fixations"]).sum())
    expected = f"Of the {screens['fixations'].sum():,} fixations that the measures count outside practice, {count:,} ("
    assert expected in parse_report(results_directory).find(id="quality").text


def test_the_report_defines_its_measures_and_explains_zeros_beside_the_plot(results_directory):
    html = parse_report(results_directory)
    [figure] = [figure for figure in html.select("#regions figure") if "Total time" in figure.figcaption.text]
    assert "Total time is 0 where a region was never fixated" in figure.text
    for definition in ["Gaze duration is the sum", "A region was skipped if", "Self-paced reading time runs"]:
        assert definition in html.find(id="regions").text
        assert definition in html.find(id="methods").text


def test_a_flagged_time_changes_no_mean_ranking_or_coloured_text(tmp_path):
    times = make_self_paced_times("item", "condition", "text").assign(excluded=["pause"] + [None] * 119)
    outputs = []
    for value in [400, 840_000]:
        times.loc[0, "reading_ms"] = value
        write_self_paced_report(tmp_path, times, readability="item")
        assert "readability" in list_section_ids(tmp_path)
        outputs.append(
            [
                (tmp_path / name).read_bytes()
                for name in ["descriptives.csv", "readability.csv", "report.html"]
            ]
        )
    assert outputs[0] == outputs[1]


def test_write_report_warns_of_misspelled_levels_and_options(tmp_path):
    options = {"levels": {"condition": ["b", "c"], "conditoin": ["a"]}, "report": {"measures": ["gaze"]}}
    problems = write_self_paced_report(tmp_path, make_self_paced_times("condition"), **options).problems
    assert [problem.location.setting for problem in problems] == [
        "levels",
        "levels.condition",
        "report.measures",
    ]
