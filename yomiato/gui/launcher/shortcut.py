"""Write a batch file in the study directory that opens the launcher from Explorer."""

import sys
from pathlib import Path

from yomiato.core.files import write_atomically
from yomiato.study.study import load_study


def write_shortcut(study_directory: Path) -> Path:
    """Write the shortcut, and return its path.

    It names the running interpreter. It locates the study relative to itself, so the directory can be moved.
    """
    windowed_python = Path(sys.executable).with_name("pythonw.exe")
    python = str(windowed_python if windowed_python.exists() else sys.executable).replace("%", "%%")
    # Code page 65001 lets the next line hold a Japanese path. -P prevents imports from the study directory.
    lines = ["@chcp 65001 >nul", f'@start "" "{python}" -P -m yomiato.gui.launcher "%~dp0."', ""]
    path = load_study(study_directory).directory / "yomiato-launcher.cmd"
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes("\r\n".join(lines).encode())
    return path
