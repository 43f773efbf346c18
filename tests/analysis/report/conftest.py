import pytest

from tests.support.report_factory import analyze_report_study


@pytest.fixture
def results_directory(tmp_path_factory):
    study, _ = analyze_report_study(tmp_path_factory)
    return study.results_directory
