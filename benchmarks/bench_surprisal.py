"""Surprisal compared with published values, and its speed beside minicons. Downloads GPT-2."""

import math
import subprocess
import sys
import tempfile
from itertools import product

import pandas as pd

import yomiato
from benchmarks.timing import Figure, compare_times, format_duration, get_data_directory, measure_seconds
from yomiato.stimuli.surprisal.language_model import LanguageModel

MODEL = "openai-community/gpt2"
GARBLED_TEXTS = [35, 44, 53]


def make_sentences():
    """Return 24 items in the four conditions of a 2 x 2 design."""
    subjects = ["reporter", "senator", "baker", "pilot", "farmer", "teacher"]
    verbs = ["praised", "followed", "ignored", "questioned"]
    return [
        f"Last week the {subject} that {clause} left the crowded hall before the meeting ended."
        for subject, verb, noun in product(subjects, verbs, ["lawyer", "company"])
        for clause in [f"{verb} the {noun}", f"the {noun} {verb}"]
    ]


def compare_with_provo(cache_directory):
    words = pd.read_csv(get_data_directory() / "surprisal/provo-gpt2.tsv", sep="\t", keep_default_na=False)
    words = words[~words["text_id"].isin(GARBLED_TEXTS)]
    texts = words.groupby("text_id")["word"].agg(" ".join)
    for correction, column in [(True, "surprisal"), (False, "surprisal_buggy")]:
        units = yomiato.compute_surprisal(
            texts, MODEL, correction=correction, cache_directory=cache_directory
        )
        errors = abs(units["surprisal"].to_numpy() * math.log(2) - words[column].to_numpy())
        yield Figure(
            f"Provo, {len(words):,} words, correction={correction}", f"at most {errors.max():.4f} nats"
        )


def run():
    from minicons.scorer import IncrementalLMScorer

    sentences = make_sentences()
    with tempfile.TemporaryDirectory() as directory:
        yield from compare_with_provo(directory)
        # Loading is left out for both programs.
        model, peer = LanguageModel(MODEL, None), IncrementalLMScorer(MODEL, "cpu")
        time_s = measure_seconds(lambda: model.score_texts(sentences, 1024), 2)
        peer_s = measure_seconds(
            lambda: [
                peer.token_score(sentence, surprisal=True, bos_token=True, bow_correction=True)
                for sentence in sentences
            ],
            1,
        )
        yield compare_times(
            f"{len(sentences)} sentences of a 2 x 2", time_s, "minicons, one call each", peer_s
        )
        yomiato.compute_surprisal(sentences, MODEL, cache_directory=directory)
        code = f"import yomiato; yomiato.compute_surprisal({sentences}, {MODEL!r}, cache_directory={directory!r})"
        time_s = measure_seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True), 3)
        yield Figure("The same from the cache, in a new process", format_duration(time_s))
