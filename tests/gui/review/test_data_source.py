import pandas as pd
import pytest

from tests.support.review_recordings import SCREEN_KEY, format_recording, write_review_recording
from tests.support.study_factory import write_test_study
from yomiato import YomiatoError
from yomiato.gui.review.data_source import ReviewDataSource
from yomiato.gui.review.edit_session import EditSession
from yomiato.study.settings.base import read_settings
from yomiato.study.settings.study import StudySettings


def write_settings(directory, text):
    (directory / "settings.toml").write_text(text, encoding="utf-8")
    return directory / "settings.toml"


def test_sources_without_gaze_data_are_rejected(cli, tmp_path):
    with pytest.raises(YomiatoError, match="nothing to review"):
        ReviewDataSource.from_study(write_test_study(tmp_path / "study"))
    assert (
        "absent.edf" in cli("review", tmp_path / "absent.edf", "--out", tmp_path / "x.csv", status=1).output
    )


@pytest.mark.parametrize("assign_lines", ["true", "false"])
def test_from_files_rejects_a_table_without_boxes(tmp_path, assign_lines):
    path = tmp_path / "fixations.csv"
    path.write_text("participant,screen,start_ms,duration_ms,x,y,unit\np,a,0,200,10,10,1\n", encoding="utf-8")
    settings = read_settings(
        write_settings(tmp_path, f"[analysis]\nassign_lines = {assign_lines}"), StudySettings
    )
    with pytest.raises(YomiatoError, match="boxes"):
        ReviewDataSource.from_files([path], settings=settings)


@pytest.mark.filterwarnings("ignore:.*has no residuals")
@pytest.mark.parametrize("assign_lines", ["true", "false"])
def test_analyze_files_and_measure_apply_what_a_review_of_files_shows(cli, tmp_path, assign_lines):
    directory = write_review_recording(tmp_path / "recordings").parent
    settings_path = write_settings(
        tmp_path, f"[analysis]\nassign_lines = {assign_lines}\n[cleaning]\nmax_fixation_ms = 350\n"
    )
    source = ReviewDataSource.from_files([directory], settings=read_settings(settings_path, StudySettings))
    session = EditSession(source)
    session.shift_fixations(SCREEN_KEY, [0], 1)
    session.set_discarded(SCREEN_KEY, [1])
    session.set_screen_action(("007", "b/c"), "exclude")
    expected = session.get_fixations(SCREEN_KEY)
    assert expected["line"].tolist() == [2, 1, 2, 2]
    assert expected["excluded"].fillna("").tolist() == ["", "discarded in review", "", "fixation too long"]
    expected_ms = session.compute_unit_measures(SCREEN_KEY, "areas")["total_ms"].tolist()
    assert expected_ms == [0, 0, 400, 0]
    assert EditSession(source).compute_unit_measures(SCREEN_KEY, "areas")["total_ms"].tolist() == expected_ms

    cli("analyze-files", directory, "--out", tmp_path / "out", "--settings", settings_path)
    actual = pd.read_parquet(tmp_path / "out" / "eye-fixations.parquet").query("screen == 'a'")
    columns = ["start_ms", "duration_ms", "line", "edited", "excluded"]
    pd.testing.assert_frame_equal(actual[columns], expected[columns], check_dtype=False)
    cli("measure", directory, "--out", tmp_path / "times.parquet", "--settings", settings_path)
    for path in [tmp_path / "out" / "eye.parquet", tmp_path / "times.parquet"]:
        times = pd.read_parquet(path).set_index("screen")
        assert times.loc["a", "total_ms"].tolist() == expected_ms
        assert set(times.loc["b/c", "excluded"]) == {"excluded in review"}


def test_settings_option_reports_inapplicable_rules_and_does_not_clean_the_export(cli, tmp_path):
    path = write_review_recording(tmp_path)
    settings_path = write_settings(tmp_path, "[cleaning]\nmin_accuracy = 0.8\nmax_fixation_ms = 350\n")
    output = cli("review", path, "--settings", settings_path, "--out", tmp_path / "fixed.csv").output
    assert "cleaning.min_accuracy" in output and "max_fixation_ms" not in output
    assert pd.read_csv(tmp_path / "fixed.csv")["duration_ms"].tolist() == [100, 200, 300, 400] * 2
    study = write_test_study(tmp_path / "study")
    output = cli("review", study.directory, "--settings", settings_path, "--out", "x.csv", status=2).output
    assert "is for other programs' files" in output


def test_queue_of_other_programs_files_starts_with_items(tmp_path):
    for name, condition in {"1": "practice", "2": "filler", "3": "object"}.items():
        (tmp_path / f"{name}.asc").write_text(
            format_recording(f"!V TRIAL_VAR condition {condition}"), encoding="utf-8"
        )
    queue = EditSession(ReviewDataSource.from_files([tmp_path])).build_queue()
    assert [participant for participant, screen in queue if screen == "a"] == ["3", "2", "1"]
