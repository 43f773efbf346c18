import gzip
import json
import re
import shutil
import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest

import yomiato
from tests.support.dependencies import require_dependency
from tests.support.fake_devices import FakeDisplay, press_once, run_fake_session
from tests.support.study_factory import write_test_study
from yomiato.analysis.export import export_study, physio
from yomiato.analysis.export.dataset import build_subject_labels
from yomiato.analysis.pipeline import compute_tables, run_stages
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.hardware.protocols import SessionStoppedError
from yomiato.participants.roster import record_consent
from yomiato.simulation.assessments import simulate_assessments
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.session_record import read_sessions

# Every label here that can quote its text does.
ITEMS = """\
item,condition,title,text,question,answer,verb,gloss,case,rating,source
p1,practice,,まず練習の文を読みます。,練習ですか。,yes,,,,,
議員,が,政界,昨日|{記者:記者が}|{v:批判した}|議員は|会見を|開いた。,議員が怒りましたか。,yes,批判する,blamed,nom,4,C:\\Users\\lab\\a.txt
議員,を,政界,昨日|{記者:記者を}|{v:批判した}|議員は|会見を|開いた。,議員が怒りましたか。,no,批判する,blamed it,acc,5,
警官,が,,駅で|{記者:記者が}|{v:助けた}|警官は|交番へ|戻った。,学生が助けましたか。,no,助ける,helped,nom,3,
警官,を,,駅で|{記者:記者を}|{v:助けた}|警官は|交番へ|戻った。,学生が助けましたか。,yes,助ける,helped it,acc,2,
giraffe,filler,,"=The ""giraffe"" slept.",Was it awake?,no,,,,,
"""
SETTINGS = 'title = "記者の研究"\n[cleaning]\nblink_regions = ["記者"]'
LAB = "[screen]\nwidth_cm = 53.1\ndistance_cm = 65"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = write_test_study(tmp_path_factory.mktemp("export") / "study", ITEMS, SETTINGS, LAB)
    simulate_assessments(study, simulate_participants(study, 2, ["eye", "self-paced"], suffix=".edf"))
    (study.private_directory / "notes.txt").write_text("SECRET")
    study.edits_directory.mkdir(exist_ok=True)
    edit = (
        "version,participant,screen,action,start_ms,x,y,line,note\n1,sim001,議員_が_p1,checked,,,,,SECRET\n"
    )
    (study.edits_directory / "review.csv").write_text(edit, encoding="utf-8")
    return study


@pytest.fixture(scope="module")
def exports(study):
    directories = {mask: study.directory.parent / f"masked-{mask}" for mask in [False, True]}
    for mask, directory in directories.items():
        export_study(study, directory, mask_text=mask)
    return directories


def read_tsv(path):
    names = (
        json.loads(path.with_suffix("").with_suffix(".json").read_bytes())["Columns"]
        if path.suffix == ".gz"
        else None
    )
    return pd.read_csv(path, sep="\t", names=names, na_values="n/a", keep_default_na=False)


def dump_export(directory):
    """Return every file name and, except for images, every file's decompressed contents."""
    files = [path for path in directory.rglob("*") if path.is_file()]
    contents = (
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in files
        if path.suffix != ".png"
    )
    return "\n".join(
        [*(str(path.relative_to(directory)) for path in files), *(data.decode() for data in contents)]
    )


