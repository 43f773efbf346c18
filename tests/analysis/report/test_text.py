import re
import string
from pathlib import Path

from yomiato.analysis import report
from yomiato.analysis.report.text import Message, load_catalog, render_text


def test_render_text_selects_plurals_joins_lists_and_leaves_fields_literal():
    texts = [Message("materials.filler", count=1), Message("materials.practice", count=1200), "{count}"]
    message = Message("materials.other_texts", count=3, texts=texts)
    assert render_text(message, "en") == "There were also 1 filler text, 1,200 practice texts and {count}."
    assert render_text(message, "ja") == "ほかにフィラー1項目、練習1,200項目、{count}を用いた。"


def test_both_languages_use_the_same_fields():
    english, japanese = map(load_catalog().get_templates, ["en", "ja"])
    for key in english:
        fields = [
            {
                field
                for _, field, spec, _ in string.Formatter().parse(templates[key])
                if field and "|" not in spec
            }
            for templates in (english, japanese)
        ]
        assert fields[0] == fields[1], key


def test_every_literal_key_in_the_source_has_a_message():
    paths = [path for path in Path(report.__file__).parent.rglob("*") if path.suffix in (".py", ".jinja")]
    source = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    keys = set(re.findall(r'\b(?:Message|t)\(\s*"([\w.-]+)"(?! ~)', source))
    keys |= {f"placeholder.{name}" for name in re.findall(r'make_placeholder\("(\w+)"', source)}
    assert len(keys) > 100
    assert not keys - set(load_catalog().get_templates("en"))
