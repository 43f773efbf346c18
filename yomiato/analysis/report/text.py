"""Text that is composed once and rendered in each language. The templates are in messages/*.toml.

A template is a format string with two more kinds of format spec: `{count:trial|trials}` selects by number, and
`{names:and}`, `{names:or}`, `{names:list}`, `{names:clauses}` and `{names:sentences}` join a list.
"""

import string
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from yomiato.core.messages import MessageCatalog

LANGUAGES = ("en", "ja")
JOIN_SPECS = ("and", "or", "list", "clauses", "sentences")


class Message:
    """The key of a template, and its fields. A field may be any `Text`, or a list of them."""

    def __init__(self, key: str, /, **fields: object) -> None:
        self.key, self.fields = key, fields

    def __repr__(self) -> str:
        return f"Message({self.key!r}, **{self.fields!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))


type Text = Message | Mapping[str, str] | str
"""A message, a string for each language, or a string that is the same in every language."""


@cache
def load_catalog() -> MessageCatalog:
    """Merge the files in messages/. Each key there has a template for every language."""
    templates: dict[str, dict[str, str]] = {language: {} for language in LANGUAGES}
    for path in sorted(Path(__file__).with_name("messages").glob("*.toml")):
        for key, translations in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for language, template in translations.items():
                templates[language][key] = template
    return MessageCatalog(templates)


def find_message(*keys: str, default: Text) -> Text:
    """Return the message of the first of `keys` that the catalogue has, or else `default`."""
    templates = load_catalog().get_templates(LANGUAGES[0])
    return next((Message(key) for key in keys if key in templates), default)


def render_text(text: object, language: str) -> str:
    """Return `text` in `language`."""
    if isinstance(text, Message):
        template = load_catalog().get_templates(language)[text.key]
        return _Formatter(language).vformat(template, (), text.fields)
    return text[language] if isinstance(text, Mapping) else str(text)


class _Formatter(string.Formatter):
    def __init__(self, language: str) -> None:
        self.language = language

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            singular, plural = format_spec.split("|")
            return singular if value == 1 else plural
        if format_spec in JOIN_SPECS:
            templates = load_catalog().get_templates(self.language)
            separator, last_separator = templates[f"join.{format_spec}"].split("|")
            *leading, last = [render_text(element, self.language) for element in value] or [""]
            return f"{separator.join(leading)}{last_separator}{last}" if leading else last
        if format_spec == "capitalize":
            text = render_text(value, self.language)
            return text[:1].upper() + text[1:]
        return format(value, format_spec) if format_spec else render_text(value, self.language)