def assert_valid_bids(directory):
    require_dependency(program="bids-validator-deno")
    process = subprocess.run(
        ["bids-validator-deno", "--format", "json", directory], capture_output=True, check=False
    )
    issues = json.loads(process.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []
    assert process.returncode == 0


@pytest.mark.parametrize("mask", [False, True])
def test_export_passes_the_bids_validator(exports, mask):
    assert_valid_bids(exports[mask])


@pytest.mark.parametrize("mask", [False, True])
def test_export_reproduces_measures(study, exports, mask):
    directory, parts = exports[mask], []
    for path in sorted(directory.glob("*/beh/*task-reading*_events.tsv")):
        events = read_tsv(
            path.with_name(path.name.replace("events.tsv", "recording-eye1_physioevents.tsv.gz"))
        )
        fixations = events[events["trial_type"] == "fixation"]
        end = fixations["onset"] + 1000 * fixations["duration"]
        for screen in read_tsv(path).query("trial_type == 'screen'").itertuples():
            onset, offset = round(1000 * screen.onset), round(1000 * (screen.onset + screen.duration))
            start = fixations["onset"].clip(lower=onset)
            timed = fixations.assign(start_ms=start, duration_ms=(end - start).round())
            parts.append(
                timed[(end > onset) & (start < offset)].assign(
                    participant=path.parts[-3], screen=screen.screen
                )
            )
    areas = read_tsv(directory / "stimuli" / "areas-bunsetsu.tsv")
    areas["text"] = areas["text"].str.replace("^'=", "=", regex=True)
    fixations = pd.concat(parts, ignore_index=True)[
        ["participant", "screen", "start_ms", "duration_ms", "x", "y"]
    ]
    actual = yomiato.measure(yomiato.assign_lines(fixations, areas), areas)
    data = run_stages(load_study_data(load_study_sessions(study)), study.settings)
    expected = pd.concat(
        next(parts for name, parts in compute_tables(data, study.settings) if name == "eye-bunsetsu")
    )
    measures = ["unit", "length", "first_pass_ms", "total_ms", "go_past_ms", "fixation_count"]
    actual, expected = (table[measures].astype(float).sort_values(measures) for table in (actual, expected))
    assert expected["total_ms"].sum() > 10_000
    np.testing.assert_allclose(actual, expected)


def test_export_writes_self_paced_reading_times_as_durations(study, exports):
    session = read_sessions(study, "self-paced")[0]
    events = read_tsv(exports[False] / "sub-sim001" / "beh" / "sub-sim001_task-selfpaced_run-1_events.tsv")
    windows, questions = (events[events["trial_type"] == kind] for kind in ["window", "question"])
    times = np.concatenate([np.subtract(entry["key_ms"], entry["flip_ms"]) for entry in session.screens])
    np.testing.assert_allclose(1000 * windows["duration"], times, atol=1e-3)
    assert (questions["response"] == "yes").tolist() == [entry["response"] for entry in session.answers]
    assert {"記者", "v"} <= set(windows["region"]) and events["onset"].is_monotonic_increasing


def test_export_writes_every_sample_at_an_even_rate(study, tmp_path, monkeypatch):
    monkeypatch.setattr(physio, "ROWS_PER_CHUNK", 5000)
    export_study(study, tmp_path)
    samples = read_tsv(next(tmp_path.glob("sub-sim001/beh/*_physio.tsv.gz")))
    recorded = yomiato.read_recording(
        next(study.data_directory.glob("sim001/eye/*.edf")), samples=True
    ).samples
    assert samples["timestamp"].tolist() == list(range(len(samples)))
    exported = samples.iloc[(recorded["time_ms"] - recorded["time_ms"][0]).astype(int)]
    np.testing.assert_allclose(
        exported.iloc[:, 1:], recorded[["right_x", "right_y", "right_pupil"]], atol=1e-3
    )
    assert samples["x_coordinate"].count() == recorded["right_x"].count()


@pytest.mark.parametrize("mask", [False, True])
def test_export_omits_private_data_dates_and_local_paths(study, exports, mask):
    text = dump_export(exports[mask])
    assert not re.search(rf"SECRET|Users|\.\./|prefecture|{date.today()}|{date.today():%b %d}", text)
    assert str(study.directory.parent) not in text and "age_band" in text
    # A gzip header's flags, which announce a file name, and its time.
    assert {path.read_bytes()[3:8] for path in exports[mask].rglob("*.gz")} == {bytes(5)}
    assert json.loads((exports[mask] / "dataset_description.json").read_bytes())["Name"].startswith(
        "SIMULATED"
    )
    assert read_tsv(exports[mask] / "participants.tsv")["simulated"].all()


def test_export_with_mask_text_omits_every_form_of_the_text(study, exports):
    plain, masked = dump_export(exports[False]), dump_export(exports[True])
    assert all(
        word in plain for word in ["批判した", "ヒハン", "政界", "怒りましたか", "giraffe", "blamed", "'=The"]
    )
    parts_of_speech = r"(?<=\t)(\w*詞|補助記号|接尾辞|接頭辞)(-\w+)*(?=\t)"
    assert {character for character in re.sub(parts_of_speech, "", masked) if not character.isascii()} == {
        "Ｘ"
    }
    assert not re.search(r"giraffe|slept|awake|blamed|U\+|\\u|\.png", masked)
    screens = read_tsv(exports[True] / "stimuli" / "screens.tsv").dropna(subset="case")
    assert screens.groupby("condition")["case"].nunique().tolist() == [1, 1] and "rating" in screens
    key = pd.read_csv(study.private_directory / "export-keys" / "masked-True.csv").set_index("export")
    assert key.loc["region1", "region"] == "記者"
    assert json.loads((exports[True] / "code" / "analysis.json").read_bytes())["cleaning"][
        "blink_regions"
    ] == ["region1"]
    assert read_tsv(exports[True] / "code" / "edits.tsv")["screen"].isin(screens["screen"]).all()


@pytest.mark.parametrize(
    ("ids", "labels"),
    [
        (["p01", "p02"], ["p01", "p02"]),
        (["7", "007"], ["007", "7"]),
        (["0412", "0413"], ["r001", "r002"]),
        (["ken1", "aya2"], ["r001", "r002"]),
        (["p-1"], ["r001"]),
    ],
)
def test_build_subject_labels_keeps_only_short_codes(ids, labels):
    assert list(build_subject_labels(ids).values()) == labels


def test_export_splits_a_resumed_session_and_separates_builds(tmp_path):
    study = write_test_study(tmp_path / "study")
    with pytest.raises(SessionStoppedError):
        run_fake_session(
            study,
            FakeDisplay(
                press_once(
                    "escape",
                    lambda display: len(display.presented_screens) == 3 and display.window_index == 2,
                )
            ),
            participant="tanaka",
        )
    run_fake_session(study, participant="tanaka")
    items = study.directory / "items.csv"
    items.write_text(items.read_text(encoding="utf-8").replace("今朝", "昨夜"), encoding="utf-8")
    run_fake_session(study, participant="20260412")
    for participant_id in ["tanaka", "20260412"]:
        record_consent(study, participant_id)
    assert [problem.code for problem in export_study(study, tmp_path / "out")] == ["text-replaced", "renamed"]
    assert not re.search("tanaka|20260412|SIMULATED", dump_export(tmp_path / "out"))
    first, second = map(read_tsv, sorted(tmp_path.glob("out/sub-r002/beh/*_events.tsv")))
    assert (first["interrupted"].any(), second["interrupted"].iloc[0], second["onset"].iloc[0]) == (
        False,
        True,
        0,
    )
    areas = read_tsv(tmp_path / "out" / "stimuli" / "areas-bunsetsu.tsv")
    assert "今朝は" in areas["text"][areas["screen"].isin(pd.concat([first, second])["screen"])].tolist()
    assert not areas.duplicated(["screen", "unit", "line"]).any() and "昨夜は" in areas["text"].tolist()
    assert_valid_bids(tmp_path / "out")


def test_export_reports_a_damaged_recording_and_writes_the_other_files(study, tmp_path, cli):
    study_copy = shutil.copytree(study.directory, tmp_path / "study")
    next(study_copy.glob("data/sim001/eye/*.edf")).write_bytes(b"")
    assert "sim001.edf" in cli("export", study_copy, tmp_path / "out", status=1).output
    assert [path.parts[-3] for path in tmp_path.glob("out/*/beh/*_physio.tsv.gz")] == ["sub-sim002"]
    assert len(list(tmp_path.glob("out/*/beh/*_events.tsv"))) == 4


def test_export_rejects_unsafe_directories_and_leaves_nothing_after_a_failure(study, tmp_path, cli):
    study_copy = shutil.copytree(study.directory, tmp_path / "study")
    assert "not an empty directory" in cli("export", study_copy, tmp_path, status=1).output
    assert "data directory" in cli("export", study_copy, study_copy / "data" / "out", status=1).output
    next(study_copy.glob("builds/*/screens/s0001.png")).unlink()
    assert "s0001.png" in cli("export", study_copy, tmp_path / "out", status=1).output
    assert list(tmp_path.iterdir()) == [study_copy]
    assert (
        "nothing to export"
        in cli("export", write_test_study(tmp_path / "new").directory, tmp_path / "out", status=1).output
    )


def test_export_rejects_a_non_empty_directory_before_importing_pandas(study):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "yomiato",
        "export",
        study.directory,
        study.directory,
    ]
    stderr = subprocess.run(command, capture_output=True, check=False).stderr
    assert b"not an empty directory" in stderr
    assert b"pandas" not in stderr


@pytest.mark.parametrize("mask", [False, True])
def test_export_labels_scores_from_demo_items(exports, mask):
    assert read_tsv(exports[mask] / "participants.tsv")["unvalidated"].str.contains("reading_span").all()
    assert "demo items" in (exports[mask] / "participants.json").read_text(encoding="utf-8")


def test_export_warns_of_an_unmeasured_screen_in_a_simulated_study(tmp_path):
    study = write_test_study(tmp_path / "study")
    simulate_participants(study, 1, ["eye"], samples=False)
    assert [problem.code for problem in export_study(study, tmp_path / "out")] == ["unmeasured"]
