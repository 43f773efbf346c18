"""Tests of who is exported, and of the keys to their ids."""

import pandas as pd
import pytest

from tests.support.fake_devices import run_fake_session
from tests.support.scripted_forms import dump_directory
from tests.support.study_factory import write_test_study
from yomiato.participants.roster import record_consent, set_excluded


@pytest.fixture
def study(tmp_path):
    study = write_test_study(tmp_path / "study")
    for participant_id in ["P01", "P02", "P03"]:
        run_fake_session(study, participant=participant_id)
    return study


def list_subjects(directory):
    subjects = sorted(path.name for path in directory.glob("sub-*"))
    assert pd.read_csv(directory / "participants.tsv", sep="\t")["participant_id"].tolist() == subjects
    return subjects


def test_export_holds_only_included_participants_with_consent(study, tmp_path, cli):
    output_directory, sheet_path = tmp_path / "out", tmp_path / "consent.csv"
    assert "participants consent" in cli("export", study.directory, output_directory, status=1).output
    sheet_path.write_text("参加者,同意\np1,○\nP02,×\nP03,yes\n", encoding="cp932")
    cli("participants", "consent", study.directory, "--sheet", sheet_path)
    set_excluded(study, "P03")
    output = cli("export", study.directory, output_directory).output
    assert "no consent is recorded: P02." in output and "excluded: P03." in output
    assert list_subjects(output_directory) == ["sub-P01"]
    assert not [
        word for word in ["P02", "P03", "computer", "enrolment"] if word in dump_directory(output_directory)
    ]
    cli("export", study.directory, output_directory, "--keep-excluded")
    assert list_subjects(output_directory) == ["sub-P01", "sub-P03"]
    cli("participants", "consent", study.directory, "--all")
    cli("export", study.directory, output_directory)
    assert list_subjects(output_directory) == ["sub-P01", "sub-P02"]
    (output_directory / "README").write_text("edited")
    assert "not an empty directory" in cli("export", study.directory, output_directory, status=1).output


def test_consent_command_rejects_a_sheet_whose_refusals_it_cannot_see(study, tmp_path, cli):
    (tmp_path / "consent.csv").write_text("participant,agreed\nP01,no\n")
    output = cli(
        "participants", "consent", study.directory, "--sheet", tmp_path / "consent.csv", status=1
    ).output
    assert 'no column "consent"' in output


def test_export_never_overwrites_a_key(study, tmp_path, cli):
    directory = study.private_directory / "export-keys"
    directory.mkdir(parents=True)
    (directory / "open.csv").write_text(version_1_key := "export,participant,version\nr001,older,1\n")
    for version, participant_id in [("v1", "tanaka"), ("v2", "aoki"), ("v2", None)]:
        if participant_id:
            run_fake_session(study, participant=record_consent(study, participant_id).id)
        cli("export", study.directory, tmp_path / version / "open")
    assert (directory / "open.csv").read_text() == version_1_key
    keys = {path.stem: pd.read_csv(path)["participant"].tolist() for path in directory.iterdir()}
    assert keys == {"open": ["older"], "open-2": ["tanaka"], "open-3": ["aoki", "tanaka"]}
    assert set(pd.read_csv(directory / "open-2.csv")["directory"]) == {str(tmp_path / "v1" / "open")}
