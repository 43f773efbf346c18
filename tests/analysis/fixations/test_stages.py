"""Tests of which line and area a fixation gets, for sources that give different columns."""

import pytest

from tests.support.recording_factory import write_lines
from yomiato.analysis.fixations.stages import apply_edits, assign_fixation_lines, map_fixations
from yomiato.analysis.foreign import measure_gaze, read_gaze

AREAS = ["screen,unit,text,left,top,right,bottom", "1,1,ab,0,0,100,50", "1,2,猫が,0,50,200,100"]


def read_tables(directory, header, rows, edits=()):
    """Read one screen whose fixations have the columns in `header` and the values in `rows`."""
    lines = [f"p,1,{100 * index},90,{row}" for index, row in enumerate(rows)]
    path = write_lines(directory / "f.csv", f"participant,screen,start_ms,duration_ms,{header}", *lines)
    edits_path = write_lines(
        directory / "e.csv", "version,participant,screen,action,start_ms,x,y,line", *edits
    )
    return read_gaze([path], areas=write_lines(directory / "areas.csv", *AREAS), edits=edits_path)


def test_assign_fixation_lines_estimates_the_geometry_from_the_areas(tmp_path):
    data = assign_fixation_lines(read_tables(tmp_path, "x,y", ["150,25", "50,75", "50,300"]), use_model=False)
    assert data.fixations["line"].fillna(0).tolist() == [1, 2, 0]
    assert data.tracking.loc[0, ["cell_px", "line_px"]].tolist() == [50, 50]


def test_a_table_keeps_its_lines_unless_measure_gaze_is_asked_to_assign_them(tmp_path):
    data = read_tables(tmp_path, "x,y,line", ["10,25,2", "40,25,2", "70,25,2"])
    assigned = assign_fixation_lines(data, use_model=True).fixations
    assert assigned[["line", "raw_line"]].drop_duplicates().to_numpy().tolist() == [[2, 1]]
    assert measure_gaze(data)["total_ms"].tolist() == [0, 270]
    assert measure_gaze(data, assign_lines=True)["total_ms"].tolist() == [270, 0]


@pytest.mark.parametrize(
    ("header", "row"), [("x,y", "50,25"), ("x,y,line", "50,25,1"), ("x,y,unit", "50,25,1")]
)
def test_map_fixations_lets_a_manual_move_override_the_source(tmp_path, header, row):
    data = read_tables(tmp_path, header, [row] * 3, ["1,p,1,move,100,50,25,2", "1,p,1,move,200,50,25,"])
    data = map_fixations(apply_edits(assign_fixation_lines(data, use_model=False)))
    assert data.fixations["areas_unit"].fillna(0).tolist() == [1, 2, 0]
    assert not data.problems
