import pandas as pd

from tests.support.factorial_study import analyze_factorial_study

TERM = "condition[subject - object]"


def test_analyze_recovers_a_simulated_effect_in_both_methods(tmp_path_factory):
    results_directory = analyze_factorial_study(tmp_path_factory).results_directory
    terms = pd.read_csv(results_directory / "models.csv").query("term == @TERM")
    assert terms["table"].tolist() == ["eye-region", "eye-region", "self-paced-region"]
    # The logarithm of the ratio of times without and with 80 ms, at medians of about 240, 270 and 430 ms.
    expected = [-0.29, -0.26, -0.17]
    assert ((terms["lower"] < expected) & (terms["upper"] > expected)).all()
    assert (terms.loc[~terms["formula"].str.contains("go_past"), "p"] < 0.01).all()
