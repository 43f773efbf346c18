"""Studies of any size, made by shuffling the sentences of the corpus template."""

import random
import re

import pandas as pd

from yomiato.core.files import read_text
from yomiato.core.tables import read_table
from yomiato.study.study import load_study
from yomiato.workflows.create_study import TEMPLATE_DIRECTORY, write_study

CHARACTERS_PER_SCREEN = 240


def write_corpus_study(directory, screen_count=71, screens_per_article=4):
    """Write and load a corpus study whose screens are all nearly full."""
    texts = read_table(TEMPLATE_DIRECTORY / "corpus" / "items.tsv", ["text"]).rows["text"]
    sentences = re.findall(r"[^\s。]+。", "".join(texts))
    rng = random.Random(screen_count)

    def generate_screen_text():
        text = ""
        for sentence in rng.sample(sentences, len(sentences)):
            if len(text + sentence) <= CHARACTERS_PER_SCREEN:
                text += sentence
        return text

    rows = [
        {
            "item": f"a{number + 1}",
            "text": "\n---\n".join(
                generate_screen_text() for _ in range(start, min(start + screens_per_article, screen_count))
            ),
            "question": "最後まで読みましたか。",
            "answer": ["yes", "no"][number % 2],
        }
        for number, start in enumerate(range(0, screen_count, screens_per_article))
    ]
    write_study(directory, read_text(TEMPLATE_DIRECTORY / "corpus" / "study.toml"), pd.DataFrame(rows))
    return load_study(directory)
