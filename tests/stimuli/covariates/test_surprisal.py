import json

import pandas as pd
import pytest

import yomiato
from tests.support.study_factory import write_test_study
from tests.support.tiny_language_model import write_tiny_model

ITEMS = """item,condition,title,text
1,a,猫,猫が|{verb:寝た}|犬が|寝た。
1,b,猫,犬が|{verb:寝た}|猫が|寝た。
2,a,,犬が|{verb:寝た}|犬が|寝た。
2,b,,猫が|{verb:寝た}|猫が|寝た。
"""
SETTINGS = '[analysis]\nsurprisal = "model"\n[report]\nfigure_formats = []\n'


@pytest.mark.filterwarnings("ignore:.*has no residuals")
def test_study_gets_surprisal_in_every_layer_and_names_the_model(tmp_path, cli):
    study = write_test_study(tmp_path, ITEMS, SETTINGS)
    write_tiny_model(tmp_path / "model")
    cli(
        "simulate", tmp_path, "--participants", 2, "--method", "self-paced", "--method", "eye", "--no-samples"
    )
    yomiato.analyze(study)
    tables = {
        name: pd.read_parquet(tmp_path / f"results/{name}.parquet").query("item == '2' and condition == 'a'")
        for name in ["self-paced", "self-paced-region", "eye-suw", "eye-region", "eye-sentence"]
    }
    expected = yomiato.compute_surprisal(
        "犬が寝た犬が寝た。", tmp_path / "model", "sentence", cache_directory=tmp_path
    )
    for table in tables.values():
        assert table["surprisal"].sum() == pytest.approx(expected["surprisal"].sum(), abs=1e-3)
    windows = tables["self-paced"]
    assert windows["previous_surprisal"].tolist()[1:] == windows["surprisal"].tolist()[:-1]
    provenance = json.loads((tmp_path / "results/provenance.json").read_bytes())
    assert provenance["settings"]["analysis"]["surprisal"] == f"model@{expected.attrs['revision']}"
