import contextlib
import io

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.dependencies import require_dependency
from tests.support.recording_factory import (
    EDF_BLOCK_START,
    EDF_END,
    EDF_FIXATION,
    EDF_SAMPLE,
    make_reading_recording,
    read_edf_records,
)
from yomiato import read_recording
from yomiato.recordings.write import write_recording


def test_parse_edf_decodes_each_sample_layout(tmp_path):
    delta, missing, half = "4501 02 ff9c 00c8 8001", "4501 02 8000 8000 0000", "4503 02 0001 0002 0003"
    remote = ["4511 02 0001 0002 0003 f8" + "0000" * 8, "4511 02 0001 0002 0003 b6" + "0101" * 6]
    recording = read_edf_records(
        tmp_path, EDF_BLOCK_START, EDF_SAMPLE, delta, missing, EDF_FIXATION, *remote, half, EDF_END
    )
    expected = [[256, 10, 20, 900], [258, -10, 20, 32769], [260, nan, nan, nan]]
    expected += [[time, 0.1, 0.2, 3] for time in [262, 264, 266.5]]
    assert_array_equal(recording.samples[["time_ms", "right_x", "right_y", "right_pupil"]], expected)
    assert recording.fixations.to_numpy().tolist() == [["right", 256, 354, 100, 10, 20, 900]]
    assert recording.header == "DATE: today"
    assert not recording.problems


def test_parse_edf_merges_blinks_within_one_saccade(tmp_path):
    recording = read_edf_records(
        tmp_path,
        *[EDF_BLOCK_START, EDF_FIXATION, "45c0 2100000200 00"],
        *["43c0 2100000210 00", "44c0 2100000210 4100000220 00", "6501 00000222 0064 00c8 0384"],
        *["43c0 2100000230 00", "44c0 2100000230 4100000240 00", "46c0 2100000250 4100000250 00", EDF_END],
    )
    assert recording.blinks.to_numpy().tolist() == [["right", 0x210, 0x240, 50]]
    assert recording.saccades[["start_ms", "end_ms", "blink"]].to_numpy().tolist() == [[0x200, 0x250, True]]
    assert recording.samples["right_x"].isna().all()


def test_parse_edf_reports_only_changed_buttons(tmp_path):
    recording = read_edf_records(tmp_path, "1900 2100000001 560010 00", "1900 2100000002 561101 00", "0000")
    assert recording.buttons.to_numpy().tolist() == [[2, 1, True], [2, 5, False]]


@pytest.mark.parametrize(
    "name",
    "bino-250 bino-500 eyelink2-250 mono-1000-res mono-1000 mono-500 no-recording remote-250-events-only".split(),  # noqa: SIM905
)
def test_parse_edf_matches_sr_research_converter_on_public_files(data, name):
    actual, expected = (
        read_recording(data / f"eyelink/pairs/{name}.{extension}", True).get_tables()
        for extension in ["edf", "asc"]
    )
    if name == "bino-250":  # The converter gives the first two fixations a start of 4294967295.
        actual["fixations"] = actual["fixations"][2:]
    if name == "bino-500":  # The converter omits one sample.
        actual["samples"] = actual["samples"].query("time_ms != 4304861")
    if name == "remote-250-events-only":  # The ASC file was converted without samples.
        actual["samples"], actual["blocks"] = (
            actual["samples"][:0],
            actual["blocks"].assign(has_samples=False),
        )
    for column, tolerance in [("amplitude_deg", 0.011), ("peak_velocity", 0.51)]:
        assert_allclose(actual["saccades"].pop(column), expected["saccades"].pop(column), atol=tolerance)
    for table in actual:
        pd.testing.assert_frame_equal(
            actual[table].reset_index(drop=True), expected[table], check_exact=True, obj=table
        )


def assert_agrees_with_eyelinkio(path):
    require_dependency("eyelinkio")
    import eyelinkio

    with contextlib.redirect_stdout(io.StringIO()):
        expected = eyelinkio.read_edf(path)
    actual = read_recording(path, samples=True)
    for name in ["fixations", "saccades", "blinks", "messages", "inputs"]:
        assert len(getattr(actual, name)) == len(expected["discrete"].get(name, []))
    assert_allclose(
        np.sort(actual.fixations["x"]), np.sort(expected["discrete"]["fixations"]["axp"]), atol=0.01
    )
    eye = "right" if actual.blocks["eyes"][0] == "right" else "left"
    assert_allclose(actual.samples[f"{eye}_x"], expected["samples"][0], atol=0.01)


@pytest.mark.parametrize(
    "name", ["bino-1000-head", "interest-areas", "mono-1000-long", "remote-unexplained", "two-blocks"]
)
def test_parse_edf_matches_eyelinkio_on_public_files(data, name):
    assert_agrees_with_eyelinkio(data / f"eyelink/edf/{name}.edf")


def test_parse_edf_matches_eyelinkio_on_written_file(tmp_path):
    recording = make_reading_recording(layouts=[("left", 1000)] * 2)
    write_recording(recording, tmp_path / "actual.edf")
    assert_agrees_with_eyelinkio(tmp_path / "actual.edf")
