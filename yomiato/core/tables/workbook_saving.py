"""Save an openpyxl workbook, with an ordinary error if the disk is full."""

import gc
import io
import sys
from typing import TYPE_CHECKING

from yomiato.core.files import PathLike, write_atomically

if TYPE_CHECKING:
    from openpyxl import Workbook


def save_workbook(workbook: "Workbook", path: PathLike) -> None:
    """Write `workbook` to `path` atomically."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(_serialize_workbook(workbook))


def _serialize_workbook(workbook: "Workbook") -> bytes:
    """Return the file's contents. Raise `OSError` if openpyxl cannot write its temporary file for a sheet."""
    buffer, unraisable_hook = io.BytesIO(), sys.unraisablehook
    try:
        workbook.save(buffer)
    except Exception as error:
        # openpyxl uses lxml only if it is installed, and lxml's error for a failed write is no OSError.
        if not (isinstance(error, OSError) or type(error).__name__ == "SerialisationError"):
            raise
        reason = getattr(error, "strerror", None) or f"no space for a temporary file: {error}"
        # The abandoned sheet writer fails again when it is collected, which would print a traceback.
        sys.unraisablehook = lambda _: None
    else:
        return buffer.getvalue()
    gc.collect()
    sys.unraisablehook = unraisable_hook
    raise OSError(reason)
