import pandas as pd

from tests.support.report_factory import analyze_report_study
from yomiato.analysis.results.codebook import UNDEFINED_COLUMN
from yomiato.study.paradigms import EYE_TRACKING, SELF_PACED


def test_build_codebook_defines_every_column_of_every_table(tmp_path_factory):
    study, _ = analyze_report_study(tmp_path_factory)
    results_directory = study.results_directory
    codebook = pd.read_csv(results_directory / "codebook.csv").set_index(["table", "column"])["meaning"]
    tables = {
        path.stem: pd.read_csv(path, nrows=0)
        for path in results_directory.glob("*.csv")
        if path.stem != "codebook"
    }
    assert set(tables) >= {
        *EYE_TRACKING.result_tables,
        *SELF_PACED.result_tables,
        "cleaning",
        "models",
        "readability",
    }
    assert set(codebook.index) == {(name, column) for name, table in tables.items() for column in table}
    assert codebook[codebook.isna() | (codebook == UNDEFINED_COLUMN)].index.tolist() == []
    assert "item sheet" in codebook["eye-suw", "rank"]
    assert "fastest" in codebook["readability", "rank"]
    assert "covariates/" in codebook["eye-suw", "surprisal"]
    assert "Which hand?" in codebook["self-paced", "hand"]
