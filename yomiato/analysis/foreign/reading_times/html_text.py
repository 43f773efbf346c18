"""Reduce the markup that browser experiments log to the text that was displayed."""

import html
import re

import pandas as pd

# Ruby is displayed above its base, and is no part of a word's length.
_RUBY = re.compile(r"<(rt|rp)\b[^<>]*>[^<]*(</\1>)?", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][A-Za-z0-9]*(\s[^<>]*)?/?>")
_ENTITY = re.compile(r"&#?\w+;")


def strip_html(texts: pd.Series) -> pd.Series:
    """Return `texts` without tags and ruby, and with entities decoded."""
    has_markup = texts.str.contains("[<&]")
    if not has_markup.any():
        return texts
    return texts.mask(has_markup, texts.map({text: _strip_text(text) for text in texts[has_markup].unique()}))


def _strip_text(text: str) -> str:
    text = _TAG.sub("", _RUBY.sub("", text))
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text).replace("\xa0", " ")
