"""Run the assessment tasks for simulated participants, and store their true traits."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from yomiato.core.progress import show_progress
from yomiato.core.tables import write_table
from yomiato.experiments.assessment.runner import AssessmentBattery, run_assessment
from yomiato.participants.assessment_record import get_public_journal_path
from yomiato.participants.roster import record_consent
from yomiato.simulation.devices.form_presenter import AssessmentAnswerKey, SimulatedFormPresenter
from yomiato.simulation.reader_model import SimulatedReader
from yomiato.study.study import Study


def simulate_assessments(study: Study, ids: Sequence[str], *, seed: int | None = None) -> pd.DataFrame:
    """Assess the readers that `simulate_participants` created with the same `seed`, and return their true traits.

    `seed` defaults to the study's. A test that has no item file uses the demo items.
    """
    battery, rows = AssessmentBattery(study, demo_items=True), []
    for participant_id in show_progress(ids, "Assessing"):
        reader = SimulatedReader(f"{study.settings.seed if seed is None else seed} {participant_id}")
        participant = record_consent(study, participant_id, simulated=True)
        presenter = SimulatedFormPresenter(reader, AssessmentAnswerKey.from_battery(battery, participant.id))
        run_assessment(battery, participant_id, presenter)
        row = {"participant": participant_id, **asdict(presenter.traits)}
        if "vocabulary" in battery.tasks:
            dictionary = battery.scorer.load_familiarity_table(battery.is_demo_by_test["vocabulary"])
            row["vocabulary_size"] = dictionary.count_words_above(presenter.traits.vocabulary_threshold)
        write_table(
            pd.DataFrame([row]), get_public_journal_path(study, participant_id).with_name("truth.parquet")
        )
        rows.append(row)
    return pd.DataFrame(rows)
