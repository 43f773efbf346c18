import pandas as pd

from tests.support.study_factory import write_test_study
from yomiato.experiments.design.validation import prepare_build


def test_write_segmented_sheet_preserves_the_build(tmp_path, cli):
    study = write_test_study(tmp_path, settings="[layout]\nspacing = true")
    expected_fingerprint = prepare_build(study).fingerprint
    cli("segment", tmp_path)
    assert "exists already" in cli("segment", tmp_path, status=1).output
    (tmp_path / "items.csv").unlink()
    (tmp_path / "items-segmented.xlsx").rename(tmp_path / "items.xlsx")
    assert "今朝は|風が|" in pd.read_excel(tmp_path / "items.xlsx", engine="openpyxl")["text"].iloc[-1]
    assert prepare_build(study).fingerprint == expected_fingerprint
