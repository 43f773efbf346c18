import pytest

from yomiato.hardware.eyelink.validation_report import parse_mean_error


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("validation_result: 0.31 0.62 0.00 0.00 0.00 0.00", 0.31),
        ("validation_result: 0.00 0.00 0.00 0.40 0.90 0.10", 0.4),
        ("validation_result: 0.50 -3.0 2.0", 0.5),
        ("validation_result: 0.50 0.70 0.10 12.5 -3.0", 0.5),
        ("validation_result: 0.50", 0.5),
        ("validation_result: 0 0 0", None),
        ("validation_result: -1", None),
        ("validation_result: 27", None),
        ("validation_result:", None),
        ("calibration_result: 0.10 0.20 0.00", None),
        ("drift_correction_result: 0.2 3.0 4.0", None),
        ("", None),
    ],
)
def test_parse_mean_error_ignores_undocumented_fields(report, expected):
    assert parse_mean_error(report) == expected
