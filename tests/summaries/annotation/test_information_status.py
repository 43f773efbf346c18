import pandas as pd

from tests.support.summary_samples import build_annotations
from yomiato.summaries import agreed_status


def test_agreed_status_counts_only_annotators_of_each_item():
    tags = pd.concat(
        [build_annotations(a=["new", "new"], b=["new"]), build_annotations(c=["nil"]).assign(item="2")]
    )
    assert agreed_status(tags)[["item", "start"]].to_numpy().tolist() == [["1", 0], ["2", 0]]
