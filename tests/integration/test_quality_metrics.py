import numpy as np
import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.simulation.devices.tracker_file import NOISE_PX
from yomiato.simulation.sessions import simulate_participants


def test_analyze_recovers_quality_of_simulated_tracker(tmp_path):
    study = write_test_study(tmp_path, lab="[screen]\nwidth_cm = 48\ndistance_cm = 57.3")
    simulate_participants(study, 2, suffix=".edf")
    simulate_participants(study, 1, samples=False)
    simulate_participants(study, 1, ["self-paced"])
    analyze(study)
    quality, screens, fixations = (
        pd.read_parquet(study.results_directory / f"{name}.parquet")
        for name in ["quality", "screens", "eye-fixations"]
    )
    assert quality["precision_px"].tolist() == pytest.approx(
        [2 * NOISE_PX] * 2 + [np.nan] * 2, 0.05, nan_ok=True
    )
    assert quality["precision_deg"][0] == pytest.approx(quality["precision_px"][0] / 40, 0.001)
    assert quality["data_loss"].notna().tolist() == [True, True, True, False]
    assert set(screens.loc[screens["item"] == "f1", "characters"]) == {
        len("今朝は風が強かったので、父は歩いて出かけた。")
    }
    sums = screens[~screens["practice"]].groupby("participant")[["characters", "screen_ms"]].sum()
    np.testing.assert_allclose(quality["characters_per_min"], sums["characters"] / sums["screen_ms"] * 60_000)
    off_text = (
        fixations["bunsetsu_unit"]
        .isna()[fixations["screen"] != "p1_practice_p1"]
        .groupby(fixations["participant"])
    )
    np.testing.assert_allclose(quality["off_text"][:3], off_text.mean())
