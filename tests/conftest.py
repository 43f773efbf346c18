import os
import sysconfig
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from yomiato.cli import program

# Programs that pip installed beside this Python are found even if its environment is not activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The directory of public recordings and corpora, which are not part of the project."""
    directory = os.environ.get("YOMIATO_TEST_DATA")
    if not directory:
        pytest.skip("YOMIATO_TEST_DATA does not name the directory of public test data")
    return Path(directory)


@pytest.fixture(scope="session")
def cli():
    """Run the command line in this process, and check its exit status."""

    def run_command(*arguments, status=0, input=None):
        result = CliRunner().invoke(program, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run_command
