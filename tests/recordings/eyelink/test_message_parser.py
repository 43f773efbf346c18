import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from tests.support.recording_factory import read_asc_lines


@pytest.mark.parametrize(
    ("line", "time", "text"),
    [
        ("MSG 2000 -12 TEXT_ON", 2012, "TEXT_ON"),
        ("MSG\t2000\t12\tTEXT_ON", 1988, "TEXT_ON"),
        ("MSG 4000 42", 4000, "42"),
        ("MSG 4000 42 \r", 4000, "42"),
        ("MSG 4000 1612345678 clock", 4000, "1612345678 clock"),
        ("MSG 4000.5", 4000.5, ""),
        ("MSG 1 3　人  a\tb　", 1, "3　人  a\tb　"),
        ("MSG 1 \ufeff読み", 1, "読み"),
        ("MSG 1 表示した。".encode("cp932"), 1, "表示した。"),
        ("MSG 1 読み跡".encode()[:-1], 1, "読み\ufffd"),
        ("MSG 1 読み跡".encode("cp932")[:-1], 1, "読み\ufffd"),
        ("MSG 1 café".encode("cp1252"), 1, "café"),
        ("MSG 1 !CAL \n>>>>>>> CAL\n\t -66  6", 1, "!CAL\n>>>>>>> CAL\n\t -66  6"),
    ],
)
def test_build_message_table_applies_offset_and_decodes_text(tmp_path, line, time, text):
    recording = read_asc_lines(tmp_path, line)
    assert recording.messages[["time_ms", "text"]].to_numpy().tolist() == [[time, text]]
    assert not recording.problems


def test_parse_message_tables_reads_reports_trials_and_variables(tmp_path):
    recording = read_asc_lines(
        tmp_path,
        "MSG 1 !CAL CALIBRATION HV9 LR LEFT    GOOD ",
        "MSG 2 !CAL VALIDATION HV9 LR RIGHT POOR ERROR 1.42 avg. 2.65 max  OFFSET 0.33 deg. -17.5,9.3 pix.",
        "MSG 2 VALIDATE LR 4POINT 0 RIGHT  at 960,540  OFFSET 0.42 deg.  -18.9,16.9 pix.",
        "MSG 3 DRIFTCORRECT R ABORTED",
        "MSG 4 DRIFTCORRECT R RIGHT at 10,383  OFFSET 0.52 deg.  -5.4,-19.1 pix.",
        "MSG 5 DRIFTCORRECT",
        "MSG 10 TRIALID item 1",
        "MSG 20 TRIALID item 1",
        "MSG 30 TRIAL_RESULT 0",
        "MSG 31 !V TRIAL_VAR text 猫が　いる よ",
        "MSG 40 TRIALID 2",
        "MSG 50 ERROR MESSAGES LOST 3",
    )
    assert recording.calibrations.to_numpy().tolist() == [[1, "left", "HV9", "GOOD"]]
    assert recording.validations.to_numpy().tolist() == [
        [2, "right", "HV9", "POOR", 1.42, 2.65, 0.33, -17.5, 9.3]
    ]
    assert recording.validation_points.to_numpy().tolist() == [[2, "right", 960, 540, 0.42, -18.9, 16.9]]
    assert recording.drift_checks["aborted"].tolist() == [True, False]
    assert_array_equal(recording.drift_checks["offset_y"], [nan, -19.1])
    trials = recording.trials[["trial_id", "attempt", "start_ms", "end_ms"]]
    assert trials.to_numpy().tolist() == [["item 1", 1, 10, 20], ["item 1", 2, 20, 30], ["2", 1, 40, 50]]
    assert recording.variables.to_numpy().tolist() == [[2, "item 1", 31, "text", "猫が　いる よ"]]
    assert "MESSAGES LOST 3" in str(recording.problems[0])
