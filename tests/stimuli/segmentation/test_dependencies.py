from types import SimpleNamespace

from tests.support.summarizer_texts import ENGLISH_ARTICLE, prune_sentences
from yomiato import segment
from yomiato.stimuli.segmentation import dependencies


def test_add_dependencies_maps_ginza_heads_to_bunsetsu(monkeypatch):
    starts, heads = [0, 2, 3, 5, 6, 7, 8], [6, 0, 6, 2, 6, 4, 6]
    tokens = [SimpleNamespace(i=i, idx=start) for i, start in enumerate(starts)]
    for token, head in zip(tokens, heads, strict=True):
        token.head, token.ancestors = tokens[head], [None] * ((head != token.i) + (head != 6))
    monkeypatch.setattr(dependencies, "find_spec", bool)
    monkeypatch.setattr(
        dependencies, "_load_parser", lambda: SimpleNamespace(pipe=lambda texts: [tokens for _ in texts])
    )
    assert prune_sentences("昨日、市長が橋を開いた。" * 2) == ["市長が橋を開いた。"] * 2
    assert dependencies.add_dependencies(segment(ENGLISH_ARTICLE)) == segment(ENGLISH_ARTICLE)
