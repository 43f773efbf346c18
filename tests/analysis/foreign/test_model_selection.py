"""Tests of the default model of `yomiato analyze-files`."""

import numpy as np
import pandas as pd


def test_length_model_takes_its_degrees_of_freedom_from_the_words(tmp_path, cli):
    rng = np.random.default_rng(0)
    words = pd.DataFrame(
        {"item": np.arange(20) // 5, "text": [chr(0x4E00 + n) * (1 + n % 4) for n in range(20)]}
    )
    words["cost"] = rng.normal(0, 0.2, 20)
    times = pd.DataFrame({"participant": range(100)}).merge(words, "cross")
    times["reading_ms"] = np.exp(6 + times.pop("cost") + rng.normal(0, 0.1, len(times))).round()
    times.to_csv(tmp_path / "times.csv", index=False)
    cli("analyze-files", tmp_path / "times.csv", "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "models.csv").set_index("term").loc["length", "df"] < 20
