"""Commands give an error or succeed, with no traceback, where files cannot be written."""

import subprocess
import sys

import pytest

from tests.support.study_factory import write_test_study
from yomiato.simulation.sessions import simulate_participants

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size")


@pytest.mark.parametrize(
    "arguments", [["check", "new"], ["measure", "old/data", "--out", "times.xlsx"], ["export", "old", "out"]]
)
def test_command_reports_a_file_size_limit(tmp_path, arguments):
    import resource

    write_test_study(tmp_path / "new")
    simulate_participants(write_test_study(tmp_path / "old"), 1, samples=False)
    process = subprocess.run(
        [sys.executable, "-B", "-m", "yomiato", *arguments],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 1 and process.stderr.startswith("Error: ")
    assert "Traceback" not in process.stderr
