from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.dependencies import require_dependency
from tests.support.recording_factory import make_reading_recording
from yomiato import YomiatoError, read_recording
from yomiato.recordings.recording import Recording
from yomiato.recordings.write import write_recording

parametrize_formats = pytest.mark.parametrize("name", ["a.asc", "a.edf"])
layouts = st.tuples(st.sampled_from(["left", "right", "both"]), st.sampled_from([250, 500, 1000, 2000]))


def write_and_read(recording, path):
    write_recording(recording, path)
    return read_recording(path, samples=True)


@parametrize_formats
@settings(max_examples=12)
@given(seed=st.integers(0, 99), layouts=st.lists(layouts, min_size=1, max_size=3), samples=st.booleans())
def test_write_recording_round_trips(tmp_path_factory, name, seed, layouts, samples):
    recording = make_reading_recording(seed, layouts)
    if not samples:
        recording = replace(recording, samples=Recording().samples)
    reloaded = write_and_read(recording, tmp_path_factory.mktemp("written") / name)
    assert not reloaded.problems
    assert "SYNTHETIC" in reloaded.header
    for table, rows in recording.get_tables().items():
        if len(rows):
            # EDF events have integer timestamps.
            tolerance = (
                0.5
                if name == "a.edf" and "duration_ms" in rows and 2000 in dict(map(reversed, layouts))
                else 1e-9
            )
            actual = reloaded.get_tables()[table][rows.columns]
            pd.testing.assert_frame_equal(actual, rows, check_dtype=False, rtol=0, atol=tolerance, obj=table)


@parametrize_formats
@given(
    text=st.text("12 -aあ　'\t", max_size=8).map(lambda text: text.strip(" \t")), offset=st.integers(-20, 20)
)
def test_write_recording_preserves_message_text_and_offset(tmp_path_factory, name, text, offset):
    messages = pd.DataFrame({"time_ms": [500.0], "text": [text], "offset_ms": [float(offset if text else 0)]})
    reloaded = write_and_read(Recording(messages=messages), tmp_path_factory.getbasetemp() / name)
    assert reloaded.messages.to_numpy().tolist() == messages.to_numpy().tolist()


@parametrize_formats
def test_write_recording_escapes_message_lines_that_resemble_records(tmp_path, name):
    text = "note\nEFIX R 1\t2\t2\t3\t4\t5\n  MSG 3 TRIALID 9\n77\t1\t2\t3"
    reloaded = write_and_read(
        Recording(messages=pd.DataFrame({"time_ms": [5], "text": [text]})), tmp_path / name
    )
    assert (len(reloaded.messages), len(reloaded.fixations), len(reloaded.trials), reloaded.problems) == (
        1,
        0,
        0,
        (),
    )


@parametrize_formats
def test_write_recording_keeps_adjacent_blocks_separate(tmp_path, name):
    blocks = pd.DataFrame({"start_ms": [10, 20], "end_ms": [20, 30], "eyes": "left", "rate_hz": 1000})
    reloaded = write_and_read(Recording(blocks=blocks), tmp_path / name)
    assert reloaded.blocks["end_ms"].tolist() == [20, 30]
    assert not reloaded.problems


def test_write_recording_asc_opens_in_mne(tmp_path):
    require_dependency("mne")
    import mne

    recording = make_reading_recording(layouts=[("right", 1000)])
    write_recording(recording, tmp_path / "a.asc")
    raw = mne.io.read_raw_eyelink(tmp_path / "a.asc", verbose="error")
    assert raw.get_data()[0, :100].tolist() == recording.samples["right_x"][:100].tolist()
    assert list(raw.annotations.description).count("fixation") == 8


def test_write_recording_rejects_unknown_extension(tmp_path):
    with pytest.raises(YomiatoError, match=r"Use the extension \.asc or \.edf"):
        write_recording(Recording(), tmp_path / "a.txt")
