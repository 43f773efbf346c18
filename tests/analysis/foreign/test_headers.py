import pytest

from tests.support.gaze_files import format_problems
from tests.support.recording_factory import write_lines
from yomiato import YomiatoError, read_results

RAW_RESULTS = (
    '# Results on Monday\n[false,0,["Controller name","Item number","Word"],[[[0,"Form"],[1,1]]],"x",false]'
)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("raw_results", RAW_RESULTS, "Ibex's raw_results file. Download the file named results"),
        (
            "a.xls",
            "TRIAL_INDEX\tSAMPLE_INDEX\tRIGHT_GAZE_X\n1\t1\t5",
            "sample report. Export a fixation report",
        ),
        ("a.txt", "RECORDING_SESSION_LABEL\tCURRENT_SAC_AMPLITUDE\np\t2", "saccade report"),
        ("a.txt", "RECORDING_SESSION_LABEL\tFIXATION_COUNT\np\t2", "trial report"),
        ("a.txt", "TRIAL_INDEX\tIA_ID\n1\t2", "interest-area report. Give it with --areas"),
        ("a.ias", "RECTANGLE 1 0 0 9 9 a", "interest-area file"),
        ("items", "# rc 1 a\nAnn left.", "Linger's items file"),
        ("a.del", "1 1 /Ann/ left./", "EyeDoctor region file"),
        ("a.rds", "\x1f\0", "R data file"),
    ],
)
def test_readers_say_what_an_unusable_file_is(tmp_path, name, text, message):
    path = write_lines(tmp_path / name, text)
    assert message in format_problems(path)
    with pytest.raises(YomiatoError, match=message):
        read_results(path)
