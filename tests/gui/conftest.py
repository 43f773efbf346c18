import os
import shutil

import pytest

from tests.support.dependencies import require_dependency
from yomiato import load_study
from yomiato.simulation.sessions import simulate_participants
from yomiato.workflows.create_study import create_study


@pytest.fixture(scope="session")
def qt_application():
    """The application, on the offscreen platform."""
    require_dependency("pyqtgraph")
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from yomiato.core.qt import get_application

    return get_application()


@pytest.fixture(scope="session")
def simulated_corpus_study(tmp_path_factory):
    directory = tmp_path_factory.mktemp("articles")
    create_study(directory, "corpus")
    simulate_participants(load_study(directory), 2, suffix=".edf")
    return load_study(directory)


@pytest.fixture
def corpus_study(simulated_corpus_study):
    """The corpus template with two simulated participants and no edits."""
    shutil.rmtree(simulated_corpus_study.edits_directory, ignore_errors=True)
    return simulated_corpus_study
