import pytest

from yomiato.stimuli.annotation import read_annotated
from yomiato.summaries.summarizers.document import Budget, SummaryDocument
from yomiato.summaries.summarizers.trees.pruning import build_phrase_tree, has_balanced_brackets


@pytest.mark.parametrize("name", ["gsd-dev.cabocha", "gsd-dev.conllu", "pud-luw.conllu"])
def test_build_phrase_tree_preserves_brackets_in_treebanks(data, name):
    tree = build_phrase_tree(
        SummaryDocument.from_texts(read_annotated(data / "japanese" / name).values(), Budget(1, "words"))
    )
    assert len(tree.units) > 1.5 * len(tree.sentences)
    for unit, slices in enumerate(tree.units):
        string = str(tree.build_summary([unit]))
        assert has_balanced_brackets(string) or not has_balanced_brackets(
            tree.sentences[slices[0].sentence_index].string
        )
        assert len(string) <= sum(slice_.end - slice_.start + 1 for slice_ in slices)
