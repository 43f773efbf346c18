"""`yomiato demo`: create a study from the corpus template, simulate its participants, and analyze it."""

from pathlib import Path

from yomiato.analysis.pipeline import analyze
from yomiato.analysis.results.store import Results
from yomiato.core.files import read_text, write_text
from yomiato.experiments.design.validation import prepare_build
from yomiato.participants.roster import list_participant_ids
from yomiato.simulation.assessments import simulate_assessments
from yomiato.simulation.sessions import simulate_participants
from yomiato.stimuli.preview import write_preview
from yomiato.study.paradigms import EYE_TRACKING, SELF_PACED
from yomiato.study.study import load_study
from yomiato.workflows.create_study import create_study

PARTICIPANT_COUNT = 12
DEMO_METHODS = [EYE_TRACKING.name, SELF_PACED.name]
ASSESSMENT_TOML = """
[[models]]
name = "reading time and memory"
table = "self-paced"
formula = "log(reading_ms) ~ length + reading_span_words + (1 + length | participant) + (1 | screen:unit)"

[assess]
# yomiato's demo items, which are not validated. A lab puts its licensed ones in private/.
demo_items = true

[[assess.writing]]
kind = "summary"
documents = ["library", "bees"]
rounds = 2
public = true

[[assess.writing]]
kind = "explain"
documents = ["ミツバチ"]
minutes = 10

[[assess.writing]]
kind = "retell"
documents = ["letter"]
min_characters = 100
max_characters = 200
public = true
"""


def run_demo(study_directory: Path) -> Results:
    """Create the demo study in the new or empty `study_directory`, and return its results."""
    create_study(study_directory, "corpus")
    write_text(study_directory / "study.toml", read_text(study_directory / "study.toml") + ASSESSMENT_TOML)
    study = load_study(study_directory)
    write_preview(study, prepare_build(study))
    # Half the recordings are in each format, so that `convert` and `measure` can be tried on both.
    for suffix in (".edf", ".asc"):
        simulate_participants(study, PARTICIPANT_COUNT // 2, DEMO_METHODS, suffix=suffix)
    simulate_assessments(study, list_participant_ids(study))
    return analyze(study)
