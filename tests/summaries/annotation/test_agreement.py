import numpy as np
import pytest

from tests.support.summary_samples import build_annotations
from yomiato.summaries import measure_agreement


def test_measure_agreement_matches_asahara_table_9():
    names = ["acc-gen", "acc-inf", "giv-active", "giv-inactive", "new", "nil"]
    cells = np.array(
        [
            [3, 0, 0, 0, 0, 0],
            [1, 3, 0, 0, 0, 2],
            [0, 0, 0, 1, 0, 0],
            [0, 2, 0, 4, 0, 0],
            [2, 2, 1, 2, 10, 0],
            [0, 4, 0, 1, 6, 20],
        ]
    )
    first, second = (np.array(names)[side.ravel()].repeat(cells.ravel()) for side in np.indices(cells.shape))
    agreement = measure_agreement(build_annotations(B=first, C=second))
    cohen = agreement.kappas.query("statistic == 'cohen'").set_index("level")
    # Table 8 gives both.
    assert cohen["kappa"].round(2).to_dict() == {"fine": 0.49, "coarse": 0.52}
    assert cohen["phrases"].tolist() == [64, 64]
    assert agreement.confusions["fine", "B", "C"].loc[names, names].to_numpy().tolist() == cells.tolist()


def test_fleiss_kappa_matches_worked_example():
    tags = build_annotations(a=["new", "new", "nil"], b=["new", "nil", "nil"], c=["new", "new", "nil", "new"])
    row = measure_agreement(tags).kappas.query("statistic == 'fleiss'").iloc[0]
    observed, chance = 7 / 9, (5 / 9) ** 2 + (4 / 9) ** 2
    assert (row.phrases, row.left_out) == (3, 1)
    assert (row.observed, row.kappa) == pytest.approx((observed, (observed - chance) / (1 - chance)))


@pytest.mark.parametrize("second", [["new", "new"], ["-", "-"]])
def test_kappa_is_missing_when_undefined(second):
    assert measure_agreement(build_annotations(a=["new", "new"], b=second)).kappas["kappa"].isna().all()
