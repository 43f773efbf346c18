import os
import subprocess

import numpy as np
import pandas as pd
import pytest

from tests.support.dependencies import require_dependency
from tests.support.model_data import add_missing_values, make_reading_times
from yomiato import YomiatoError, fit
from yomiato.analysis.models import ScriptModel, r_script
from yomiato.core.files import write_text
from yomiato.core.tables import write_table

SPECIAL_CHARACTERS = '"); file.create("ran"); ("\\\n`𠮷\''
FORMULAS = [
    "log(gaze_ms) ~ condition * 品詞 + (condition | participant) + (1 | item/unit)",
    "gaze_ms ~ 品詞 + (品詞 || participant) + (length || item)",
    "gaze_ms ~ factor(unit):品詞 + 品詞 + factor(unit) + (1 | participant:item)",
    "I(-1000 / gaze_ms) ~ poly(length, 2) + scale(log(frequency)) + is_first + (center(length) | participant)",
    "gaze_ms ~ 0 + `=odd name` + length + I(2 * length) + (length + I(2 * length) | participant)",
    "gaze_ms ~ (length + condition + I(unit > 0))^2",
    'skipped ~ length + I(品詞 == "名詞") + (condition | participant) + (1 | item)',
    "skipped ~ condition + scale(length, scale = FALSE)",
]
WRITE_RESULTS = """
for (i in seq_along(models)) {
  write.csv(cbind(coefficients[[i]], likelihood = logLik(models[[i]])), paste0(i, ".csv"), row.names = FALSE)
}
"""


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_r_script_reproduces_fits_in_r(tmp_path, locale):
    require_dependency(program="Rscript")
    table = add_missing_values(make_reading_times(1))
    table["=odd name"] = np.array([SPECIAL_CHARACTERS, "-1", "NA"])[table["unit"]]
    table.loc[table.index[:3], "gaze_ms"] = 0
    table["practice"] = np.arange(len(table)) % 50 == 7
    table["excluded"] = np.where(np.arange(len(table)) % 60 == 9, "blink", None)
    write_table(table, tmp_path / "times.csv")
    entries = [
        ScriptModel(
            f"{number} {SPECIAL_CHARACTERS}",
            fit(
                formula, table, family="binomial" if "skipped" in formula else "gaussian", reml="|" in formula
            ),
            "times.csv",
        )
        for number, formula in enumerate(FORMULAS)
    ]
    where = {
        "=odd name": [SPECIAL_CHARACTERS, "-1"],
        "is_first": [False, None],
        "item": range(1, 12),
        "品詞": ["名詞", "動詞"],
    }
    rows = table[(table["unit"] < 2) & (table["item"] > 0) & table["品詞"].isin(where["品詞"])]
    rows = rows[~rows["is_first"].fillna(False)]
    model = fit(
        FORMULAS[0], rows, reml=False, contrasts={"condition": ["subject", "object"], "品詞": "treatment"}
    )
    entries.append(ScriptModel("subset", model, "times.csv", where))
    write_text(tmp_path / "models.R", r_script(entries) + WRITE_RESULTS)

    environment = {**os.environ, "LC_ALL": locale}
    process = subprocess.run(["Rscript", "models.R"], cwd=tmp_path, env=environment, capture_output=True)
    assert process.returncode == 0, process.stderr.decode(errors="replace")
    assert not (tmp_path / "ran").exists()
    for number, entry in enumerate(entries, 1):
        r_result, coefficients = (
            pd.read_csv(tmp_path / f"{number}.csv"),
            entry.model.coefficients.reset_index(),
        )
        assert r_result["likelihood"][0] == pytest.approx(entry.model.log_likelihood, abs=1e-4), (
            entry.model.formula
        )
        assert ((r_result["Estimate"] - coefficients["estimate"]) / coefficients["se"]).abs().max() < 0.001
        np.testing.assert_allclose(r_result["Std. Error"], coefficients["se"], rtol=0.001)
        np.testing.assert_allclose(r_result.get("df", coefficients["df"]), coefficients["df"], rtol=0.005)


def test_r_script_rejects_duplicate_names():
    entry = ScriptModel("gaze", fit("gaze_ms ~ length", make_reading_times()), "times.csv")
    with pytest.raises(YomiatoError, match="unique, non-empty name"):
        r_script([entry, entry])
