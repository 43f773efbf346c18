import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.annotation_samples import (
    ENGLISH,
    EXTENDED_CABOCHA,
    LONG_UNITS,
    PLAIN_CABOCHA,
    SHORT_UNITS,
    format_row,
    read_sample,
)
from tests.support.layer_assertions import assert_valid_layers
from yomiato.core.errors import YomiatoError
from yomiato.stimuli.annotation import read_annotated


def test_read_annotated_makes_each_sentence_a_document_without_markers(tmp_path):
    assert list(read_sample(tmp_path, SHORT_UNITS + SHORT_UNITS.replace("s1", "s2"))) == ["s1", "s2"]
    assert list(read_sample(tmp_path, PLAIN_CABOCHA * 2)) == ["1", "2"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932", "euc-jp"])
@pytest.mark.parametrize("content", [SHORT_UNITS, PLAIN_CABOCHA], ids=["conllu", "cabocha"])
def test_read_annotated_accepts_windows_encodings_and_line_endings(tmp_path, content, encoding):
    assert read_sample(tmp_path, "\n" + content, encoding, "\r\n") == read_sample(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no sentences"),
        ("EOS\n", "has no sentences"),
        ("Just some text.\n", "line 1: CoNLL-U has 10 columns"),
        (format_row(1, "a", "x"), "line 1: ID and HEAD must be numbers"),
        (format_row(1, "a", 0) + format_row(1, "b", 0), "line 2: expected ID 2, but it is 1"),
        (format_row(1, "a", 0) + format_row(2, "b", 7), "line 2: the head is not in this sentence"),
        (format_row(1, "a", 2) + format_row(2, "b", 1), "line 1: the heads from this line form a cycle"),
        (
            format_row("1-3", "ab", "_") + format_row(1, "a", 0) + format_row(2, "b", 1),
            "line 1: the words 1 to 3 do not follow",
        ),
        (
            "# text = a c\n" + format_row(1, "a", 0) + format_row(2, "b", 1),
            'line 3: "b" is not what comes next',
        ),
        ("# text = a b\n" + format_row(1, "a", 0), 'line 2: the words end before "b"'),
        (SHORT_UNITS * 2, 'line 12: the id "s1" is also used at line 3'),
        (
            SHORT_UNITS.replace("I|SpaceAfter=No|LUWBILabel=I", "B|LUWBILabel=I"),
            "line 3: .* inside a long unit",
        ),
        (PLAIN_CABOCHA.replace("EOS\n", ""), "line 6: the last sentence has no EOS"),
        (PLAIN_CABOCHA.replace("* 0 1D", "* 0 5D"), "line 1: the head is not in this sentence"),
        (PLAIN_CABOCHA.replace("* 1 ", "* 2 "), "line 4: the bunsetsu before this one is missing"),
        (PLAIN_CABOCHA.replace("が\t", "が ").replace("ガ\tO", "ガ"), "line 3: expected a bunsetsu"),
    ],
    ids=lambda value: value[:20] if value.startswith(("line", "has")) else "",
)
def test_read_annotated_reports_the_line_of_a_syntax_error(tmp_path, content, message):
    with pytest.raises(YomiatoError, match=f"gold.txt.*{message}"):
        read_sample(tmp_path, content)


@given(st.sampled_from([SHORT_UNITS, LONG_UNITS, ENGLISH, PLAIN_CABOCHA, EXTENDED_CABOCHA]), st.data())
def test_read_annotated_returns_valid_layers_or_rejects_a_corrupted_file(tmp_path_factory, content, data):
    cells = re.split("([\t\n])", content)
    for _ in range(data.draw(st.integers(1, 3))):
        cells[data.draw(st.integers(0, len(cells) - 1))] = data.draw(
            st.sampled_from(["", "_", "2", "1-2", "\n", "a b", "\u3000", *cells])
        )
    path = tmp_path_factory.getbasetemp() / "corrupted.txt"
    path.write_text("".join(cells), encoding="utf-8")
    try:
        texts = read_annotated(path)
    except YomiatoError as error:
        assert error.location.path == str(path)
    else:
        for text in texts.values():
            assert_valid_layers(text)


def test_read_annotated_reads_gsd_identically_in_both_formats(data):
    conllu, cabocha = (
        read_annotated(data / f"japanese/gsd-dev.{suffix}") for suffix in ("conllu", "cabocha")
    )
    assert list(conllu) == list(cabocha) and len(conllu) == 507
    head_matches = []
    for conllu_text, cabocha_text in zip(conllu.values(), cabocha.values(), strict=True):
        assert conllu_text.string == cabocha_text.string
        assert all(
            conllu_text.spans(name) == cabocha_text.spans(name) for name in ("luw", "bunsetsu", "sentence")
        )
        head_matches += [
            a.head == b.head
            for a, b in zip(conllu_text.layer("bunsetsu"), cabocha_text.layer("bunsetsu"), strict=True)
        ]
    # The conversion to UD reverses a few dependencies.
    assert sum(head_matches) / len(head_matches) > 0.97
