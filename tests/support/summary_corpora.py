"""Load GUM and Opinosis as documents with human reference summaries."""

import re
from typing import NamedTuple

from yomiato.core.files import read_text
from yomiato.stimuli.annotation import read_annotated
from yomiato.stimuli.text import Span, Text
from yomiato.summaries import read_discourse


class SummarizationCase(NamedTuple):
    text: Text
    references: list[str]

    @property
    def max_words(self):
        """The mean length of the references."""
        return round(sum(len(text.split()) for text in self.references) / len(self.references))


def load_gum(data_directory):
    """Yield the GUM documents. Only summaries marked as human are references; the others are by language models."""
    for path in sorted((data_directory / "summaries" / "gum").glob("*.conllu")):
        (text,) = read_annotated(path).values()
        references = re.findall(r"^# meta::summary\d* = \(human\d*\) (.+)", read_text(path), re.MULTILINE)
        yield SummarizationCase(read_discourse(path.with_suffix(".rsd"), text), references)


def load_opinosis(data_directory):
    """Yield the Opinosis topics, with each line as one sentence."""
    directory = data_directory / "summaries" / "opinosis"
    for path in sorted((directory / "topics").iterdir()):
        string = read_text(path)
        lines = tuple(Span(*line.span()) for line in re.finditer(r"\S.*\S", string))
        reference_paths = sorted((directory / "gold" / path.name.partition(".")[0]).iterdir())
        yield SummarizationCase(Text(string, {"sentence": lines}), list(map(read_text, reference_paths)))


def load_human_summaries(data_directory):
    """Return the human summaries of each English document that has at least two."""
    directory = data_directory / "summaries"
    groups = [
        [path.read_text(encoding="latin-1") for path in sorted(topic.iterdir())]
        for topic in sorted((directory / "opinosis" / "gold").iterdir())
    ]
    for path in sorted((directory / "gum").glob("*.conllu")):
        groups.append(re.findall(r"meta::summary\d = \(human\d\) (.*)", path.read_text(encoding="utf-8")))
    return [group for group in groups if len(group) > 1]
