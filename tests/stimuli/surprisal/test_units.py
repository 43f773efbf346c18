import math
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.dependencies import require_dependency
from tests.support.tiny_language_model import PIECES, write_tiny_model
from yomiato import YomiatoError, compute_surprisal

TOKEN_BYTES = {
    index: bytes.fromhex(piece[3:5]) if piece.startswith("<0x") else piece.replace("▁", " ").encode()
    for index, piece in enumerate(PIECES, 2)
}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A tiny model: `compute` is compute_surprisal with it, and `predict` gives its distribution after some tokens."""

    class Tiny:
        directory = tmp_path_factory.mktemp("model")
        cache_directory = tmp_path_factory.mktemp("cache")
        model, tokenizer = write_tiny_model(directory)

        @staticmethod
        @cache
        def predict(tokens):
            import torch

            return Tiny.model(torch.tensor([[0, *tokens]])).logits[0, -1].softmax(-1).tolist()

        @staticmethod
        def compute(texts, layer="bunsetsu", **options):
            return compute_surprisal(
                texts, Tiny.directory, layer, cache_directory=Tiny.cache_directory, **options
            )

    return Tiny


def enumerate_covers(tiny, prefix, tokens=(), probability=1.0):
    """Yield every token sequence that just reaches the end of `prefix`, with its probability."""
    for token, piece in TOKEN_BYTES.items():
        extended = (*tokens, token), probability * tiny.predict(tokens)[token]
        if piece.startswith(prefix):
            yield extended
        elif prefix.startswith(piece):
            yield from enumerate_covers(tiny, prefix[len(piece) :], *extended)


@pytest.mark.parametrize("text", ["猫が寝た。", "寝た猫が寝た。", "犬が寝た猫が寝た"])
@pytest.mark.parametrize("layer", ["suw", "bunsetsu"])
def test_unspaced_surprisal_equals_enumeration(tiny, text, layer):
    own_tokens = tuple(tiny.tokenizer.encode(text).ids)

    def compute_prefix_bits(end):
        covers = enumerate_covers(tiny, text[:end].encode())
        mass = sum(p for tokens, p in covers if tokens[:-1] == own_tokens[: len(tokens) - 1]) if end else 1
        return -math.log2(mass)

    units = tiny.compute(text, layer)
    expected = [
        compute_prefix_bits(end) - compute_prefix_bits(start)
        for start, end in zip(units.start, units.end, strict=True)
    ]
    assert len(units) > 1
    assert units["surprisal"].tolist() == pytest.approx(expected, abs=1e-4)


def test_entropy_is_that_of_the_token_at_the_start_of_the_unit(tiny):
    probabilities = np.array(tiny.predict(()))
    assert tiny.compute("猫が寝た。")["entropy"][0] == pytest.approx(
        -probabilities @ np.log2(probabilities), abs=1e-4
    )


@settings(max_examples=15)
@given(
    st.lists(
        st.text("猫が寝た犬。ab \n", min_size=1, max_size=90).map(lambda text: text.replace("\n", "。")),
        min_size=1,
        max_size=4,
    )
)
def test_units_of_every_layer_sum_to_the_same_total(tiny, texts):
    totals = [
        tiny.compute(texts, layer).groupby("text_index")["surprisal"].sum()
        for layer in ["suw", "luw", "bunsetsu", "sentence"]
    ]
    for total in totals[1:]:
        assert total.tolist() == pytest.approx(totals[0].tolist(), abs=1e-6)


def test_sliding_window_and_batching_keep_each_prediction_in_its_context(tiny):
    text = "a b a a b b a b a"
    tokens = tiny.tokenizer.encode(text).ids
    context_starts = [0, 0, 0, 0, 0, 2, 2, 4, 4]
    expected = [
        -math.log2(tiny.predict(tuple(tokens[start:index]))[tokens[index]])
        for index, start in enumerate(context_starts)
    ]
    units = tiny.compute(["b", text, "b a"], context_tokens=4, correction=False)
    assert units.loc[units["text_index"] == 1, "surprisal"].tolist() == pytest.approx(expected, abs=1e-4)


def test_sentence_context_forgets_earlier_sentences(tiny):
    by_sentence = tiny.compute("猫が寝た。猫が寝た。", "sentence", context="sentence")["surprisal"]
    by_document = tiny.compute("猫が寝た。猫が寝た。", "sentence")["surprisal"]
    assert by_sentence[0] == by_sentence[1] != by_document[1]


def test_normalized_text_stays_aligned(tiny):
    assert tiny.compute("ａ ｂ a")["surprisal"].tolist() == pytest.approx(
        tiny.compute("a b a")["surprisal"].tolist()
    )


def test_unit_with_an_unknown_character_is_missing(tiny):
    assert tiny.compute("猫が鳥を見た。")["surprisal"].isna().tolist() == [False, True, True]


def test_cached_values_need_no_torch_and_follow_the_weights(tiny, tmp_path):
    directory = shutil.copytree(tiny.directory, tmp_path / "model")
    expected = compute_surprisal("猫が寝た。", directory, cache_directory=tmp_path)["surprisal"].sum()
    code = (
        "import sys, yomiato; units = yomiato.compute_surprisal('\\u732b\\u304c\\u5bdd\\u305f\\u3002', sys.argv[1], "
        "cache_directory=sys.argv[2]); assert 'torch' not in sys.modules; print(units.surprisal.sum())"
    )
    assert float(subprocess.check_output([sys.executable, "-c", code, directory, tmp_path])) == expected
    write_tiny_model(directory, seed=1)
    assert compute_surprisal("猫が寝た。", directory, cache_directory=tmp_path)["surprisal"].sum() != expected


def test_model_that_needs_remote_code_is_rejected_without_running_it(tiny, tmp_path):
    directory = shutil.copytree(tiny.directory, tmp_path / "model")
    (directory / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (directory / "config.json").write_text(
        '{"model_type": "custom", "auto_map": {"AutoConfig": "custom.A", "AutoModelForCausalLM": "custom.B"}}'
    )
    with pytest.raises(YomiatoError, match="cannot be loaded"):
        compute_surprisal("猫", directory, cache_directory=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_invalid_model_name_is_an_error(tmp_path):
    require_dependency("transformers")
    with pytest.raises(YomiatoError, match="no such directory, and no such model"):
        compute_surprisal("猫", "no/such/model", cache_directory=tmp_path)


def test_gpt2_equals_the_published_values_on_provo(data, tmp_path):
    require_dependency("transformers")
    words = pd.read_csv(data / "surprisal/provo-gpt2.tsv", sep="\t", keep_default_na=False)
    words = words[words["text_id"].isin([0, 9, 27])]
    texts = words.groupby("text_id")["word"].agg(" ".join)
    for correction, column in [(True, "surprisal"), (False, "surprisal_buggy")]:
        units = compute_surprisal(
            texts, "openai-community/gpt2", correction=correction, cache_directory=tmp_path
        )
        assert (units["surprisal"] * math.log(2)).tolist() == pytest.approx(words[column].tolist(), abs=0.01)
