"""Every Python name that the manual of release 0.1.0 shows works at its path, with its parameters."""

import inspect
import pkgutil

import numpy as np
import pandas as pd
import pytest

import yomiato
from yomiato import summaries

# Each callable, with the parameter names that the manual shows.
SIGNATURES = {
    "yomiato:add_residuals": "times",
    "yomiato:analyze": "study",
    "yomiato:assign_lines": "fixations areas",
    "yomiato:fit": "formula family contrasts reml",
    "yomiato:load_study": "",
    "yomiato:measure": "fixations areas",
    "yomiato:read_recording": "samples",
    "yomiato:read_results": "columns",
    "yomiato:rehearse": "study around_trial",
    "yomiato:run_session": "study participant method window around_trial",
    "yomiato:segment": "marks",
    "yomiato.analysis.foreign:measure_gaze": "",
    "yomiato.analysis.foreign:read_gaze": "start",
    "yomiato.analysis.models:ScriptModel": "where",
    "yomiato.analysis.models:parse_formula": "text",
    "yomiato.analysis.models:r_script": "",
    "yomiato.analysis.readability:readability": "times by",
    "yomiato.analysis.report:write_report": "title models",
    "yomiato.recordings.write:write_recording": "recording",
    "yomiato.stimuli.annotation:read_annotated": "",
    "yomiato.summaries:Stream": "graph_size",
    "yomiato.summaries:Stream.add": "",
    "yomiato.summaries:Stream.summary": "max_chars mmr",
    "yomiato.summaries:agreed_status": "",
    "yomiato.summaries:dependency_accuracy": "text",
    "yomiato.summaries:measure_variation": "",
    "yomiato.summaries:rank_distance": "",
    "yomiato.summaries:read_discourse": "",
    "yomiato.summaries:read_items": "",
    "yomiato.summaries:read_status": "items",
    "yomiato.summaries:score": "",
    "yomiato.summaries:score_matrix": "unit part",
    "yomiato.summaries:score_table": "",
    "yomiato.summaries:summarize": "method max_chars max_words",
    "yomiato.summaries:tree_knapsack": "weights costs parents capacity any_root",
    "yomiato.summaries:with_status": "item",
    "yomiato.workflows.power:power": "study item_sd_ms",
}
MODEL_ATTRIBUTES = (
    "coefficients covariance random_effects random_covariances modes sigma log_likelihood aic bic n_parameters "
    "formula family reml n_rows n_groups converged singular singular_groups dropped_rows dropped_columns notes "
    "residuals"
)


@pytest.mark.parametrize("name", SIGNATURES)
def test_documented_callable_has_its_path_and_parameters(name):
    parameters = inspect.signature(pkgutil.resolve_name(name)).parameters
    assert set(SIGNATURES[name].split()) <= set(parameters)


def test_documented_error_and_warning_classes():
    with pytest.raises(yomiato.YomiatoError):
        yomiato.load_study("no such study")
    assert issubclass(yomiato.YomiatoWarning, Warning)


def test_documented_text_attributes():
    text = yomiato.segment("財務省が発表していた。")
    span = text.layer("bunsetsu")[1]
    assert text.units("luw") == ["財務省", "が", "発表し", "てい", "た", "。"]
    assert text.spans("bunsetsu") == [(0, 4), (4, 11)]
    assert (span.lemma, span.pos, span.reading) == ("発表する", "動詞-一般", "ハッピョウシテイタ")


def test_documented_model_attributes():
    from yomiato.analysis.models import ScriptModel, parse_formula, r_script

    generator = np.random.default_rng(1)
    times = pd.DataFrame({"participant": np.repeat(list("abcdef"), 10), "length": np.tile(range(10), 6)})
    times["gaze_ms"] = 200 + 20 * times["length"] + generator.normal(0, 5, 60)
    formula = "gaze_ms ~ length + (1 | participant)"
    model = yomiato.fit(formula, times)
    assert [name for name in MODEL_ATTRIBUTES.split() if not hasattr(model, name)] == []
    assert np.allclose(model.predict(data=times, random=False), times["gaze_ms"], atol=20)
    comparison = model.compare(yomiato.fit("gaze_ms ~ 1 + (1 | participant)", times))
    assert {"chi_square", "df", "p"} <= set(comparison)
    assert set(parse_formula(formula).columns) == set(times)
    assert "lmer(" in r_script([ScriptModel("gaze", model, "eye-bunsetsu.csv", where={"length": [1]})])


def test_documented_summary_attributes():
    text = "港の朝市が再開した。朝市には二十の店が並んだ。雨は昼前にやんだ。"
    summary = summaries.summarize(text, method="lexrank", max_chars=25)
    assert (summary.units, summary.spans) == ((0, 1), ((0, 0, 10), (0, 10, 23)))
    score = summaries.score(str(summary), [str(summary)], "rouge-2")
    assert (score.value, score.precision, score.recall) == (1, 1, 1)


def test_documented_study_calls(tmp_path, cli):
    from yomiato.analysis.foreign import measure_gaze, read_gaze
    from yomiato.analysis.readability import readability
    from yomiato.analysis.report import write_report
    from yomiato.recordings.write import write_recording
    from yomiato.workflows.power import power

    cli("new", tmp_path / "study", "--template", "factorial")
    cli("simulate", tmp_path / "study", "--participants", 4, "--method", "eye", "--method", "self-paced")
    study = yomiato.load_study(tmp_path / "study")
    yomiato.analyze(study)
    results = tmp_path / "study" / "results"
    models = [model for model in study.settings.models if model.table.startswith("self-paced")]
    write_report(results, ["self-paced", "self-paced-region", "questions"], title="Pilot", models=models)
    assert "Pilot" in (results / "report.html").read_text(encoding="utf-8")
    assert len(readability(pd.read_parquet(results / "eye-bunsetsu.parquet"), "total_ms", by="condition"))
    estimate = power(study, [8], item_sd_ms=30, runs=2, model=models[0].name)
    assert len(estimate.table) and estimate.assumptions
    assert (study.lab.screen.width_px, study.lab.screen.number, study.lab.font.colour) == (1920, 0, "#000000")

    path = next(path for path in tmp_path.glob("study/data/*/eye/*") if path.suffix in {".asc", ".edf"})
    recording = yomiato.read_recording(path, samples=True)
    write_recording(recording, tmp_path / "copy.edf")
    assert len(yomiato.read_recording(tmp_path / "copy.edf").fixations) == len(recording.fixations)
    assert not recording.problems
    assert measure_gaze(read_gaze([path]))["total_ms"].sum() > 0
