import pytest

from tests.support.recording_factory import (
    EDF_BLOCK_START,
    EDF_END,
    EDF_FIXATION,
    EDF_HEADER,
    EDF_SAMPLE,
    compress_edf,
    get_problem_codes,
    make_reading_recording,
    read_edf_records,
)
from yomiato import YomiatoError, read_recording
from yomiato.recordings.write import write_recording


@pytest.fixture(scope="module")
def complete_edf(tmp_path_factory):
    path = tmp_path_factory.mktemp("edf") / "complete.edf"
    write_recording(make_reading_recording(), path)
    return path.read_bytes(), read_recording(path, samples=True)


@pytest.mark.parametrize(
    "record",
    ["2c00 00", "4505 02 0001 0002 0003", "48c0 1f0000 00", "c8c0 2100000100 00", "1800 00", "0000 01"],
)
def test_index_records_rejects_unknown_record_with_its_offset(tmp_path, record):
    offset = len(EDF_HEADER + bytes.fromhex(EDF_BLOCK_START + EDF_SAMPLE))
    with pytest.raises(YomiatoError, match=f"cannot parse .* at byte {offset}[.]"):
        read_edf_records(tmp_path, EDF_BLOCK_START, EDF_SAMPLE, record, EDF_FIXATION, EDF_END)


@pytest.mark.parametrize("encode", [bytes, compress_edf])
def test_index_records_keeps_complete_records_of_truncated_file(tmp_path, complete_edf, encode):
    data, complete = encode(complete_edf[0]), complete_edf[1]
    counts = []
    for size in [*range(len(data) // 2, len(data) // 2 + 20), len(data) - 300]:
        (tmp_path / "cut.edf").write_bytes(data[:size])
        truncated = read_recording(tmp_path / "cut.edf", samples=True)
        assert "cut-short" in get_problem_codes(truncated)
        assert truncated.samples.equals(complete.samples[: len(truncated.samples)])
        assert len(truncated.fixations.merge(complete.fixations)) == len(truncated.fixations) > 0
        counts.append(len(truncated.samples))
    assert counts == sorted(counts)
    assert counts[-1] > len(complete.samples) - 100


def test_index_records_ignores_zero_padding(tmp_path):
    (tmp_path / "a.edf").write_bytes(
        EDF_HEADER + bytes.fromhex(EDF_BLOCK_START + EDF_FIXATION + EDF_SAMPLE + "4501 02 01") + bytes(4096)
    )
    recording = read_recording(tmp_path / "a.edf", samples=True)
    assert recording.samples["right_x"].tolist() == [10]
    assert "cut-short" in get_problem_codes(recording)


def test_index_records_rejects_stream_over_expansion_limit(tmp_path):
    (tmp_path / "a.edf").write_bytes(compress_edf(EDF_HEADER + bytes(40_000_000)))
    with pytest.raises(YomiatoError, match="expands past the limit"):
        read_recording(tmp_path / "a.edf")


def test_index_records_decompresses_stream_larger_than_chunk(tmp_path, complete_edf, monkeypatch):
    monkeypatch.setattr("yomiato.recordings.eyelink.edf.records.CHUNK_BYTES", 5000)
    (tmp_path / "a.edf").write_bytes(compress_edf(complete_edf[0]))
    assert read_recording(tmp_path / "a.edf", samples=True).samples.equals(complete_edf[1].samples)


def test_index_records_reads_public_compressed_file(data):
    recording = read_recording(data / "eyelink/edf/compressed.edf", samples=True)
    assert len(recording.trials) == len(recording.blocks) == 38
    assert len(recording.samples) == pytest.approx((recording.blocks.eval("end_ms - start_ms")).sum(), abs=38)
    assert not recording.problems
