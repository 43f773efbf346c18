import re
import shutil

import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato import analyze, load_study
from yomiato.participants.roster import record_consent, set_excluded
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.data_verification import verify_data


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = write_test_study(tmp_path_factory.mktemp("verification"))
    simulate_participants(study, 2, ["eye", "self-paced"], suffix=".edf", samples=False)
    set_excluded(study, "sim002")
    return study


@pytest.fixture
def study(original, tmp_path):
    return load_study(shutil.copytree(original.directory, tmp_path / "study"))


def truncate_file(path, byte_count):
    path.write_bytes(path.read_bytes()[:-byte_count])


def remove_last_line(path):
    truncate_file(path, len(path.read_bytes().splitlines(keepends=True)[-1]))


def list_codes(study):
    return [problem.code for problem in verify_data(study, hash_recordings=True)]


@pytest.mark.parametrize(
    ("name", "damage", "code"),
    [
        ("sim001/eye/journal.jsonl", lambda path: path.write_bytes(b""), "missing-journal"),
        ("sim001/eye/journal.jsonl", lambda path: path.unlink(), "missing-journal"),
        ("sim001/self-paced/journal.jsonl", lambda path: path.unlink(), "missing-journal"),
        ("sim002/participant.jsonl", lambda path: path.unlink(), "missing-journal"),
        (
            "sim001/eye/journal.jsonl",
            lambda path: shutil.copy(path, path.with_stem("journal (2)")),
            "stray-data",
        ),
        (
            "sim001/eye/sim001.edf",
            lambda path: shutil.copy(path, path.with_stem("sim001 - コピー")),
            "stray-data",
        ),
        ("sim001/eye", lambda path: shutil.copytree(path, path.with_name("eye 2")), "stray-data"),
        ("sim001", lambda path: shutil.copytree(path, path.with_name("backup") / path.name), "stray-data"),
        ("sim001", lambda path: shutil.copytree(path, path.with_name("sim003")), "renamed-session"),
        (
            "sim001/self-paced",
            lambda path: shutil.copy(path / "journal.jsonl", path.with_name("eye")),
            "renamed-session",
        ),
        ("sim002/participant.jsonl", lambda path: truncate_file(path, 20), "lost-exclusion"),
        ("sim002/participant.jsonl", remove_last_line, "lost-exclusion"),
    ],
)
def test_commands_reject_damaged_data(study, tmp_path, cli, name, damage, code):
    damage(study.data_directory / name)
    assert set(list_codes(study)) == {code}
    message = verify_data(study)[0].message
    for command in [["status"], ["analyze"], ["export", tmp_path / "out"]]:
        assert message in cli(command[0], study.directory, *command[1:], status=1).output
    assert not study.results_directory.exists() and not (tmp_path / "out").exists()


def test_verify_data_accepts_system_files_and_warns_of_others(study):
    for name in [".DS_Store", "sim001/Thumbs.db", "sim001/eye/._sim001.edf", "sim001/eye/sim001.asc"]:
        (study.data_directory / name).touch()
    assert list_codes(study) == []
    (study.data_directory / "sim001" / "notes.txt").touch()
    truncate_file(study.data_directory / "sim002" / "eye" / "journal.jsonl", 400)
    assert list_codes(study) == ["stray-file", "truncated-journal", "unlisted-recording"]


@pytest.mark.parametrize("is_excluded", [False, True])
def test_only_a_new_decision_resolves_a_lost_exclusion(study, is_excluded):
    (study.data_directory / "sim002" / "excluded").unlink()  # Release 0.1.0 wrote no marker.
    truncate_file(study.data_directory / "sim002" / "participant.jsonl", 20)
    record_consent(study, "sim002", simulated=True)
    assert list_codes(study) == ["lost-exclusion"]
    set_excluded(study, "sim002", is_excluded)
    assert list_codes(study) == []


def test_commands_never_use_a_replaced_recording(study, tmp_path, cli):
    set_excluded(study, "sim002", False)
    analyze(study)
    shutil.copy(
        study.data_directory / "sim002/eye/sim002.edf", study.data_directory / "sim001/eye/sim001.edf"
    )
    for command in [["status"], ["analyze"], ["export", tmp_path / "out"]]:
        assert re.search(
            "sim001.edf.*SHA-256", cli(command[0], study.directory, *command[1:], status=1).output
        )
    assert set(pd.read_parquet(study.results_directory / "eye-fixations.parquet")["participant"]) == {
        "sim002"
    }
    assert [path.parts[-3] for path in tmp_path.glob("out/*/beh/*_physioevents.tsv.gz")] == ["sub-sim002"]


@pytest.mark.parametrize("kept_name", ["participant.jsonl", "nothing"])
def test_verify_data_rejects_another_computers_session_under_the_same_id(study, tmp_path, kept_name):
    simulate_participants(other := write_test_study(tmp_path / "other"), 1, ["self-paced"])
    shutil.copytree(
        other.data_directory,
        study.data_directory,
        ignore=shutil.ignore_patterns(kept_name),
        dirs_exist_ok=True,
    )
    assert list_codes(study) == ["foreign-session"]
