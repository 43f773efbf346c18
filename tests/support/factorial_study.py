"""Create studies from the factorial template."""

from functools import cache

from yomiato.analysis.pipeline import analyze
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.study import load_study
from yomiato.workflows.create_study import create_study


def create_factorial_study(directory, *replacements):
    """Create the template's study, with each (old, new) pair of `replacements` applied to study.toml."""
    create_study(directory, "factorial")
    settings = (directory / "study.toml").read_text(encoding="utf-8")
    for old, new in replacements:
        assert old in settings
        settings = settings.replace(old, new)
    (directory / "study.toml").write_text(settings, encoding="utf-8")
    return load_study(directory)


def analyze_factorial_study(tmp_path_factory):
    """Return the analyzed study with 12 participants, both methods and an effect of 80 ms. It is created once."""
    return _create_analyzed_study(tmp_path_factory.getbasetemp() / "shared-factorial")


@cache
def _create_analyzed_study(directory):
    study = create_factorial_study(directory, ("ms = 40", "ms = 80"))
    simulate_participants(study, 12, ["eye", "self-paced"], samples=False)
    analyze(study)
    return study
