import pytest

from tests.support.covariate_study import build_covariate_units
from yomiato import YomiatoError


def test_aggregate_by_unit_joins_by_unit_or_by_offsets(tmp_path):
    units = build_covariate_units(
        tmp_path,
        a="item,condition,layer,unit,text,surprisal\n1,NA,suw,3,猫,2.5\n1,,suw,4,か\u3099,1\n",
        b="item,start,end,status\n1,0,3,new\n",
    )
    assert units["surprisal"].fillna(0).tolist() == [0, 0, 3.5, 0, 0, 0, 0]
    assert units["previous_surprisal"][3] == 3.5
    assert units["status"].fillna("").tolist() == ["", "new", "new", "", "", "", ""]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("item,unit,text,x\n1,2,黒い,1", 'row 2: item 1 has "白い" there'),
        ("item,unit,x\n1,99,1", "no unit 99"),
        ("item,unit,x\n2,1,1", "no row with item .2."),
        ("item,x\n1,1", "Add unit, or start and end"),
        ("item,unit,x\n1,2,1\n1,2,1", "row 3: .* row 2"),
    ],
)
def test_aggregate_by_unit_rejects_rows_that_do_not_match_the_text(tmp_path, table, message):
    with pytest.raises(YomiatoError, match=message):
        build_covariate_units(tmp_path, a=table)
