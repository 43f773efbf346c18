import pytest

from tests.support.summarizer_texts import DISCOURSE_UNITS, FERRY_TEXT, RS3, RSD, write_text_file
from yomiato.core.errors import YomiatoError
from yomiato.summaries import read_discourse, summarize


@pytest.mark.parametrize(("name", "content"), [("a.rsd", RSD), ("a.rs3", RS3), ("A.RS4", RS3)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_discourse_supports_each_format_and_encoding(tmp_path, name, content, encoding):
    text = read_discourse(write_text_file(tmp_path, name, content, encoding))
    assert text.units("edu") == [unit[0] for unit in DISCOURSE_UNITS]
    assert [edu.head for edu in text.layer("edu")] == [unit[1] - 1 for unit in DISCOURSE_UNITS]
    assert len(text.layer("sentence")) == 2


def test_read_discourse_converts_gum_rst_to_its_rsd_heads(data):
    paths = sorted((data / "summaries" / "gum").glob("*.rs4"))
    assert paths
    for path in paths:
        actual, expected = (
            read_discourse(tree_path).layer("edu") for tree_path in (path, path.with_suffix(".rsd"))
        )
        assert [edu.head for edu in actual] == [edu.head for edu in expected]


def test_read_discourse_joins_japanese_units_without_spaces(tmp_path):
    rows = "1\t雨が降ったので、\t_\t_\t_\t_\t2\tcause\n2\t試合は中止になった。\t_\t_\t_\t_\t0\tROOT\n"
    text = read_discourse(write_text_file(tmp_path, "a.rsd", rows, "cp932"))
    assert str(summarize(text, "tree-knapsack", max_chars=18)) == "雨が降ったので、試合は中止になった。"
    assert str(summarize(text, "tree-knapsack", max_chars=17)) == "試合は中止になった。"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rsd", RSD.replace("0\tROOT", "4\tcause"), "cycle"),
        ("a.rs3", RS3.replace('id="14"', 'id="14" parent="6" relname="cause"'), "cycle"),
        ("a.rsd", RSD.replace("5\tjoint", "9\tjoint"), "does not exist"),
        ("a.rs3", RS3.replace('parent="3"', 'parent="99"'), "does not exist"),
        ("a.rsd", RSD.replace("6\tand", "5\tand"), "used twice"),
        ("a.rsd", "1 The ferry 0", "line 1: .* columns, got 1"),
        ("a.rsd", "", "empty"),
        ("a.rs3", RS3[:200], "not valid RST XML"),
        ("a.rs3", '<!DOCTYPE r [<!ENTITY a "b">]><rst>&a;</rst>', "not valid RST XML"),
    ],
)
def test_read_discourse_rejects_malformed_files(tmp_path, name, content, message):
    with pytest.raises(YomiatoError, match=f"{name}[:,] .*{message}"):
        read_discourse(write_text_file(tmp_path, name, content))


def test_read_discourse_rejects_text_with_different_words(tmp_path):
    with pytest.raises(YomiatoError, match="unit 2"):
        read_discourse(write_text_file(tmp_path, "a.rsd", RSD), FERRY_TEXT.replace("1970", "1971"))
