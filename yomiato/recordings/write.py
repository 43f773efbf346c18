"""Write a recording as ASC or EDF."""

from pathlib import Path

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike, write_atomically
from yomiato.recordings.eyelink.asc.writer import AscEncoder
from yomiato.recordings.eyelink.edf.writer import EdfEncoder
from yomiato.recordings.eyelink.record_order import RecordEncoder, write_records
from yomiato.recordings.recording import Recording

ENCODERS: dict[str, RecordEncoder] = {".asc": AscEncoder(), ".edf": EdfEncoder()}


def write_recording(recording: Recording, path: PathLike) -> None:
    """Write a recording's header, blocks, events, messages, buttons, inputs and samples.

    Parameters
    ----------
    recording
        The recording to write.
    path
        The output file, which is replaced atomically. Its extension, `.asc` or `.edf`, selects the format.

    Raises
    ------
    YomiatoError
        If the extension is unknown, the file cannot be written, or a message is too long for EDF.

    Examples
    --------
    >>> write_recording(yomiato.read_recording("p01.edf", samples=True), "p01.asc")
    """
    path = Path(path)
    if path.suffix.lower() not in ENCODERS:
        message = f'"{path.suffix}" is not a recording format. Use the extension .asc or .edf.'
        raise YomiatoError(message, "unknown-format", Location(path))
    with write_atomically(path) as temporary_path, temporary_path.open("wb", buffering=1 << 20) as file:
        write_records(recording, ENCODERS[path.suffix.lower()], file)
