import numpy as np
import pandas as pd
import pytest

from tests.support.model_data import add_missing_values, make_reading_times
from yomiato import fit

TABLE = make_reading_times()
MEANS = TABLE.groupby("品詞")["gaze_ms"].mean()
NOUN, VERB, ADJECTIVE = MEANS


@pytest.mark.parametrize(
    ("contrast", "intercept", "expected"),
    [
        ("centred", MEANS.mean(), {"動詞 - 名詞": VERB - NOUN, "形容詞 - 名詞": ADJECTIVE - NOUN}),
        ("treatment", NOUN, {"動詞 - 名詞": VERB - NOUN, "形容詞 - 名詞": ADJECTIVE - NOUN}),
        ("successive", MEANS.mean(), {"動詞 - 名詞": VERB - NOUN, "形容詞 - 動詞": ADJECTIVE - VERB}),
        ("sum", MEANS.mean(), {"名詞 - mean": NOUN - MEANS.mean(), "動詞 - mean": VERB - MEANS.mean()}),
        (
            ["動詞", "副詞", "形容詞", "名詞"],
            MEANS.mean(),
            {"形容詞 - 動詞": ADJECTIVE - VERB, "名詞 - 動詞": NOUN - VERB},
        ),
        (
            {
                "a": {"名詞": -0.5, "動詞": 0.5, "形容詞": 0},
                "b": {"名詞": -1 / 3, "動詞": -1 / 3, "形容詞": 2 / 3},
            },
            MEANS.mean(),
            {"a": VERB - NOUN, "b": ADJECTIVE - (NOUN + VERB) / 2},
        ),
    ],
)
def test_coefficient_equals_named_contrast(contrast, intercept, expected):
    actual = fit("gaze_ms ~ 品詞", TABLE, contrasts={"品詞": contrast}).coefficients["estimate"].to_dict()
    named = {f"品詞[{name}]": value for name, value in expected.items()}
    assert actual == pytest.approx({"(Intercept)": intercept, **named})


def test_two_levels_are_coded_minus_and_plus_half():
    coded = TABLE.assign(a=(TABLE["condition"] == "subject") - 0.5, b=TABLE["is_first"].astype(float) - 0.5)
    named = fit("gaze_ms ~ condition * is_first + (condition || participant)", TABLE).coefficients
    np.testing.assert_allclose(
        named, fit("gaze_ms ~ a * b + (a || participant)", coded).coefficients, rtol=1e-5
    )
    assert named.index[-1] == "condition[subject - object]:is_first[True - False]"


@pytest.mark.parametrize("dtype", ["object", "category", "string", "string[pyarrow]"])
def test_fit_accepts_any_string_dtype(dtype):
    table, formula = add_missing_values(TABLE), "gaze_ms ~ condition + length + (1 | participant)"
    changed = table.astype({"condition": dtype, "participant": dtype, "length": object})
    pd.testing.assert_frame_equal(fit(formula, changed).coefficients, fit(formula, table).coefficients)


def test_fit_keeps_numerically_equal_ids_distinct():
    table = TABLE.assign(participant=TABLE["participant"].replace("002", "1"))
    assert fit("gaze_ms ~ (1 | participant)", table).n_groups == {"participant": 16}
