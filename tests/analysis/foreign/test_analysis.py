"""Tests of `yomiato analyze-files` on tables of reading times."""

import numpy as np
import pandas as pd
import pytest

from tests.support.reading_time_files import LINGER_RESULTS, write_results_file
from tests.support.study_factory import write_test_study
from yomiato.simulation.sessions import simulate_participants

FORMULA = "reading_ms ~ condition + (1 | participant) + (1 | item)"


@pytest.fixture(scope="module")
def linger_directory(tmp_path_factory):
    """Condition b takes 40 ms longer on each of the two windows tagged v."""
    directory, rng = tmp_path_factory.mktemp("linger"), np.random.default_rng(1)
    for subject in range(1, 13):
        lines = []
        for item in range(1, 13):
            condition = "ab"[(subject + item) % 2]
            for unit, (word, tag) in enumerate(
                [("<b>The", "-"), ("had", "v"), ("vanished", "v"), ("so", "-")]
            ):
                ms = 200 + 10 * len(word) + 5 * subject + 40 * (tag + condition == "vb") + rng.normal(0, 10)
                lines.append(f"{subject} e {item} {condition} {unit} {word} {tag} {ms:.0f}")
            lines.append(f"{subject} e {item} {condition} ? Y {int(item > 1)} 900")
        write_results_file(directory, "\n".join(lines), f"Results/{subject}.dat")
    return directory


def read_result(directory, name):
    return pd.read_parquet(directory / f"{name}.parquet")


def test_analyze_files_recovers_a_planted_effect(linger_directory, tmp_path, cli):
    cli("analyze-files", linger_directory, "--out", tmp_path, "--model", FORMULA, "--where", "region=v")
    assert read_result(tmp_path, "models")["estimate"].iloc[1] == pytest.approx(80, abs=8)
    windows, regions = read_result(tmp_path, "self-paced"), read_result(tmp_path, "self-paced-region")
    assert regions.iloc[0][["text", "length", "unit"]].tolist() == ["had vanished", 11, 1]
    assert regions["reading_ms"].sum() == windows.query("region == 'v'")["reading_ms"].sum()
    participant_rows = windows[windows["participant"] == "3"]
    line = np.polyval(
        np.polyfit(participant_rows["length"], participant_rows["reading_ms"], 1), participant_rows["length"]
    )
    np.testing.assert_allclose(
        participant_rows["reading_residual_ms"], participant_rows["reading_ms"] - line, atol=1e-6
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;The" in page and "<b>The" not in page and str(linger_directory) not in page


def test_analyze_files_never_pools_experiments(linger_directory, tmp_path, cli):
    other_path = write_results_file(tmp_path, "99 other 1 a 0 word - 300\n99 other 1 a 1 so - 200", "99.dat")
    arguments = "analyze-files", linger_directory, other_path, "--out", tmp_path / "out", "--model", FORMULA
    cli(*arguments)
    assert set(read_result(tmp_path / "out", "models")["n_rows"]) == {12 * 12 * 4}
    cli(*arguments, "--where", "experiment=e", "--where", "unit=1", "--where", "practice=no")
    assert set(read_result(tmp_path / "out", "models")["n_rows"]) == {12 * 12}


def test_analyze_files_applies_cleaning_and_models_from_settings(linger_directory, tmp_path, cli):
    settings = "[cleaning]\nexclude_wrong_answers = true\nmin_fixation_ms = 80\n"
    settings += f'[[models]]\nname = "verb"\ntable = "self-paced-region"\nformula = "{FORMULA}"'
    arguments = "--out", tmp_path / "out", "--settings", write_results_file(tmp_path, settings, "old.toml")
    assert "min_fixation_ms: not applied" in cli("analyze-files", linger_directory, *arguments).output
    assert set(read_result(tmp_path / "out", "self-paced").dropna(subset="excluded")["item"]) == {"1"}
    assert set(read_result(tmp_path / "out", "models")["n_rows"]) == {12 * 11}


def test_analyze_files_reads_a_table_from_measure(tmp_path, cli):
    study = write_test_study(tmp_path / "study")
    simulate_participants(study, 3, ["eye"], samples=False)
    cli("measure", *study.data_directory.glob("*/eye/*.asc"), "--out", tmp_path / "times.csv")
    output_directory = tmp_path / "out"
    cli("analyze-files", tmp_path / "times.csv", "--out", output_directory)
    times = read_result(output_directory, "eye")
    assert times["total_ms"].sum() == pd.read_csv(tmp_path / "times.csv")["total_ms"].sum()
    assert "first_pass_z" in times and set(times["condition"][times["role"] == "item"]) == {
        "subject",
        "object",
    }
    assert "simulated" in (output_directory / "report.html").read_text(encoding="utf-8").lower()


def test_analyze_files_replaces_only_its_earlier_results(linger_directory, tmp_path, cli):
    source = write_results_file(tmp_path, "participant,item,text,reading_ms\n1,1,a,300", "self-paced.csv")
    assert "would be overwritten" in cli("analyze-files", source, "--out", tmp_path, status=1).output
    assert "from other work" in cli("analyze-files", linger_directory, "--out", tmp_path, status=1).output
    cli("analyze-files", write_results_file(tmp_path, LINGER_RESULTS, "1.dat"), "--out", tmp_path / "out")
    cli("analyze-files", source, "--out", tmp_path / "out")
    assert not (tmp_path / "out" / "questions.csv").exists()


def test_analyze_files_rejects_invalid_options_before_writing(linger_directory, tmp_path, cli):
    arguments = "analyze-files", linger_directory, "--out", tmp_path / "out"
    assert "OURS=YOURS" in cli(*arguments, "--column", "RT", status=2).output
    assert "--model" in cli(*arguments, "--where", "region=v", status=2).output
    assert "reading_ms ~ (" in cli(*arguments, "--model", "reading_ms ~ (", status=1).output
    assert not (tmp_path / "out").exists()


def test_analyze_files_writes_a_report_for_a_real_corpus(data, tmp_path, cli):
    cli("analyze-files", data / "self-paced" / "bccwj-spr2.tsv.gz", "--out", tmp_path)
    assert read_result(tmp_path, "self-paced")["participant"].nunique() == 304
    assert read_result(tmp_path, "models").set_index("term").loc["length", "lower"] > 0
    assert "日本文化の" in (tmp_path / "report.html").read_text(encoding="utf-8")
