import re

import pytest

from tests.support.annotation_samples import (
    ENGLISH,
    LONG_UNITS,
    SHORT_UNITS,
    format_row,
    list_dependencies,
    read_sample,
)
from tests.support.layer_assertions import assert_valid_layers
from yomiato.stimuli.annotation import read_annotated


def test_conllu_with_short_unit_tokens_keeps_long_units_and_bunsetsu(tmp_path):
    text = read_sample(tmp_path, SHORT_UNITS)["s1"]
    assert text.units("luw") == ["赤い", "車", "が", "故障し", "た"]
    assert list_dependencies(text) == [("赤い車が", 1, "nsubj"), ("故障した", -1, "root")]
    assert [span.pos for span in text.layer("suw")[-2:]] == ["動詞-非自立可能", "助動詞"]
    assert [span.reading for span in text.layer("bunsetsu")] == ["アカイクルマガ", "コショウシタ"]


def test_conllu_with_long_unit_tokens_gains_nested_short_units(tmp_path):
    text = read_sample(tmp_path, LONG_UNITS)["1"]
    assert text.units("luw") == ["財務省", "が", "発表し", "た"]
    assert text.units("suw") == ["財務", "省", "が", "発表", "し", "た"]
    assert [span.head for span in text.layer("suw")] == [None] * 6


def test_predicted_layers_never_split_a_gold_token(tmp_path):
    text = read_sample(
        tmp_path,
        format_row(1, "赤い車", 2, misc="SpaceAfter=No")
        + format_row(2, "が", 3, misc="SpaceAfter=No")
        + format_row(3, "来る", 0),
    )["1"]
    assert list_dependencies(text) == [("赤い車が", 1, "dep"), ("来る", -1, "dep")]
    assert_valid_layers(text)


def test_conllu_in_english_joins_sentences_and_offsets_heads(tmp_path):
    text = read_sample(tmp_path, ENGLISH)["story"]
    assert text.string == "Ann's cat ran home. Good cat\nEnd"
    assert text.units("suw")[:3] == ["Ann", "'s", "cat"]
    assert [span.head for span in text.layer("suw")] == [2, 0, 3, -1, 3, 3, 7, -1, -1]
    assert list_dependencies(text)[:5] == [
        ("Ann's", 1, "nmod:poss"),
        ("cat", 2, "nsubj"),
        ("ran", -1, "root"),
        ("home.", 2, "advmod"),
        ("Good", 5, "amod"),
    ]
    assert text.layer("bunsetsu")[2][2:4] == ("run", "VERB")


def test_conllu_contraction_is_one_unit(tmp_path):
    content = (
        format_row(1, "Fin", 0)
        + format_row("2-3", "du", "_")
        + format_row(2, "de", 4, "case")
        + format_row(3, "le", 4)
        + format_row(4, "jeu", 1)
    )
    assert list_dependencies(read_sample(tmp_path, content)["1"], "suw") == [
        ("Fin", -1, "dep"),
        ("du", 2, "case"),
        ("jeu", 0, "dep"),
    ]


def test_conllu_unknown_heads_are_none(tmp_path):
    assert [
        span.head
        for span in read_sample(tmp_path, format_row(1, "a", "_") + format_row(2, "b", "_"))["1"].layer(
            "bunsetsu"
        )
    ] == [
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("name", "token_layer"),
    [("japanese/pud-luw.conllu", "luw"), ("summaries/gum/GUM_bio_byron.conllu", "suw")],
)
def test_conllu_corpora_keep_their_sentences_and_tokens(data, name, token_layer):
    content = (data / name).read_text(encoding="utf-8")
    texts = read_annotated(data / name).values()
    assert [unit for text in texts for unit in text.units("sentence")] == re.findall(
        "^# text = (.*)", content, re.M
    )
    assert [unit for text in texts for unit in text.units(token_layer)] == re.findall(
        r"^\d+\t(.*?)\t", content, re.M
    )
    for text in texts:
        assert_valid_layers(text)
        assert sum(span.head == -1 for span in text.layer("bunsetsu")) == len(text.layer("sentence"))
