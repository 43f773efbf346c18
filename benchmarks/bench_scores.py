"""Score all pairs of 200 Japanese texts of 50 to 100 characters, by character.

The other libraries receive tokens that were mapped to ASCII before the timing starts. yomiato receives the raw texts.
"""

import random
import re
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.timing import Figure, compare_times, format_duration, get_data_directory, measure_seconds
from yomiato.summaries import measure_variation, score, score_matrix, score_table

TEXT_COUNT = 200
PAIR_COUNT = TEXT_COUNT**2
ROUGE_NAMES = ["rouge-1", "rouge-2", "rouge-l"]


def generate_summaries():
    """Return random abridgements of one ten-sentence document, which overlap as human summaries do."""
    path = min((get_data_directory() / "japanese").rglob("*.conllu"))
    sentences = re.findall(r"^# text = (.{25,60})$", path.read_text(encoding="utf-8"), re.MULTILINE)[:10]
    rng = random.Random(0)
    texts = ("".join(sentences[k] for k in sorted(rng.sample(range(10), 4))) for _ in range(TEXT_COUNT))
    return [
        "".join(c for c in text if rng.random() < 0.9 and not c.isspace())[: rng.randint(50, 100)]
        for text in texts
    ]


def compare_throughput(label, job, library, library_job, library_pair_count, repeats=2):
    rate, library_rate = (
        PAIR_COUNT / measure_seconds(job, 3),
        library_pair_count / measure_seconds(library_job, repeats),
    )
    return Figure(
        label, f"{rate:,.0f} pairs/s", f"{library}: {library_rate:,.0f} pairs/s", rate / library_rate
    )


def run():
    import sacrebleu
    import strkernels
    from compare_mt.scorers import RibesScorer
    from rouge_score_rs.rouge_scorer import RougeScorer

    texts = generate_summaries()
    tokens = [[f"{ord(character):x}" for character in text] for text in texts]
    lines = list(map(" ".join, tokens))
    # strkernels compares bytes, so different characters may collide here. That does not affect its running time.
    ascii_texts = ["".join(chr(1 + ord(character) % 127) for character in text) for text in texts]

    def make_job(*names):
        return lambda: [score_matrix(texts, name, "char") for name in names]

    rouge = RougeScorer(["rouge1", "rouge2", "rougeL"])
    batches = list(map(list, zip(*product(lines, lines), strict=True)))
    yield compare_throughput(
        "ROUGE-1, -2 and -L",
        make_job(*ROUGE_NAMES),
        "rouge-score-rs",
        lambda: rouge.score_batch(*batches),
        PAIR_COUNT,
    )
    for name, decay in [("pmer-upto-4", 1), ("gap-pmer-upto-4", 0.5)]:
        kernel = strkernels.SubsequenceStringKernel(maxlen=4, ssk_lambda=decay)
        yield compare_throughput(
            name, make_job(name), "strkernels", lambda k=kernel: k(ascii_texts, ascii_texts), PAIR_COUNT, 1
        )
    bleu = sacrebleu.BLEU(tokenize="none", effective_order=True)
    bleu_pairs = list(product(lines[:20], lines))
    yield compare_throughput(
        "BLEU",
        make_job("bleu"),
        "sacrebleu",
        lambda: [bleu.sentence_score(candidate, [reference]) for candidate, reference in bleu_pairs],
        len(bleu_pairs),
    )
    ribes = RibesScorer()
    ribes_pairs = list(product(tokens[:10], tokens[10:30]))
    yield compare_throughput(
        "RIBES",
        make_job("ribes"),
        "compare-mt",
        lambda: [ribes.score_sentence(*pair) for pair in ribes_pairs],
        len(ribes_pairs),
    )

    rng = random.Random(1)
    shuffled_texts = ["".join(rng.sample(text, len(text))) for text in texts * 100]
    shuffled_lines = [" ".join(f"{ord(character):x}" for character in text) for text in shuffled_texts]
    yield compare_times(
        "ROUGE-1, -2 and -L of 10,000 texts, each with its own reference",
        measure_seconds(
            lambda: score_table(shuffled_texts[::2], shuffled_texts[1::2], ROUGE_NAMES, "char"), 3
        ),
        "rouge-score-rs",
        measure_seconds(lambda: rouge.score_batch(shuffled_lines[::2], shuffled_lines[1::2]), 3),
    )
    yield compare_times(
        "ROUGE-1, -2 and -L of one pair",
        measure_seconds(lambda: [score(*texts[:2], name, "char") for name in ROUGE_NAMES], 20),
        "rouge-score-rs",
        measure_seconds(lambda: rouge.score(*lines[:2]), 20),
    )
    yield from measure_variation_time(texts)


def measure_variation_time(texts):
    table = pd.DataFrame({"task": "a", "document": "1", "participant": range(len(texts)), "text": texts})
    yield Figure(
        "The 30 variation scores of 19,900 pairs",
        format_duration(measure_seconds(lambda: measure_variation(table), 2)),
    )
    with tempfile.TemporaryDirectory() as directory:
        table.to_csv(path := Path(directory) / "texts.csv", index=False)
        command = [sys.executable, "-m", "yomiato", "summaries", "variation", path, "--out", directory]
        time_s = measure_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)
    yield Figure("The same by command, with tables and a plot", format_duration(time_s))
