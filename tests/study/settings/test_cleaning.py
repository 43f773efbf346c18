"""Tests of the cleaning settings."""

import pytest

from tests.support.study_factory import write_test_study
from yomiato import YomiatoError


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("min_accuracy = 80", "0.8 for 80%"),
        ("min_fixation_ms = 800\nmax_fixation_ms = 80", "less than"),
        ("merge_within_cells = 1", "without merge_under_ms"),
    ],
)
def test_cleaning_settings_reject_inconsistent_values(tmp_path, settings, message):
    with pytest.raises(YomiatoError, match=message):
        write_test_study(tmp_path, settings=f"[cleaning]\n{settings}")
