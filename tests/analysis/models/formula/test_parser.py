import numpy as np
import pytest

from tests.support.model_data import make_reading_times
from yomiato import YomiatoError, fit
from yomiato.analysis.models import parse_formula

TABLE = make_reading_times(participant_count=10, item_count=4)


def format_terms(terms):
    return " ".join(":".join(variable.name for variable in term) or "1" for term in terms)


@pytest.mark.parametrize(
    ("right_side", "fixed", "random"),
    [
        ("a * b", "1 a b a:b", []),
        ("b:a + a + b - 1", "a b b:a", []),
        ("(a + b + c)^2 - a:c", "1 a b c a:b b:c", []),
        ("a / b", "1 a a:b", []),
        ("log( a+1 ) + I(a^2) + `b c` + is.last", "1 log(a + 1) I(a^2) b c is.last", []),
        ("(1 | g)", "1", ["1 | g"]),
        ("(a | g) + 0 + b", "b", ["1 a | g"]),
        ("a + (0 + a || g / h)", "1 a", ["a || g", "a || g:h"]),
        ("品詞　＊　長さ ＋（１｜読み手）", "1 品詞 長さ 品詞:長さ", ["1 | 読み手"]),
    ],
)
def test_parse_formula_expands_fixed_and_random_terms(right_side, fixed, random):
    formula = parse_formula(f"y ~ {right_side}")
    assert format_terms(formula.fixed) == fixed
    assert [
        f"{format_terms(term.terms)} {'|' if term.correlated else '||'} {format_terms([term.group])}"
        for term in formula.random
    ] == random


def test_parse_formula_lists_required_columns():
    assert parse_formula("log(y) ~ I(a / b) + (a | g:h)").columns == ["y", "a", "b", "g", "h"]


@pytest.mark.parametrize(
    ("marked_formula", "message"),
    [
        ("@gaze_ms", "one ~"),
        ("gaze_ms ~ length @~ unit", "one ~"),
        ("gaze_ms ~ log(@lenght)", "Did you mean 'length'"),
        ("gaze_ms ~ (1 | @subject)", "no column 'subject'"),
        ("gaze_ms ~ length +@", "term is missing"),
        ("gaze_ms ~ length @unit", r"a \+ is missing"),
        ("gaze_ms ~ @(1 | item", "never closed"),
        ("gaze_ms ~ length@)", "never opened"),
        ("gaze_ms ~ 1 @| item", "must be in brackets"),
        ("gaze_ms ~ length * @(1 | item)", "only be added"),
        ("gaze_ms ~ length^@2", "for a power"),
        ("gaze_ms ~ length / @2", "not a term"),
        ("gaze_ms ~ @0", "no fixed effect"),
        ("@gaze_ms ~ gaze_ms", "both sides"),
        ("gaze_ms ~ @open('notes.txt')", "no function open"),
        ("gaze_ms ~ I(@length.to_csv('out.csv'))", "no function length.to_csv"),
        ("gaze_ms ~ @{length}", "is not allowed here"),
        ("gaze_ms ~ I(length@[0])", "is not allowed here"),
        ("gaze_ms ~ @I('a' * 999999999999 + length)", "cannot be computed"),
        ("gaze_ms ~ @poly(length, 99999999)", "cannot be computed"),
        ("gaze_ms ~ @" + "*".join("abcdefghijklmnopqrstuvwxyz"), "expands to over"),
        ("gaze_ms ~ @((a + b + c + d + e)^5)^9", "expands to over"),
        ("gaze_ms ~ @(1 | a * b * c * d * e)", "random terms"),
        ("gaze_ms ~ @I(" + "-" * 400 + "length)", "too long"),
    ],
)
def test_formula_error_marks_position_with_caret(marked_formula, message):
    with pytest.raises(YomiatoError, match=message) as exc_info:
        fit(marked_formula.replace("@", ""), TABLE)
    assert str(exc_info.value).splitlines()[-1] == " " * (4 + marked_formula.index("@")) + "^"
    assert exc_info.value.location.character == marked_formula.index("@") + 1


def test_formula_error_caret_allows_for_wide_characters():
    with pytest.raises(YomiatoError) as exc_info:
        fit("gaze_ms ~ 品詞 + 長さ", TABLE)
    assert str(exc_info.value).splitlines()[-1] == " " * 21 + "^"


@pytest.mark.parametrize(
    ("right_side", "message"),
    [
        ("(" * 100 + "length" + ")" * 100, "deeply nested"),
        ("length + " * 1000 + "unit", "at most"),
        ("I(9^9^9^9^9 * length)", "no usable rows"),
        ("factor(frequency) * participant", "limit is 1,000 columns"),
        ("(factor(frequency) | item)", "limit is 40 random-effect columns"),
    ],
)
def test_fit_rejects_formula_over_size_limits(right_side, message):
    with pytest.raises(YomiatoError, match=message):
        fit(f"gaze_ms ~ {right_side}", TABLE)


@pytest.mark.parametrize(
    ("keyword_form", "equivalent"),
    [
        ("scale(length, scale=FALSE)", "center(length)"),
        ("scale(length, center = T, scale = F)", "center(length)"),
        ("scale(length, scale = TRUE)", "scale(length)"),
        ("poly(length, degree = 2)", "poly(length, 2)"),
        ("I(skipped == TRUE)", "skipped"),
    ],
)
def test_fit_accepts_r_keyword_arguments(keyword_form, equivalent):
    first, second = (fit(f"gaze_ms ~ {term}", TABLE).coefficients for term in (keyword_form, equivalent))
    np.testing.assert_allclose(first, second)


@pytest.mark.parametrize(
    "keyword_form",
    ["scale(length, center = FALSE)", "scale(length, by = 2)", "poly(length, 2, raw = TRUE)", "a = b"],
)
def test_fit_rejects_unsupported_keyword_arguments(keyword_form):
    with pytest.raises(YomiatoError, match="Formula, character"):
        fit(f"gaze_ms ~ {keyword_form}", TABLE)
