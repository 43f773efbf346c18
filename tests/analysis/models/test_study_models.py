import subprocess

import numpy as np
import pandas as pd
import pytest

import yomiato
from tests.support.dependencies import require_dependency
from tests.support.emmeans_reference import INTERCEPTS, make_factorial_times
from yomiato.analysis.models import r_script
from yomiato.analysis.models.cross_validation import compute_likelihood_gain
from yomiato.analysis.models.inference.adjustment import adjust_p_values
from yomiato.analysis.models.result_tables import build_model_tables, count_trimmed_residuals
from yomiato.analysis.models.study_models import check_models, expand_models, fit_models, select_model_rows
from yomiato.analysis.results.store import ResultStore, get_table_paths
from yomiato.core.errors import YomiatoError
from yomiato.core.tables import write_parts
from yomiato.study.settings.models import ModelSettings

FORMULA = f"time_ms ~ clause + {INTERCEPTS}"
TIMES = make_factorial_times(participant_count=12, retained_share=0.9)


def make_settings(**fields):
    return ModelSettings(
        **{"name": "m", "table": "self-paced", "formula": FORMULA, "robustness": False} | fields
    )


def fit_table(directory, table, levels=None, **fields):
    write_parts([table], get_table_paths(directory, "self-paced"))
    return fit_models(ResultStore(directory, ["self-paced"]), [make_settings(**fields)], levels or {})


def make_two_parts(column):
    """Only part "b" has a further effect of clause, of 100 ms."""
    slowed = TIMES.assign(time_ms=TIMES["time_ms"] + 100 * (TIMES["clause"] == "subject"))
    return pd.concat([TIMES.assign(**{column: "a"}), slowed.assign(**{column: "b"})], ignore_index=True)


@pytest.mark.parametrize("column", ["experiment", "method"])
def test_fit_models_fits_each_experiment_and_method_alone(tmp_path, column):
    table = make_two_parts(column)
    first, second = fit_table(tmp_path, table)
    assert [first.name, second.name] == ["m (a)", "m (b)"]
    difference = second.model.coefficients["estimate"] - first.model.coefficients["estimate"]
    assert difference.iloc[1] == pytest.approx(100, abs=1e-3)
    with pytest.raises(YomiatoError, match=f"several values of {column}"):
        select_model_rows(table, make_settings())
    assert any(
        f"pools rows with different values of {column}" in note for note in yomiato.fit(FORMULA, table).notes
    )


@pytest.mark.parametrize(
    "fields", [{"where": {"experiment": ["a", "b"]}}, {"formula": f"{FORMULA} + experiment"}]
)
def test_fit_models_pools_experiments_when_asked(tmp_path, fields):
    [fit] = fit_table(tmp_path, make_two_parts("experiment"), **fields)
    assert fit.model.n_rows == 2 * len(TIMES)


def test_fit_models_gives_requested_fillers_to_each_experiment(tmp_path):
    fillers = TIMES.head(30).assign(role="filler", experiment="filler")
    table = pd.concat([make_two_parts("experiment").assign(role="item"), fillers])
    fits = fit_table(tmp_path, table, where={"role": ["item", "filler"]})
    assert [fit.model.n_rows for fit in fits] == [len(TIMES) + 30] * 2


def test_a_singular_fit_is_advised_to_keep_its_slopes():
    table = TIMES.assign(
        time_ms=TIMES["time_ms"] - TIMES.groupby(["participant", "clause"])["time_ms"].transform("mean")
    )
    [note] = yomiato.fit("time_ms ~ clause + (1 + clause | participant)", table).notes
    assert "is singular" in note
    assert "Keep the random slopes" in note


def test_expand_models_replaces_the_response_and_selects_each_region():
    block = make_settings(
        formula="log(`m s`) ~ log(length)", measures=["gaze_ms", "skipped"], regions=["a", "b"]
    )
    assert [(cell.name, cell.formula, cell.family, cell.where) for cell in expand_models([block])][1:3] == [
        ("m: gaze_ms, b", "log(gaze_ms) ~ log(length)", "gaussian", {"region": "b"}),
        ("m: skipped, a", "skipped ~ log(length)", "binomial", {"reached": True, "region": "a"}),
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"formula": "I(a - b) ~ clause", "measures": ["c"]}, "several columns"),
        ({"comparisons": ["clause | nuon"]}, '"nuon"'),
        ({"comparisons": ["clause |"]}, "Write it as"),
    ],
)
def test_check_models_rejects_an_invalid_grid_or_comparison(fields, message):
    [problem] = check_models([make_settings(**fields)])
    assert message in problem.message


def test_a_grid_equals_separate_fits_with_one_level_order_and_corrected_p(tmp_path):
    table = TIMES.rename(columns={"cue": "region"}).assign(other_ms=TIMES["frequency"])
    fields = {
        "measures": ["time_ms", "other_ms"],
        "regions": ["weak", "none"],
        "formula": f"log(measure) ~ clause + {INTERCEPTS}",
    }
    fits = fit_table(tmp_path, table, {"clause": ["ｓubject"]}, **fields)
    effects = build_model_tables(fits)["models"].query("term == 'clause[object - subject]'")
    expected = [
        yomiato.fit(
            f"log({measure}) ~ clause + {INTERCEPTS}", table[table["region"] == region]
        ).coefficients.iloc[1]
        for measure, region in effects[["measure", "region"]].to_numpy()
    ]
    assert len(expected) == 4
    np.testing.assert_allclose(effects["estimate"], [-row["estimate"] for row in expected], rtol=1e-5)
    np.testing.assert_allclose(effects["p_adjusted"], adjust_p_values(effects["p"].to_numpy(), "holm"))


