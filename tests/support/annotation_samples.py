"""Small CoNLL-U and CaboCha files, and helpers to read them."""

from yomiato.stimuli.annotation import read_annotated


def format_row(number, form, head, relation="dep", misc="_", upos="X", xpos="_", lemma="_"):
    return "\t".join(map(str, [number, form, lemma, upos, xpos, "_", head, relation, "_", misc])) + "\n"


def format_japanese_row(number, form, head, xpos, bunsetsu, long_unit=None, relation="dep"):
    misc = f"BunsetuBILabel={bunsetsu}|SpaceAfter=No" + (f"|LUWBILabel={long_unit}" if long_unit else "")
    return format_row(number, form, head, relation, misc, xpos=xpos)


# The gold bunsetsu 赤い車が differs from the automatic segmentation.
SHORT_UNITS = (
    "# sent_id = s1\n# text = 赤い車が故障した\n"
    + format_japanese_row(1, "赤い", 2, "形容詞-一般-形容詞", "B", "B")
    + format_japanese_row(2, "車", 4, "名詞-普通名詞-一般", "I", "B", "nsubj")
    + format_japanese_row(3, "が", 2, "助詞-格助詞", "I", "B")
    + format_japanese_row(4, "故障", 0, "名詞-普通名詞-サ変可能", "B", "B", "root")
    + format_japanese_row(5, "し", 4, "動詞-非自立可能-サ行変格", "I", "I")
    + format_japanese_row(6, "た", 4, "助動詞-助動詞-タ", "I", "B")
    + "\n"
)
LONG_UNITS = (
    format_japanese_row(1, "財務省", 3, "名詞-固有名詞-一般", "B")
    + format_japanese_row(2, "が", 1, "助詞-格助詞", "I")
    + format_japanese_row(3, "発表し", 0, "動詞-一般-サ行変格", "B")
    + format_japanese_row(4, "た", 3, "助動詞-助動詞-タ", "I")
)
ENGLISH = (
    "# newdoc id = story\n"
    + format_row("1-2", "Ann's", "_")
    + format_row(1, "Ann", 3, "nmod:poss", upos="PROPN", lemma="Ann")
    + format_row(2, "'s", 1)
    + format_row(3, "cat", 4, "nsubj")
    + format_row(4, "ran", 0, "root", upos="VERB", lemma="run")
    + format_row(4.1, "ran", "_")
    + format_row(5, "home", 4, "advmod", "SpaceAfter=No")
    + format_row(6, ".", 4, "punct", upos="PUNCT")
    + "\n"
    + format_row(1, "Good", 2, "amod")
    + format_row(2, "cat", 0, "root")
    + "\n# newpar\n"
    + format_row(1, "End", 0, "root")
)
PLAIN_CABOCHA = """* 0 1D 1/2 0.5
財務省\t名詞,固有名詞,組織,*,*,*,財務省,ザイムショウ,ザイムショー\tB-ORGANIZATION
が\t助詞,格助詞,一般,*,*,*,が,ガ,ガ\tO
* 1 -1D 0/1 0.0
動い\t動詞,自立,*,*,五段・カ行イ音便,連用タ接続,動く,ウゴイ,ウゴイ\tO
た\t助動詞,*,*,*,特殊・タ,基本形,た,タ,タ\tO
EOS
"""
EXTENDED_CABOCHA = """#! DOC\t0
#! DOCID\t0\tmemo
* 0 1D 0/0 0
#\t補助記号,一般,*,*,,,,＃,#,,#\t#タグ\t名詞,普通名詞,一般,*,,,タグ,#タグ\tB
タグ\t名詞,普通名詞,一般,*,,,タグ,タグ-tag,タグ,タグ,タグ\t\t*,*,*,,,,\t
* 1 -1D 0/0 0
消え\t動詞,一般,*,*,下一段-ア行,連用形-一般,キエル,消える,消え,キエ,消える\t消え\t動詞,一般,*,*,,,キエル,消える\tB
#! SEGMENT_S space-after:seg 1 3 "タグ"
#! ATTR space-after:value "YES"
EOS
"""


def read_sample(directory, content, encoding="utf-8", newline="\n"):
    path = directory / "gold.txt"
    path.write_text(content, encoding=encoding, newline=newline)
    return read_annotated(path)


def list_dependencies(text, layer="bunsetsu"):
    return [(text.string[span.start : span.end], span.head, span.label) for span in text.layer(layer)]
