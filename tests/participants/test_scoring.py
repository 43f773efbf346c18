import pandas as pd
import pytest

from tests.support.scripted_forms import (
    ASSESSMENT_SETTINGS,
    ITEM_FILES,
    read_first_scores,
    run_scripted_assessment,
    write_item_files,
)
from tests.support.study_factory import write_test_study


@pytest.fixture
def study(tmp_path):
    return write_item_files(write_test_study(tmp_path, settings=ASSESSMENT_SETTINGS))


def test_rescore_applies_a_corrected_key_and_keeps_overrides(study, cli):
    run_scripted_assessment(study, answers={"蜥蜴": "せきえき", "躑躅": "てきちょく"})
    overrule = ["participants", "overrule", study.directory, "--participant", "P01", "--item"]
    assert "kanji_reading is now 2" in cli(*overrule, "躑躅", "--mark", "right").output
    assert "0 items" in cli(*overrule, "猫", "--mark", "right", status=1).output
    write_item_files(study, kanji_reading=ITEM_FILES["kanji_reading"].replace("トカゲ", "トカゲ、セキエキ"))
    assert "Changed: P01" in cli("participants", "rescore", study.directory).output
    assert "Nothing" in cli("participants", "rescore", study.directory).output
    assert read_first_scores(study)["kanji_reading"] == 3
    for item in ["1", "3"]:
        cli(*overrule, item, "--task", "reading_span", "--mark", "wrong")
    assert read_first_scores(study)["reading_span"] == 1.5
    cli("participants", "responses", study.directory)
    assert pd.read_csv(study.private_directory / "tables" / "responses.csv")["overruled"].sum() == 3
