"""Studies and tables from which to write a report, and readers of the written page."""

from functools import cache

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.analysis.report import write_report
from yomiato.analysis.results.store import get_table_paths
from yomiato.core.tables import write_parts
from yomiato.participants.roster import set_excluded
from yomiato.simulation.assessments import simulate_assessments
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.settings.study import StudySettings
from yomiato.study.study import load_study

MARKUP = "<i>&amp;</i>"
ITEMS = "\n".join(
    [
        "item,condition,text,question,answer,voice,distance,score_rouge,rank",
        "p,practice,まず|練習の|文を|読みます。,練習ですか。,yes,,,,",
        *(
            f"{item},{voice}{distance},昨日|{MARKUP}と|{'とても' * (item % 3)}若い|"
            "{head:議員は}|すぐに|会見を|開いた。,"
            f"議員ですか。,{'yes' if item % 2 else 'no'},{voice},{distance},{len(distance) / 10},{item}"
            for item in range(1, 9)
            for voice in ("active", "passive")
            for distance in ("far", "<b>near")
        ),
        "f1,filler,今朝は|{head:風が}|強かった。,風ですか。,no,,,,",
    ]
)
SETTINGS = f"""
title = "</title>{MARKUP}"
[assess]
demo_items = true
questions = [{{ name = "hand", text = "Which hand?", choices = ["left", "right"] }}]
writing = [{{ public = true }}]
[analysis]
residual_log = true
[cleaning]
max_reading_ms = 700
[[models]]
name = "two by two {MARKUP}"
table = "Self-Paced-Region.csv"
formula = "reading_ms ~ voice * distance + (1 | participant) + (1 | item)"
where = {{ region = "head" }}
contrasts = {{ voice = ["passive", "active"] }}
[[models]]
name = "skipping"
table = "eye-bunsetsu"
formula = "skipped ~ length + (1 | participant)"
family = "binomial"
where = {{ reached = true }}
[[models]]
name = "renamed"
table = "eye-region"
formula = "gaze_ms ~ voice + (1 | participant)"
where = {{ region = "verb" }}
"""


def analyze_report_study(tmp_path_factory):
    """Return a study that has data for every section of the report, and its results. It is analyzed once."""
    return _create_report_study(tmp_path_factory.getbasetemp() / "shared-report" / "study")


@cache
def _create_report_study(directory):
    study = write_test_study(directory, ITEMS, SETTINGS)
    (study.directory / "covariates").mkdir()
    (study.directory / "covariates" / "lm.csv").write_text("item,unit,surprisal\n1,1,2.5\n", encoding="utf-8")
    simulate_assessments(study, simulate_participants(study, 5, ["eye", "self-paced"], samples=False))
    set_excluded(study, "sim005")
    # Dropping the last entry leaves the session unfinished.
    journal = study.data_directory / "sim001" / "self-paced" / "journal.jsonl"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-1]))
    return study, analyze(study, cells=True)


def make_self_paced_times(*optional_columns):
    """Return 120 reading times, with those of item, condition, text and user_column that are named."""
    participant, item, unit = (indices.ravel() for indices in np.indices((6, 4, 5)))
    columns = {
        "participant": participant,
        "unit": unit,
        "length": unit % 3 + 1,
        "reading_ms": np.random.default_rng(1).normal(400, 50, 120),
    }
    condition = np.where((participant + item) % 2, "a", "b")
    optional_values = {"item": item, "condition": condition, "text": "語", "user_column": 1}
    return pd.DataFrame(columns | {name: optional_values[name] for name in optional_columns})


def write_self_paced_report(directory, times, levels=None, report=None, **options):
    write_parts([times], get_table_paths(directory, "self-paced"))
    # Only the page's SVG is rendered, unless a test asks for more.
    settings = StudySettings(levels=levels or {}, report={"figure_formats": []} | (report or {}))
    return write_report(directory, ["self-paced"], settings=settings, **options)


def parse_report(directory, name="report.html"):
    return BeautifulSoup((directory / name).read_text(encoding="utf-8"), "html.parser")


def list_section_ids(directory):
    return [section["id"] for section in parse_report(directory).find_all("section")]


def generate_methods_text(study):
    """Analyze `study` with its current settings files, and return the text of the methods draft."""
    analyze(load_study(study.directory))
    return parse_report(study.results_directory).find(id="methods").text
