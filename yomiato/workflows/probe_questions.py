"""Generate word-recognition probes, which can be answered from any summary regardless of what it omits."""

import random
import re
from collections.abc import Mapping, Sequence
from itertools import chain

import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.stimuli.segmentation import segment
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.summaries.summarizers.terms import extract_stems

QUESTION_TEMPLATES = {
    "ja": "今の文章に「{}」という語はありましたか。",
    "en": 'Was the word "{}" in the text?',
}
PRACTICE_ITEMS = {
    "ja": {
        "text": "町の図書館は、来月から開館時間を二時間延ばす。仕事帰りの利用者が増えたためだという。",
        "question": QUESTION_TEMPLATES["ja"].format("図書館"),
        "answer": "yes",
    },
    "en": {
        "text": "The town library will stay open two hours longer from next month. More people now come after work.",
        "question": QUESTION_TEMPLATES["en"].format("library"),
        "answer": "yes",
    },
}
_KANJI_OR_KATAKANA_PATTERN = re.compile("[一-鿿ァ-ヶー]{2,6}")


def add_probe_questions(
    rows: pd.DataFrame, texts: Mapping[str, str], language: str, seed: int
) -> pd.DataFrame:
    """Return `rows` with a probe for each summary that has no `question` and `answer`.

    All summaries of one document get the same answer and, if possible, the same word. `texts` has the source text of
    each document.
    """
    rows, rng, system_count = rows.copy(), random.Random(seed), rows["system"].nunique()
    words = rows["text"].map(_extract_probe_words)
    vocabulary = sorted({*chain(*words), *_extract_probe_words(PRACTICE_ITEMS[language]["text"])})
    for index, (document, group) in enumerate(rows.groupby("document", sort=False)):
        # Plain alternation would confound the answer with the condition in a list of two conditions.
        is_present = sum(divmod(index, system_count)) % 2 == 0
        # Drawn for every document, so that the random sequence does not depend on `is_present`.
        shuffled_vocabulary = rng.sample(vocabulary, len(vocabulary))
        if is_present:
            shared_words = sorted(set.intersection(*words[group.index]))
            common_word = rng.choice(shared_words) if shared_words else None
        else:
            common_word = _find_absent_word(shuffled_vocabulary, " ".join([texts[document], *group["text"]]))
        for row in group.index[(group["question"] + group["answer"]).str.strip() == ""]:
            if not common_word and not (is_present and words[row]):
                message = (
                    "no word is available for a probe question. Give its summaries a question and an answer."
                )
                raise YomiatoError(message, "no-probe-word", Location(name=f'document "{document}"'))
            question = QUESTION_TEMPLATES[language].format(common_word or rng.choice(sorted(words[row])))
            rows.loc[row, ["question", "answer"]] = question, "yes" if is_present else "no"
    return rows


def _find_absent_word(words: Sequence[str], text: str) -> str | None:
    """Return the first of `words` that is in `text` neither as a substring nor as an inflected form."""
    text = text.casefold()
    stems = set(extract_stems(text))
    return next(
        (word for word in words if word.casefold() not in text and stems.isdisjoint(extract_stems(word))),
        None,
    )


def _extract_probe_words(text: str) -> set[str]:
    """Return the salient content words of `text` or, if there are none, all its words."""
    if is_japanese(text):
        segmented = segment(text)
        nouns = (text[word.start : word.end] for word in segmented.layer("luw") if "普通名詞" in word.pos)
        return set(filter(_KANJI_OR_KATAKANA_PATTERN.fullmatch, nouns)) or set(segmented.units("luw"))
    words = set(re.findall(r"\w+", text))
    return {word for word in words if len(word) > 4 and word.islower() and extract_stems(word)} or words
