import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.model_data import make_reading_times
from yomiato import YomiatoError, fit

TABLE = make_reading_times()
SMALL_TABLE = make_reading_times(participant_count=10, item_count=4)

REFERENCE_TABLES = ["bccwj-eyetrack-second-pass", "corpus", "corpus-binomial", "words-binomial", "factorial"]
REFERENCE_TABLES += [f"singular-{number}" for number in range(6)]
# For these tables lme4's default optimizer stops early. The values are lmerTest's at the optimum, with bobyqa.
DF_AT_OPTIMUM = {
    "singular-1": [36.06484, 30.75806, 25.02171, 33.30036],
    "singular-3": [35.26259, 21.08138, 21.37412, 65.43143],
}
SE_AT_OPTIMUM = {"singular-3": [19.66426, 12.25443, 11.38688, 20.22017]}


@pytest.mark.parametrize("name", REFERENCE_TABLES)
def test_fit_agrees_with_lme4(data, name):
    lme4 = json.loads((data / "models" / f"{name}.json").read_text(encoding="utf-8"))
    table = pd.read_csv(data / "models" / f"{name}.csv.gz")
    model = fit(lme4["formula"], table, family="binomial" if "binomial" in name else "gaussian")
    actual = model.coefficients

    assert model.converged
    assert (model.singular, model.n_rows, list(actual.index)) == (lme4["singular"], lme4["n"], lme4["terms"])
    assert -0.001 < model.log_likelihood - lme4["loglik"] < 0.03
    assert np.abs((actual["estimate"] - lme4["beta"]) / lme4["se"]).max() < 0.01
    np.testing.assert_allclose(actual["se"], SE_AT_OPTIMUM.get(name, lme4["se"]), rtol=0.01)
    np.testing.assert_allclose(actual["df"], DF_AT_OPTIMUM.get(name, lme4.get("df", np.inf)), rtol=0.01)
    assert model.sigma == pytest.approx(lme4["sigma"], rel=0.002)
    if name not in DF_AT_OPTIMUM:
        for group, covariance in lme4["cov"].items():
            np.testing.assert_allclose(
                model.random_covariances[group], covariance, atol=0.01 * np.max(covariance)
            )


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("condition ~ length", {}, "not a number"),
        ("I(2 * length) ~ length", {}, "exact function"),
        ("gaze_ms ~ I(length > 0)", {}, "only the level"),
        ("gaze_ms ~ (1 | I(length > 0))", {}, "only one level"),
        ("gaze_ms ~ (1 | frequency)", {}, "as many random effects"),
        ("gaze_ms ~ I(condition == 'objekt')", {}, "no row has the value"),
        ("gaze_ms ~ I(length * 1e200)", {}, "too large"),
        ("gaze_ms ~ length", {"family": "poisson"}, "family='poisson' is not supported"),
        ("gaze_ms ~ length", {"contrasts": {"length": "sum"}}, "is numeric"),
        ("gaze_ms ~ condition", {"contrasts": "helmet"}, "Unknown contrast scheme 'helmet'"),
        ("gaze_ms ~ condition", {"contrasts": {"cond": "sum"}}, "not a column"),
        ("gaze_ms ~ condition", {"contrasts": {"condition": ["object"]}}, "omit 'subject'"),
    ],
)
def test_fit_rejects_invalid_model(formula, options, message):
    with pytest.raises(YomiatoError, match=message):
        fit(formula, TABLE, **options)


TERM_COLUMNS = {
    "length": lambda table: table["length"],
    "log(frequency)": lambda table: np.log(table["frequency"]),
    "I(unit^2)": lambda table: table["unit"] ** 2,
    "poly(item, 2)": lambda table: np.column_stack([table["item"], table["item"] ** 2]),
    "品詞": lambda table: pd.get_dummies(table["品詞"]),
    "condition * is_first": lambda table: pd.get_dummies(table["condition"] + table["is_first"].astype(str)),
}


@given(st.lists(st.sampled_from(list(TERM_COLUMNS)), min_size=1, unique=True))
def test_fit_of_any_sum_of_fixed_terms_equals_least_squares(terms):
    columns = [np.asarray(TERM_COLUMNS[term](SMALL_TABLE), dtype=float) for term in terms]
    matrix = np.column_stack([np.ones(len(SMALL_TABLE)), *columns])
    coefficients, _, rank, _ = np.linalg.lstsq(matrix, SMALL_TABLE["gaze_ms"])
    model = fit(f"gaze_ms ~ {' + '.join(terms)}", SMALL_TABLE)
    assert len(model.coefficients) == rank
    np.testing.assert_allclose(model.predict(), matrix @ coefficients)


FRAGMENTS = [
    *["length", "品詞", "item", "0", "1", "2", "'a'", "log(", "I(", "factor(", "poly(", "scale(", "||", "=="],
    *"+-*/:^()|,~`",
]
NESTED_TERMS = st.recursive(
    st.sampled_from(["length", "品詞", "item", "is_first", "1", "0", "log(unit)", "poly(length, 2)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{} + {}", "{} * {}", "{} - {}", "({}):{}", "{} / {}", "({} | {})", "I({} > {})"]),
        inner,
        inner,
    ),
    max_leaves=5,
)


def test_fit_returns_model_or_raises_yomiato_error_for_any_formula():
    outcomes = Counter()

    @settings(max_examples=300)
    @given(NESTED_TERMS | st.lists(st.sampled_from(FRAGMENTS), max_size=9).map(" ".join))
    def check_formula(right_side):
        try:
            model = fit(f"gaze_ms ~ {right_side}", SMALL_TABLE)
        except YomiatoError:
            outcomes["rejected"] += 1
        else:
            assert model.coefficients["se"].gt(0).all()
            outcomes["fitted"] += 1

    check_formula()
    # Without these counts, the test would pass if `fit` rejected every formula.
    assert outcomes["fitted"] >= 30
    assert outcomes["rejected"] >= 30
