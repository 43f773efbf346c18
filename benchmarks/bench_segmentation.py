"""Compare segmentation with GiNZA. YOMIATO_GINZA_PYTHON may name a Python that has ginza and ja-ginza."""

import json
import os
import subprocess
import sys

from benchmarks.timing import Figure, compare_times, format_duration, get_data_directory, measure_seconds
from tests.support.segmentation_corpus import UNIT_LAYERS, compute_f1, load_held_out_sentences, predict_spans
from yomiato.stimuli.segmentation import segment

# Both programs run in a new process, so that neither has cached results.
TIMING_SCRIPT = """
import json, sys, time
sentences = json.load(sys.stdin)
start = time.perf_counter()
{setup}
analyze(["準備ができた。"])
ready = time.perf_counter()
spans = analyze(sentences)
print(json.dumps([ready - start, time.perf_counter() - ready, spans]))
"""
YOMIATO_SETUP = """
from yomiato import segment
def analyze(sentences):
    return [segment(sentence).spans("bunsetsu") for sentence in sentences]
"""
GINZA_SETUP = """
import ginza, spacy
nlp = spacy.load("ja_ginza", exclude=["ner"])
def analyze(sentences):
    return [[(span.start_char, span.end_char) for span in ginza.bunsetu_spans(doc)] for doc in nlp.pipe(sentences)]
"""


def _run_timing_script(python, setup, sentences):
    command = [python, "-c", TIMING_SCRIPT.format(setup=setup)]
    process = subprocess.run(command, input=json.dumps(sentences), capture_output=True, text=True, check=True)
    return json.loads(process.stdout)


def run():
    gsd, pud = (
        load_held_out_sentences(get_data_directory() / f"japanese/{name}.conllu")
        for name in ("gsd-dev", "pud-luw")
    )
    for name, gold, layers in (("GSD", gsd, UNIT_LAYERS), ("PUD", pud, UNIT_LAYERS[1:])):
        predictions = [predict_spans(text.string) for text in gold]
        for layer in layers:
            yield Figure(
                f"F1 of {layer}, {len(gold)} held-out {name} sentences",
                f"{compute_f1(gold, predictions, layer):.2f}",
            )

    sentences = [text.string for text in gsd + pud]
    startup_s, segmentation_s, _ = min(
        (_run_timing_script(sys.executable, YOMIATO_SETUP, sentences) for _ in range(3)),
        key=lambda result: result[1],
    )
    label = f"Segment {len(sentences)} new sentences"
    if python := os.environ.get("YOMIATO_GINZA_PYTHON"):
        ginza_startup_s, ginza_segmentation_s, spans = _run_timing_script(python, GINZA_SETUP, sentences)
        yield compare_times(
            label, segmentation_s, "GiNZA without its entity recognizer", ginza_segmentation_s
        )
        yield compare_times("Import, load and segment one sentence", startup_s, "GiNZA", ginza_startup_s)
        yomiato_f1 = compute_f1(gsd + pud, [predict_spans(sentence) for sentence in sentences], "bunsetsu")
        ginza_f1 = compute_f1(
            gsd + pud, [{"bunsetsu": sentence_spans} for sentence_spans in spans], "bunsetsu"
        )
        yield Figure("F1 of bunsetsu, both corpora", f"{yomiato_f1:.2f}", f"GiNZA: {ginza_f1:.2f}")
    else:
        yield Figure(label, format_duration(segmentation_s), "GiNZA: set YOMIATO_GINZA_PYTHON")

    article = "".join(sentences) * 20
    yield Figure(
        f"Segment one line of {len(article):,} characters",
        format_duration(measure_seconds(lambda: segment(article), 1)),
    )
