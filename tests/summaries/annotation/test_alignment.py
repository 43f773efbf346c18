import math

from tests.support.summary_samples import ALIGNMENT_REFERENCE, ALIGNMENT_SOURCE, ALIGNMENT_SUMMARY
from yomiato.summaries import align_summary


def test_align_summary_handles_fused_and_unsupported_sentences():
    reference, summary = (
        align_summary(ALIGNMENT_SOURCE, ALIGNMENT_REFERENCE),
        align_summary(ALIGNMENT_SOURCE, ALIGNMENT_SUMMARY),
    )
    assert [link.sources for link in reference.links] == [(0, 1), (3,)]
    assert [link.sources for link in summary.links] == [(0,), (4,), ()]
    assert (summary.compute_precision(reference), summary.compute_recall(reference)) == (1 / 3, 1 / 3)


def test_align_summary_maps_extract_to_identical_sentences():
    source = "The tall ship left the port at dawn. The ship left. Nobody waved."
    assert [link.sources for link in align_summary(source, "The ship left. Nobody waved.").links] == [
        (1,),
        (2,),
    ]


def test_align_summary_handles_empty_texts():
    empty, reference = (
        align_summary(ALIGNMENT_SOURCE, ""),
        align_summary(ALIGNMENT_SOURCE, ALIGNMENT_REFERENCE),
    )
    assert math.isnan(empty.compute_precision(reference))
    assert empty.compute_recall(reference) == 0
    assert align_summary("", ALIGNMENT_SUMMARY).sources == set()
