import pytest

from tests.support.study_factory import write_test_study
from yomiato.participants.roster import enrol_participant


@pytest.fixture
def enrolled_study(tmp_path):
    study = write_test_study(tmp_path / "study")
    for participant_id in ["007", "P02"]:
        enrol_participant(study, participant_id)
    return study


@pytest.fixture
def write_sheet(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "sheet.csv").write_text(text, encoding=encoding)
        return tmp_path / "sheet.csv"

    return write
