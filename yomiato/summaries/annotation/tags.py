"""The tag sets for information status and for summary errors."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from yomiato.core.errors import Problem
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import Table


class Tag(NamedTuple):
    """One tag. The field names are the column headers of a sheet's guide."""

    name: str
    japanese: str
    meaning: str


@dataclass(frozen=True)
class TagSet:
    """The tags that are valid in one column of an annotation sheet."""

    tags: tuple[Tag, ...]

    @property
    def names(self) -> list[str]:
        """The canonical tag names."""
        return [tag.name for tag in self.tags]

    def parse_column(self, table: Table, column: str) -> tuple[pd.Series, list[Problem]]:
        """Return the canonical tags in `column`, with NA for an empty cell, and a problem per unknown tag."""
        names_by_spelling = {
            normalize_keyword(spelling): tag.name
            for tag in self.tags
            for spelling in (tag.name, tag.japanese)
        }
        # A Japanese input method converts a typed hyphen into one of these characters.
        cells = table.parse_labels(column).str.replace("[‐−–—]|(?<![ァ-ン])ー", "-", regex=True)
        names_by_cell = {cell: names_by_spelling.get(normalize_keyword(cell)) for cell in cells.unique()}
        tags = cells.map(names_by_cell).astype("str")
        return tags, [
            Problem(
                "unknown-tag",
                table.get_location(row, column),
                f'unknown tag "{cell}". Use one of: {", ".join(self.names)}.',
            )
            for row, cell in cells[tags.isna() & (cells != "")].items()
        ]


def _build_tag_set(*rows: tuple[str, str, str]) -> TagSet:
    return TagSet(tuple(Tag(*row) for row in rows))


NO_TARGET = "-"
"""The tag for a phrase that takes no information status."""
STATUS_TAGS = _build_tag_set(
    ("giv-active", "旧情報・活性", "Mentioned in this sentence or the one before"),
    ("giv-inactive", "旧情報・非活性", "Mentioned two or more sentences ago"),
    ("giv", "旧情報", "Mentioned before; use when the finer tag is unclear"),
    ("acc-aggr", "集合化", "Gathers things mentioned before, as 'they' does"),
    ("acc-sit", "現場指示", "Not mentioned, but present in the situation, as the writer or reader is"),
    ("acc-inf", "推測可能", "Not mentioned, but a part, member, set or attribute of something that was"),
    ("acc-gen", "既知", "Not mentioned, but known to everyone: a kind of thing, or a famous name"),
    ("acc", "認定可能", "Not mentioned but identifiable; use when the finer tag is unclear"),
    ("new", "新情報", "Unknown to the reader: an indefinite, a little-known name, a number or a date"),
    ("cat", "後方照応", "Points to something that comes later"),
    ("nil", "非指示", "A noun phrase that refers to nothing"),
    (NO_TARGET, "対象外", "Not a phrase to be tagged, such as a verb or an adverbial clause"),
)

ERROR_SCHEMES = {
    "nishikawa": {
        "kind": _build_tag_set(
            ("unreadable", "非文章の出力", "No meaning can be read from a sentence, or from the whole"),
            (
                "missed-importance",
                "重要部同定の失敗",
                "Something important is left out, or something minor kept",
            ),
            ("distortion", "文意の歪曲", "The summary says what the source does not"),
        ),
        "cause": _build_tag_set(
            ("operation", "操作の不足", "The summarizer lacks an operation that people use, such as fusion"),
            ("feature", "特徴量の不足", "A feature is not defined, or the analysis that gives it failed"),
            ("parameter", "パラメタの誤り", "The weights were learned badly"),
            ("search", "探索の誤り", "A summary that the model prefers was not found"),
            ("information", "情報の不足", "The input does not hold what the reference needed"),
        ),
    },
    "takamura": {
        "kind": _build_tag_set(
            ("ungrammatical", "非文", "A sentence is ungrammatical"),
            ("unclear-logic", "論理構造不明", "Ill-formed text: how two sentences connect is unclear"),
            ("unclear-anaphor", "照応解決困難", "Ill-formed text: an anaphor is hard to resolve"),
            ("changed-logic", "論理構造変化", "Changed meaning: sentences connect in another way"),
            ("changed-anaphor", "照応解決誤り", "Changed meaning: an anaphor resolves to the wrong thing"),
            ("missed-importance", "重要内容の同定誤り", "The important content was not identified"),
        )
    },
    "morita": {
        "compression": _build_tag_set(
            ("grammar", "文法", "Compression broke the sentence's structure"),
            ("content", "内容", "The structure stands, but a modifier that it needs is gone"),
            ("fragment", "断片", "Too little is left to be read"),
            ("uncompressed", "非圧縮", "The whole sentence is used"),
            ("fine", "問題なし", "Compressed with no fault"),
        ),
        "relevance": _build_tag_set(
            ("overcompressed", "過圧縮", "Information that the query needs was removed"),
            ("unneeded", "不要", "Something that the query does not need remains"),
            ("irrelevant", "無関係", "The source sentence had nothing that the query needs"),
            ("appropriate", "適切", "Compressed as the query needs"),
        ),
    },
}
"""The tag columns of each error scheme, with their tag sets."""
