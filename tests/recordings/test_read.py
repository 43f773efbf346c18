import gzip
import random

import pytest

from tests.support.recording_factory import (
    compress_edf,
    format_asc_block,
    format_asc_fixation,
    make_reading_recording,
    resolve_recording_areas,
    write_lines,
)
from yomiato import YomiatoError, read_recording
from yomiato.recordings.eyelink.trials import find_trial_periods
from yomiato.recordings.periods import select_period_fixations
from yomiato.recordings.write import write_recording

FIXATION = format_asc_fixation(100, 50)
FUZZ_TOKENS = [
    *(b"\n", b"\r", b"\t", b" ", b".", b"-", b"\0", b"\xff"),
    *(b"9" * 30, b"nan", b"1e99", b"\nSTART", b"\nEND 1"),
]


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("crlf.asc", lambda text: text.replace("\n", "\r\n").encode()),
        ("cr.asc", lambda text: text.replace("\n", "\r").encode()),
        ("bom.asc", lambda text: text.encode("utf-8-sig")),
        ("utf16.asc", lambda text: text.encode("utf-16")),
        ("spaces.asc", lambda text: text.replace("\t", " ").encode()),
        ("blank-lines.asc", lambda text: text.replace("\n", "\n\n").encode()),
        ("zipped.asc.gz", lambda text: gzip.compress(text.encode())),
        ("renamed.edf", str.encode),
    ],
)
def test_read_recording_accepts_any_encoding_line_end_and_extension(tmp_path, name, encode):
    text = "MSG 90 TRIALID 猫\n" + format_asc_block(100, 200, "100\t1\t2\t3", FIXATION) + "\n"
    (tmp_path / name).write_bytes(encode(text))
    recording, expected = (
        read_recording(path, True) for path in [tmp_path / name, write_lines(tmp_path / "a.asc", text)]
    )
    assert all(rows.equals(expected.get_tables()[name]) for name, rows in recording.get_tables().items())
    assert not recording.problems


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (bytes(5000), "not an EyeLink"),
        (b"0       " + b"X".ljust(248), "European Data Format"),
        (b"PK\3\4\0\0", "not an EyeLink"),
        (b"participant,screen\n1,2\n", "not an EyeLink"),
        (b"100\t1\t2\t3\n", "converted with its events"),
    ],
)
def test_read_recording_rejects_other_file_types(tmp_path, content, reason):
    (tmp_path / "other.edf").write_bytes(content)
    with pytest.raises(YomiatoError, match=f"other.edf: .*{reason}"):
        read_recording(tmp_path / "other.edf")


def mutate_bytes(data, seed):
    rng = random.Random(seed)
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5, 30])):
        # Half of the mutations are in the first 600 bytes, which hold the header and settings.
        offset = rng.randrange(min(len(data), rng.choice([600, len(data)])) + 1) if data else 0
        size, source = rng.choice([1, 1, 2, 9, 200]), rng.randrange(len(data) + 1)
        replacements = [
            b"",
            rng.randbytes(size),
            rng.choice(FUZZ_TOKENS),
            data[source : source + size],
            bytes(size),
        ]
        data[offset : offset + rng.choice([0, size, size, size])] = rng.choice(replacements)
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.25 else data)


@pytest.mark.parametrize(("name", "encode"), [("a.asc", bytes), ("a.edf", bytes), ("a.edf", compress_edf)])
def test_read_recording_of_mutated_file_gives_usable_result_or_yomiato_error(tmp_path, name, encode):
    path = tmp_path / name
    write_recording(make_reading_recording(layouts=[("right", 250), ("both", 250)]), path)
    data = encode(path.read_bytes())
    readable_count = 0
    for seed in range(120):
        path.write_bytes(mutate_bytes(data, seed))
        try:
            recording = read_recording(path, samples=True)
        except YomiatoError as error:
            assert error.location.path == str(path)
            continue
        fixations = select_period_fixations(recording, find_trial_periods(recording), clip=True)
        assert (fixations["end_ms"] >= fixations["start_ms"]).all()
        resolve_recording_areas(recording)
        readable_count += 1
    assert readable_count > 0