def test_row_counts_account_for_every_selected_row(tmp_path):
    index = np.arange(len(TIMES))
    table = TIMES.assign(
        condition=TIMES["clause"],
        practice=index < 3,
        role=np.where(index < 8, "filler", "item"),
        excluded=np.where(index < 10, "pause", None),
        time_ms=np.select([index == 10, index == 11, index == 12], [np.nan, 0, 1e6], TIMES["time_ms"]),
    )
    table.loc[table.index[3], "excluded"] = None
    [fit] = fit_table(tmp_path, table, formula=f"log(time_ms) ~ clause + {INTERCEPTS}", trim_residual_sd=5)
    assert {count.outcome: count.rows for count in fit.row_counts} == {
        "practice": 3,
        "filler": 5,
        "excluded": 2,
        "missing": 1,
        "not-finite": 1,
        "trimmed": 1,
        "fitted": len(table) - 13,
    }
    assert count_trimmed_residuals([fit]).loc[0, ["removed", "of", "participants"]].tolist() == [
        1,
        len(table) - 12,
        1,
    ]


def test_row_counts_tell_a_trimmed_measure_from_a_missing_one(tmp_path):
    index = np.arange(len(TIMES))
    table = TIMES.assign(
        time_untrimmed_ms=TIMES["time_ms"].mask(index < 2), time_ms=TIMES["time_ms"].mask(index < 5)
    )
    [fit] = fit_table(tmp_path, table)
    assert fit.row_counts[:2] == [("excluded", "time_ms beyond the SD limit", 3), ("missing", "time_ms", 2)]


def test_a_baseline_gives_each_fit_of_a_grid_its_cross_validated_gain(tmp_path):
    fields = {"formula": "log(measure) ~ length", "baseline": "log(measure) ~ trial", "measures": ["time_ms"]}
    [fit] = fit_table(tmp_path, TIMES, **fields)
    gains = compute_likelihood_gain("log(time_ms) ~ length", "log(time_ms) ~ trial", TIMES)["gain"]
    row = build_model_tables([fit])["models"].iloc[0]
    assert [row["likelihood_gain"], row["likelihood_gain_se"]] == pytest.approx([gains.mean(), gains.sem()])


def test_robustness_marks_the_planned_analysis_and_refits_the_others(tmp_path):
    table = TIMES.assign(trial_accuracy=TIMES["correct"])
    [fit] = fit_table(tmp_path, table, robustness=None)
    analyses = fit.robustness.set_index(["transformation", "trimming"])
    assert analyses.index[analyses["planned"]].tolist() == [("raw", "planned")]
    assert ("raw", "none") not in analyses.index
    z = table.groupby("participant")["time_ms"].transform(lambda times: (times - times.mean()) / times.std())
    for key, formula, rows in [
        (("raw", "planned"), FORMULA, table),
        (("raw", "participant"), FORMULA, table[z.abs() <= 2.5]),
        (("log", "correct"), FORMULA.replace("time_ms", "log(time_ms)"), table[table["correct"] == 1]),
    ]:
        assert analyses.loc[key, "estimate_ms"] == pytest.approx(
            yomiato.fit(formula, rows).effects_ms["estimate_ms"].item()
        )


def test_the_r_script_reproduces_trimming_and_follow_ups(tmp_path):
    require_dependency(program="Rscript")
    formula = f"log(measure) ~ clause * noun + log(frequency) + poly(trial, 2) + {INTERCEPTS}"
    fields = {
        "formula": formula,
        "measures": ["time_ms", "correct"],
        "trim_residual_sd": 2,
        "equivalence_ms": 40,
    }
    fits = fit_table(tmp_path, TIMES, **fields)
    store = ResultStore(tmp_path, ["self-paced"])
    code = """
    values <- list(means[[1]]$emmean, means[[2]]$SE, comparisons[[1]][[1]]$estimate, comparisons[[1]][[2]]$p.value,
      term_tests[[1]][["Pr(>F)"]], equivalence[[1]], adjusted_p[[1]][, 1],
      term_tests[[2]][, "p"], reliability[[1]][[1]])
    writeLines(sapply(values, paste, collapse = " "), "values.txt")
    """
    (tmp_path / "models.R").write_text(
        r_script(fit.build_script_model(store) for fit in fits) + code, encoding="utf-8"
    )
    process = subprocess.run(
        ["Rscript", "models.R"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert not process.returncode, process.stderr
    *values, reliability = (
        np.array(line.split(), float) for line in (tmp_path / "values.txt").read_text().splitlines()
    )
    linear, logistic = (fit.follow_ups for fit in fits)
    by_noun, by_clause = linear.comparisons.values()
    expected = [
        linear.means["estimate"],
        logistic.means["se"],
        by_noun["estimate"],
        by_clause["p"],
        linear.term_tests["p"],
    ]
    expected += [linear.equivalence["p"], list(fits[0].adjusted_p.values()), logistic.term_tests["p"]]
    for r_values, expected_values in zip(values, expected, strict=True):
        np.testing.assert_allclose(r_values, expected_values, rtol=2e-3)
    np.testing.assert_allclose(reliability, linear.reliability["clause"]["reliability"], atol=0.05)
