"""Small synthetic documents, discourse trees and dependency parses for the summarizer tests."""

from yomiato.stimuli.annotation import read_annotated
from yomiato.summaries.summarizers.document import Budget, SummaryDocument
from yomiato.summaries.summarizers.trees.pruning import build_phrase_tree

JAPANESE_ARTICLE = (
    "港の朝市が再開\n"
    "　港の朝市が、三年ぶりに再開した。朝市には二十の店が並び、早朝から客が集まった。\n"
    "　最も売れたのは干物だった。雨は昼前にやんだ。組合は、朝市を毎週日曜日に開くという。"
)


ENGLISH_ARTICLE = (
    "Harbour market reopens\n"
    "The harbour market reopened on Sunday. Twenty stalls filled the market by dawn.\n"
    "Dried fish sold best at the stalls. Rain stopped before noon. The market will open every Sunday."
)


DISCOURSE_UNITS = [
    ("The ferry ,", 0, "ROOT"),
    ("which was built in 1970 ,", 1, "elaboration_r"),
    ("stopped running", 1, "same-unit_m"),
    ("because its engine failed .", 3, "cause_r"),
    ("Islanders now row across", 1, "result_r"),
    ("and carry their own mail .", 5, "joint_m"),
]


RSD = "".join(
    f"{n}\t{text}\t_\t_\t_\t_\t{head}\t{name}\t_\t_\n"
    for n, (text, head, name) in enumerate(DISCOURSE_UNITS, 1)
)


RS3 = """<?xml version="1.0" encoding="UTF-8"?>
<rst><header><relations>
<rel name="elaboration" type="rst"/><rel name="cause" type="rst"/><rel name="result" type="rst"/>
<rel name="same-unit" type="multinuc"/><rel name="joint" type="multinuc"/>
</relations></header><body>
<segment id="1" parent="10" relname="span">The ferry ,</segment>
<segment id="2" parent="1" relname="elaboration">which was built in 1970 ,</segment>
<segment id="3" parent="11" relname="span">stopped running</segment>
<segment id="4" parent="3" relname="cause">because its engine failed .</segment>
<segment id="5" parent="13" relname="joint">Islanders now row across</segment>
<segment id="6" parent="13" relname="joint">and carry their own mail .</segment>
<group id="10" type="span" parent="12" relname="same-unit"/>
<group id="11" type="span" parent="12" relname="same-unit"/>
<group id="12" type="multinuc" parent="14" relname="span"/>
<group id="13" type="multinuc" parent="12" relname="result"/>
<group id="14" type="span"/>
</body></rst>"""


FERRY_TEXT = (
    "The ferry, which was built in 1970, stopped running because its engine failed. "
    "Islanders now row across and carry their own mail."
)


MAYOR_SENTENCE = (
    "Yesterday/NOUN/8/obl:tmod ,/PUNCT/1/punct Ana/PROPN/8/nsubj Ruiz/PROPN/3/flat ,/PUNCT/6/punct "
    "mayor/NOUN/3/appos ,/PUNCT/3/punct opened/VERB/0/root a/DET/11/det new/ADJ/11/amod bridge/NOUN/8/obj "
    "(/PUNCT/14/punct cost/NOUN/14/nsubj unknown/ADJ/11/parataxis )/PUNCT/14/punct ./PUNCT/8/punct"
)


BUSES_SENTENCE = (
    "Buses/NOUN/4/nsubj will/AUX/4/aux not/PART/4/advmod rely/VERB/0/root on/ADP/6/case ferries/NOUN/4/obl "
    "and/CCONJ/8/cc barges/NOUN/6/conj in/ADP/10/case winter/NOUN/4/obl ./PUNCT/4/punct"
)


def write_text_file(directory, name, content, encoding="utf-8"):
    (directory / name).write_text(content, encoding=encoding)
    return directory / name


def parse_english_sentences(directory, *sentences):
    """Convert sentences of form/POS/head/relation tokens to a text, through a CoNLL-U file."""
    lines = ["# newdoc id = d"]
    for sentence in sentences:
        words = [word.split("/") for word in sentence.split()]
        for number, (form, pos, head, relation) in enumerate(words, 1):
            has_no_space = form == "(" or (number < len(words) and words[number][0] in ",.)")
            lines.append(
                f"{number}\t{form}\t_\t{pos}\t_\t_\t{head}\t{relation}\t_\t{'SpaceAfter=No' if has_no_space else '_'}"
            )
        lines.append("")
    return read_annotated(write_text_file(directory, "d.conllu", "\n".join(lines)))["d"]


def prune_sentences(text):
    """Return each sentence with all its optional phrases removed."""
    tree = build_phrase_tree(SummaryDocument.from_texts(text, Budget(1, "words")))
    return [str(tree.build_summary([unit])) for unit, parent in enumerate(tree.parents) if parent < 0]
