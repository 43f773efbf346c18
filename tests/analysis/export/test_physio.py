import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.recording_factory import make_reading_recording
from yomiato.analysis.export.physio import write_physio
from yomiato.recordings.read import read_recording
from yomiato.recordings.write import write_recording


def create_recording(directory, layouts):
    write_recording(make_reading_recording(layouts=layouts), directory / "recording.asc")
    return read_recording(directory / "recording.asc", samples=True)


def read_physio(directory, eye_number, suffix):
    sidecar = json.loads((directory / f"run_recording-eye{eye_number}_{suffix}.json").read_bytes())
    path = directory / f"run_recording-eye{eye_number}_{suffix}.tsv.gz"
    return sidecar, pd.read_csv(path, sep="\t", names=sidecar["Columns"])


@pytest.mark.parametrize(
    "layouts", [[("right", 1000), ("both", 500)], [("both", 2000)] * 2, [("both", 250)] * 2]
)
def test_write_physio_keeps_every_sample_and_fixation_of_each_eye(tmp_path, layouts):
    recording = create_recording(tmp_path, layouts)
    write_physio(tmp_path / "run", recording, {})
    for eye_number, eye in enumerate(["left", "right"], 1):
        sidecar, samples = read_physio(tmp_path, eye_number, "physio")
        assert sidecar["RecordedEye"] == eye
        np.testing.assert_allclose(
            samples["x_coordinate"].dropna(), recording.samples[f"{eye}_x"].dropna(), atol=1e-6
        )
        np.testing.assert_allclose(samples["timestamp"], samples.index * 1000 / sidecar["SamplingFrequency"])
        fixations = read_physio(tmp_path, eye_number, "physioevents")[1].query("trial_type == 'fixation'")
        expected = recording.fixations.query("eye == @eye")
        np.testing.assert_allclose(1000 * fixations["duration"], expected["duration_ms"])


def test_write_physio_accepts_a_recording_with_no_samples(tmp_path):
    recording = create_recording(tmp_path, [("left", 500)])
    write_physio(tmp_path / "run", replace(recording, samples=recording.samples.iloc[:0]), {})
    samples, events = (read_physio(tmp_path, 1, suffix)[1] for suffix in ["physio", "physioevents"])
    assert samples["x_coordinate"].isna().all() and samples["timestamp"].max() >= events["onset"].max()
