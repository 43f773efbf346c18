import numpy as np
import pandas as pd
import pytest

from tests.support.review_recordings import SCREEN_KEY, WORDS, format_recording, write_review_recording
from yomiato import YomiatoError
from yomiato.analysis.fixations.track_loss import mark_track_loss
from yomiato.analysis.foreign import measure_gaze, read_gaze
from yomiato.gui.review.data_source import ReviewDataSource
from yomiato.gui.review.edit_session import EditSession


def test_export_tables_writes_edited_fixations_for_measure(cli, tmp_path):
    path = write_review_recording(tmp_path)
    fixations_path, areas_path = tmp_path / "fixed.csv", tmp_path / "fixed-areas.csv"
    session = EditSession(ReviewDataSource.from_files([path]))
    session.shift_fixations(SCREEN_KEY, [0], 1)
    session.set_discarded(SCREEN_KEY, [1])
    session.set_screen_action(("007", "b/c"), "exclude")
    cli("review", path, "--out", fixations_path)
    cli("measure", fixations_path, "--areas", areas_path, "--out", tmp_path / "t.parquet")
    times = pd.read_parquet(tmp_path / "t.parquet")
    assert times["participant"].unique().tolist() == ["007"]
    assert times["text"].tolist() == [word for *_, word in WORDS] * 2
    np.testing.assert_equal(times["total_ms"].tolist(), [0, 0, 400, 400, *[np.nan] * 4])
    assert times["run_count"][2] == 1

    reopened = EditSession(
        ReviewDataSource.from_files([fixations_path], tmp_path / "e.csv", areas=areas_path)
    )
    assert reopened.get_fixations(SCREEN_KEY)["line"].tolist() == [2, 2, 2]
    with pytest.raises(YomiatoError) as error:
        reopened.export_tables(fixations_path)
    assert error.value.code == "overwrites-input"


def test_shift_fixations_moves_an_unassigned_fixation_to_the_adjacent_line(tmp_path):
    session = EditSession(ReviewDataSource.from_files([write_review_recording(tmp_path)]))
    session.move_fixations(SCREEN_KEY, [0, 1], np.nan)
    session.shift_fixations(SCREEN_KEY, [0], -1)
    session.shift_fixations(SCREEN_KEY, [1], 1)
    assert session.get_fixations(SCREEN_KEY)["line"].tolist() == [1, 2, 2, 2]


def test_saving_preserves_edits_of_unopened_files_and_stale_edits_are_reported(tmp_path):
    path, other_path = write_review_recording(tmp_path), tmp_path / "008.asc"
    other_path.write_bytes(path.read_bytes())
    EditSession(ReviewDataSource.from_files([other_path])).set_discarded(("008", "a"), [0])
    source = ReviewDataSource.from_files([path])
    EditSession(source).set_discarded(SCREEN_KEY, [0])
    assert not source.problems and len(pd.read_csv(source.edits_path)) == 2
    other_path.write_text(format_recording().replace("160.0", "170.0"), encoding="utf-8")
    assert [problem.code for problem in ReviewDataSource.from_files([tmp_path]).problems] == [
        "edit-unmatched"
    ]


def test_export_tables_without_edits_reproduces_measures_of_real_recordings(data, tmp_path):
    paths = [data / "reading"]
    session = EditSession(ReviewDataSource.from_files(paths, tmp_path / "edits.csv"))
    fixations_path, areas_path = session.export_tables(tmp_path / "fixed.csv")
    expected = measure_gaze(read_gaze(paths), assign_lines=True)
    actual = measure_gaze(read_gaze([fixations_path], areas=areas_path))
    # A table has no blinks, so it shows less track loss than its recordings.
    intact = mark_track_loss(read_gaze(paths)).tracking.query("lost_ms == 0")[["participant", "screen"]]
    assert len(intact) > 35 and {"item", "condition"} <= set(actual)
    pd.testing.assert_frame_equal(
        actual.merge(intact), expected[actual.columns].merge(intact), check_dtype=False
    )
