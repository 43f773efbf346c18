import sys

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook

from tests.support.scripted_forms import (
    dump_directory,
    run_scripted_assessment,
    run_self_paced_session,
    write_item_files,
)
from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.core.errors import YomiatoError
from yomiato.core.files import write_text
from yomiato.core.output_directory import replace_outputs
from yomiato.core.tables import read_table, write_table
from yomiato.participants.assessment_record import open_private_journal
from yomiato.participants.roster import enrol_participant
from yomiato.simulation.assessments import simulate_assessments
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.session_record import read_sessions
from yomiato.workflows.erase_participant import apply_erasure, plan_erasure

WRITING_TOML = '[[assess.writing]]\ndocuments = ["1"]\npublic = true\n'


def test_erase_command_removes_every_occurrence_of_the_participant(tmp_path, cli):
    study = write_test_study(tmp_path, settings=WRITING_TOML)
    simulate_assessments(study, simulate_participants(study, 2, ["eye", "self-paced"], samples=False))
    analyze(study)
    write_text(
        study.private_directory / "crowd.csv", "参加者,document,text\nSIM001,A,消える文\nsim002,A,残る文\n"
    )
    cli("participants", "import-writings", tmp_path, study.private_directory / "crowd.csv")
    cli("participants", "responses", tmp_path)
    scores = pd.DataFrame({"participant": ["sim001", "sim002"], "score": [1.5, 2.5]})
    for name in ["edits/notes.tsv", "scores.xlsx", "user/scores.parquet"]:
        write_table(scores, tmp_path / name)
    write_text(study.edits_directory / ".0123abcd.csv", "sim001,half a li")
    host_names = list(read_sessions(study, "eye")[0].recordings)
    assert list((study.results_directory / ".cache").iterdir()) and host_names

    command = ["participants", "erase", tmp_path, "--participant", "sim001"]
    before = dump_directory(tmp_path)
    assert "Nothing was erased" in cli(*command, input="sim002\n", status=1).output
    assert dump_directory(tmp_path) == before
    assert f"{host_names[0]}.edf" in cli(*command, input="sim001\n").output

    after = dump_directory(tmp_path)
    assert [word for word in ["sim001", "SIM001", "消える文", ".cache", *host_names] if word in after] == []
    assert "残る文" in after
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "user/scores.parquet"), scores[1:].reset_index(drop=True)
    )
    analyze(study)
    assert pd.read_csv(study.results_directory / "participants.csv")["participant"].tolist() == ["sim002"]


def test_apply_erasure_preserves_other_workbook_cells_and_matches_an_id_without_leading_zeros(tmp_path):
    study = write_item_files(write_test_study(tmp_path))
    run_scripted_assessment(study, "007")
    workbook = Workbook()
    for row in [["名簿"], ["参加者ID", "氏名"], [7, "消える"], [None, "続き"], [70, "残る"]]:
        workbook.active.append(row)
    workbook.active.merge_cells("A3:A4")
    workbook.create_sheet("other").append([7, "=1+1"])
    workbook.save(study.private_directory / "key.xlsx")
    write_text(study.edits_directory / "a.csv", "participant,x\n7,1\n17,2\n")
    write_text(tmp_path / "roles.csv", "lemma,subject\n猫,7\n")
    apply_erasure(plan := plan_erasure(study, "007"))
    assert [path.read_text("utf-8") for path in plan.paths_to_review] == ["lemma,subject\n猫,7\n"]
    workbook = load_workbook(study.private_directory / "key.xlsx")
    assert [cell for row in workbook.active.values for cell in row if cell] == [
        "名簿",
        "参加者ID",
        "氏名",
        70,
        "残る",
    ]
    assert list(workbook["other"].values) == [(7, "=1+1")]
    assert read_table(study.edits_directory / "a.csv", ["participant"]).rows["participant"].tolist() == ["17"]


def test_plan_erasure_lists_uneditable_files_and_tolerates_a_damaged_journal(tmp_path):
    study = write_test_study(tmp_path)
    journal = run_self_paced_session(study, "P01").directory / "journal.jsonl"
    journal.write_bytes(b"damaged\n" + journal.read_bytes())
    for name, text in {"log.txt": "P01 was late", "P01 consent.pdf": "", "other.txt": "P012"}.items():
        write_text(tmp_path / name, text)
    plan = plan_erasure(study, "P01")
    apply_erasure(plan)
    assert {path.name for path in plan.paths_to_review} == {"log.txt", "P01 consent.pdf"}
    assert not list(study.data_directory.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets only administrators make a symbolic link")
def test_apply_erasure_does_not_follow_links(tmp_path):
    study = write_test_study(tmp_path / "study")
    enrol_participant(study, "P01")
    write_text(tmp_path / "papers" / "thesis.txt", "mine")
    study.results_directory.symlink_to(tmp_path / "papers")
    apply_erasure(plan := plan_erasure(study, "P01"))
    assert plan.paths_to_review == [tmp_path / "papers"]
    assert (tmp_path / "papers" / "thesis.txt").exists()


def test_apply_erasure_rejects_a_participant_with_a_running_session(tmp_path):
    study = write_test_study(tmp_path)
    with (
        open_private_journal(study, enrol_participant(study, "P01")),
        pytest.raises(YomiatoError, match="another run"),
    ):
        apply_erasure(plan_erasure(study, "P01"))
    assert (study.data_directory / "P01").exists()


def test_erase_command_reaches_caches_and_keeps_the_users_files(tmp_path, cli):
    study = write_test_study(tmp_path)
    simulate_participants(study, 2, samples=False)
    cli("measure", study.data_directory, "--out", tmp_path / "m" / "times.csv")
    assert list(tmp_path.glob("m/.yomiato-cache/**/*.arrow"))
    with replace_outputs(study.results_directory) as staged:
        write_text(staged.directory / "figures" / "plot.svg", "generated")
        write_text(staged.directory / "models.R", "generated")
    user_files = {
        "results/models.R": "edited",
        "results/notes.txt": "mine",
        "pilot.csv": "participant,age\nSIM1,20\nSIM001,21\n",
    }
    for name, text in {**user_files, ".results.unfinished/new/eye.bin": "gaze"}.items():
        write_text(tmp_path / name, text)
    output = cli("participants", "erase", tmp_path, "--participant", "sim001", "--yes").output
    assert {name: (tmp_path / name).read_text() for name in user_files} == user_files
    assert "pilot.csv, which may hold" in output
    assert not [*tmp_path.rglob("*.arrow"), *tmp_path.rglob("*.svg"), *tmp_path.glob(".results*")]
    assert set(pd.read_csv(tmp_path / "m" / "times.csv")["participant"]) == {"sim002"}
