import subprocess
import sys

import pandas as pd
from PIL import Image

from yomiato.analysis.measures.eye_tracking import MEASURES


def test_demo_command_runs_in_a_directory_with_japanese_and_spaces(tmp_path):
    study_directory = tmp_path / "読み跡 デモ"
    process = subprocess.run(
        [sys.executable, "-m", "yomiato", "demo", study_directory], capture_output=True, check=True
    )
    assert not process.stderr
    results_directory = study_directory / "results"
    for layer in ["bunsetsu", "suw"]:
        times = pd.read_csv(results_directory / f"eye-{layer}.csv", low_memory=False)
        assert times[[*MEASURES, "first_pass_z", "total_z", "regression_path_z"]].notna().any().all()
        assert (times["participant"].nunique(), times["item"].nunique()) == (12, 7)
        assert times["simulated"].all()
    traits = ["age_band", "education", "reading_span", "vocabulary_size", "kanji_reading"]
    assert pd.read_csv(results_directory / "participants.csv")[traits].notna().any().all()
    assert "reading_span_words" in set(pd.read_csv(results_directory / "models.csv")["term"])
    with Image.open(results_directory / "scanpath.png") as scanpath:
        assert len(scanpath.getcolors(1 << 24)) > 100


def test_importing_the_cli_loads_no_large_library():
    code = (
        "import sys, yomiato.cli; print(*{'numpy', 'pandas', 'pydantic', 'scipy', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
