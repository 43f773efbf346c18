"""A study that release 0.1.0 stored opens whole: two builds, both methods, edits and an unfinished session."""

import shutil
import tarfile

import pandas as pd
import pytest

import yomiato
from tests.support.kill_points import read_visible_files
from yomiato.study.data_verification import verify_data
from yomiato.workflows.merge import merge_studies

# For each table: its key, and the columns that hold what was recorded, answered, scored or edited.
RECORDED_COLUMNS = {
    "eye-fixations": (
        "participant screen order",
        "build item condition eye start_ms end_ms raw_duration_ms x y pupil blink_before blink_after edited",
    ),
    "eye-bunsetsu": (
        "participant screen unit",
        "item condition text length region first_pass_ms total_ms regression_path_ms gaze_ms go_past_ms "
        "first_fixation_ms fixation_count skipped",
    ),
    "self-paced": ("participant screen unit", "build item condition text length region reading_ms"),
    "questions": (
        "participant method trial question",
        "item condition question_text answer response correct response_ms",
    ),
    "screens": ("participant method screen", "build list trial screen_ms interrupted validation_mean_deg"),
    "participants": (
        "participant",
        "excluded consented list age_band sex education reading_span reading_span_words vocabulary_size "
        "kanji_reading",
    ),
}


def read_stored_files(study_directory):
    paths = [path for name in ["data", "builds"] for path in (study_directory / name).rglob("*")]
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def release(data, tmp_path_factory):
    """The unpacked archive after an analysis, and its stored files from before the analysis."""
    directory = tmp_path_factory.mktemp("release")
    with tarfile.open(data / "released" / "study-v1.tar.gz") as archive:
        archive.extractall(directory, filter="data")
    stored_files = read_stored_files(directory / "study")
    yomiato.analyze(yomiato.load_study(directory / "study"))
    return directory, stored_files


def read_table_pair(directory, name):
    keys = RECORDED_COLUMNS[name][0].split()
    return [
        pd.read_parquet(directory / source / f"{name}.parquet").set_index(keys).sort_index()
        for source in ["study/results", "expected"]
    ]


@pytest.mark.parametrize("name", RECORDED_COLUMNS)
def test_analyze_finds_every_recorded_value(release, name):
    actual, expected = read_table_pair(release[0], name)
    columns = RECORDED_COLUMNS[name][1].split()
    assert len(expected)
    pd.testing.assert_frame_equal(actual[columns], expected[columns])


def test_analyze_applies_every_edit(release):
    actual, expected = read_table_pair(release[0], "eye-fixations")
    is_edited = expected["edited"].notna() & expected["edited"].astype(bool) | expected["excluded"].notna()
    assert set(expected.index[is_edited].get_level_values("screen")) == {"f1_p1", "f4_p1"}
    columns = ["x", "y", "line", "edited", "excluded"]
    pd.testing.assert_frame_equal(actual.loc[is_edited, columns], expected.loc[is_edited, columns])


def test_analyze_leaves_data_and_builds_byte_for_byte(release):
    directory, stored_files = release
    assert (directory / "study" / "results" / "report.html").is_file()
    assert read_stored_files(directory / "study") == stored_files


def test_released_study_passes_verification_and_merges_whole(release, tmp_path):
    other = yomiato.load_study(release[0] / "study")
    assert verify_data(other, hash_recordings=True) == []
    ignored_names = shutil.ignore_patterns("results", "edits", "sim00[1256]")
    study = yomiato.load_study(shutil.copytree(other.directory, tmp_path / "study", ignore=ignored_names))
    assert merge_studies(study, other).new_ids == ["sim001", "sim002", "sim005", "sim006"]
    for name in ["data", "private"]:
        assert read_visible_files(study.directory / name) == read_visible_files(other.directory / name)
    edits = [pd.read_csv(copy.edits_directory / "review.csv") for copy in (study, other)]
    pd.testing.assert_frame_equal(*edits)
