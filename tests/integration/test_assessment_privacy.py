import shutil

import pandas as pd
import pytest

from tests.support.scripted_forms import (
    ASSESSMENT_SETTINGS,
    SCRIPTED_ANSWERS,
    dump_directory,
    run_scripted_assessment,
    run_self_paced_session,
    write_item_files,
)
from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.participants.profile import build_participant_table
from yomiato.study.study import load_study


@pytest.fixture
def study(tmp_path):
    return write_item_files(write_test_study(tmp_path, settings=ASSESSMENT_SETTINGS))


def test_analyze_keeps_private_data_out_of_results_and_data(study):
    run_self_paced_session(study, "P01")
    run_scripted_assessment(study, answers=SCRIPTED_ANSWERS | {"books": "私の蔵書"})
    analyze(study)
    private_strings = ["私の", "診断", "極秘", "辞書語", "秘語", "海月", "くらげ", "蜥蜴", "やもり"]
    private, public = (
        dump_directory(study.private_directory),
        dump_directory(study.results_directory) + dump_directory(study.data_directory),
    )
    assert [word for word in private_strings if word in private] == private_strings
    assert [word for word in private_strings if word in public] == []
    before = build_participant_table(study)
    shutil.rmtree(study.private_directory)
    pd.testing.assert_frame_equal(build_participant_table(load_study(study.directory)), before)
    assert pd.read_csv(study.results_directory / "self-paced.csv")["kanji_reading"].eq(2).all()
