"""Parse the report that an EyeLink returns after a validation."""

import re

BINOCULAR_FIELD_COUNT = 6


def parse_mean_error(report: str) -> float | None:
    """Return the mean error in degrees, or None if `report` is not that of a completed validation.

    SR Research does not document the format. Only the first number is used, or the first of the second half if
    the first eye was not tracked. The other numbers may be pixel offsets. The EDF has every eye's errors.
    """
    report_type, _, body = report.partition(":")
    fields = re.findall(r"-?\d+(?:\.\d+)?", body)
    if report_type.strip() != "validation_result" or not fields:
        return None
    if len(fields) == BINOCULAR_FIELD_COUNT and not any(map(float, fields[:3])):
        fields = fields[3:]
    # A number with no decimal point is a result code, such as 27 for an aborted validation.
    return float(fields[0]) if "." in fields[0] and float(fields[0]) > 0 else None
