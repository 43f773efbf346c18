import numpy as np
import pandas as pd
import pytest

from tests.support.report_factory import (
    generate_methods_text,
    make_self_paced_times,
    parse_report,
    write_self_paced_report,
)
from tests.support.study_factory import write_test_study
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.settings.models import ModelSettings


def test_methods_draft_states_second_readings_demo_items_contrasts_and_accuracy(results_directory):
    text = parse_report(results_directory).find(id="methods").text
    assert "5 participants read items that they had already read by the other method, in 45 trials" in text
    assert "demo items, which are not validated: kanji reading (4 simulated readers)" in text
    assert "In it, voice was coded −0.5 for passive and 0.5 for active" in text
    assert "a mean error over 1° or any error over 1.5°" in text
    answers = pd.read_parquet(results_directory / "questions.parquet").query("not practice")
    shares = answers.groupby("participant")["correct"].mean()
    assert f"Before any exclusion, participants answered {shares.mean():.1%}" in text
    assert f"the figure was {shares.drop('sim005').mean():.1%} (4 participants)" in text


@pytest.mark.filterwarnings("ignore:.*has no residuals")
def test_describe_analysis_states_the_applied_rules_and_the_manual_edits(tmp_path):
    rules = "[cleaning]\nmerge_under_ms = 200\nmerge_within_cells = 20\nmax_data_loss = 0.9\nmin_reading_ms = 100\n"
    study = write_test_study(
        tmp_path, settings=rules + 'blink_regions = ["head"]', lab='[tracker]\nstart = "gaze"'
    )
    simulate_participants(study, 2, ["eye"], samples=False)
    assert "by hand" not in generate_methods_text(study)
    fixations = pd.read_parquet(study.results_directory / "eye-fixations.parquet").query(
        "not practice and excluded.isna()"
    )
    edits = fixations.iloc[[0, 1, 2, -1]][["participant", "screen", "start_ms", "x", "y"]]
    edits = edits.assign(version=1, action=["move", "move", "discard", "exclude"], line=1)
    edits.loc[edits["action"] == "exclude", "start_ms"] = np.nan
    study.edits_directory.mkdir(exist_ok=True)
    edits.to_csv(study.edits_directory / "review.csv", index=False)
    text = generate_methods_text(study)
    for expected in [
        *["2 fixations were moved and 1 fixation was discarded", "%) was excluded by hand."],
        *["%) were merged into a neighbour.", "A fixation under 200 ms", "over 90% of its gaze data"],
        *["on the region head.", "once the gaze rested on"],
    ]:
        assert expected in text
    assert "100 ms" not in text and " = " not in text


def test_describe_analysis_names_the_contrasts_of_a_factor_with_three_levels(tmp_path):
    formula = "reading_ms ~ factor(length) + (1 | participant)"
    model = ModelSettings(name="m", table="self-paced", formula=formula, contrasts={"length": "sum"})
    write_self_paced_report(tmp_path, make_self_paced_times(), models=[model])
    assert (
        "factor(length) had sum contrasts, with its levels in the order 1, 2, 3"
        in parse_report(tmp_path).text
    )


def test_the_report_states_a_models_gain_over_its_baseline(tmp_path):
    model = ModelSettings(
        name="m", table="self-paced", formula="reading_ms ~ length", baseline="reading_ms ~ 1"
    )
    write_self_paced_report(tmp_path, make_self_paced_times(), models=[model])
    gain = pd.read_parquet(tmp_path / "models.parquet")["likelihood_gain"].iloc[0]
    assert f"over reading_ms ~ 1: {gain:.3g} nats per row" in parse_report(tmp_path).find(id="models").text
    assert "by ten-fold cross-validation" in parse_report(tmp_path).find(id="methods").text
