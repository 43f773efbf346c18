import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reading_time_files import (
    IBEX_PREFIX,
    IBEX_RESULTS,
    PCIBEX_PREFIX,
    PCIBEX_RESULTS,
    PENN_COLUMNS,
    WORD_COLUMNS,
    format_column_comment,
    get_rows,
    write_results_file,
)
from yomiato import YomiatoError, read_results


def remove_comments(text):
    return "".join(line for line in text.splitlines(keepends=True) if line[0] != "#")


def pad_fields(text):
    return "".join(line + "," * (19 - line.count(",")) + "\r\n" for line in text.splitlines())


@pytest.mark.parametrize("transform", [str, remove_comments, pad_fields])
def test_read_results_parses_ibex(tmp_path, transform):
    path = write_results_file(tmp_path, transform(IBEX_RESULTS))
    times = read_results(path)
    assert get_rows(times, "item condition unit text reading_ms role trial_accuracy") == [
        ["2", "obj", 1, "Well,", 301, "item", 1],
        ["2", "obj", 2, '"no".', 302, "item", 1],
        ["2", "obj", 3, "Next.", 303, "item", 1],
        ["filler-2", "filler", 1, "Rain.", 304, "filler", 0],
        ["filler-gap-3", "filler-gap", 1, "Who?", 305, "item", None],
    ]
    assert set(times["participant"]) == {IBEX_PREFIX.replace(",", "_")}
    assert get_rows(read_results(path, "questions"), "question_text response correct response_ms") == [
        ["Was it?", "Yes", True, 900],
        ["Wet?", "No", False, 800],
    ]


def test_read_results_tolerates_missing_comment_and_rejects_invalid_line(tmp_path):
    assert (
        len(
            read_results(
                write_results_file(tmp_path, IBEX_RESULTS.replace(format_column_comment(WORD_COLUMNS), ""))
            )
        )
        == 5
    )
    with pytest.raises(YomiatoError, match=r"line \d+: the fields do not match"):
        read_results(write_results_file(tmp_path, IBEX_RESULTS.replace("Well%2C,301", "Well,,301")))


def test_read_results_parses_pcibex(tmp_path):
    path = write_results_file(tmp_path, PCIBEX_RESULTS)
    assert get_rows(
        read_results(path, columns={"participant": "ID"}), "participant item condition text reading_ms"
    ) == [
        ["p9", "7", "obj", "Some", 411],
        ["p9", "7", "obj", "rain", 412],
    ]
    assert get_rows(
        read_results(path, "questions"), "question_tag question_text response correct response_ms"
    ) == [
        ["answer", None, "F", None, None],
        [None, "Wet?", "Yes", True, 777],
    ]
    assert read_results(write_results_file(tmp_path, remove_comments(PCIBEX_RESULTS)))[
        "reading_ms"
    ].tolist() == [
        411,
        412,
    ]


@settings(max_examples=20)
@given(st.lists(st.text("a読,\"'# -", min_size=1, max_size=5), min_size=1, max_size=5))
def test_read_results_preserves_ibex_words_verbatim(tmp_path_factory, words):
    lines = [
        f"{IBEX_PREFIX},DashedSentence,1,0,a,NULL,1,{word.replace(',', '%2C')},300,False,s\n"
        for word in words
    ]
    path = write_results_file(
        tmp_path_factory.mktemp("ibex"), format_column_comment(WORD_COLUMNS) + "".join(lines)
    )
    assert read_results(path)["text"].tolist() == words


def format_submission(*words, time_ms=300):
    lines = [
        f"{IBEX_PREFIX},DashedSentence,1,0,a,1,{n},{word},{time_ms},false,s\n"
        for n, word in enumerate(words, 1)
    ]
    return f"# Results on Friday\n{format_column_comment(WORD_COLUMNS)}{''.join(lines)}"


def test_read_results_separates_two_submissions_in_one_second(tmp_path):
    text = format_submission("Go", "on") + format_submission("Go", "on", time_ms=350)
    assert read_results(write_results_file(tmp_path, text))["participant"].str[-2:].tolist() == [
        "aa",
        "aa",
        "#2",
        "#2",
    ]
    with pytest.raises(YomiatoError, match=r"line 3: .*two people"):
        read_results(write_results_file(tmp_path, remove_comments(text)))
    with pytest.raises(YomiatoError, match="in the file twice"):
        read_results(write_results_file(tmp_path, format_submission("Go") * 2))


def test_read_results_counts_the_displayed_characters(tmp_path):
    words = ["<ruby>薔薇<rp>(</rp><rt>ばら</rt><rp>)</rp></ruby>を", "<i>a</i>&nbsp;rose", "a<b", "R&D"]
    times = read_results(write_results_file(tmp_path, format_submission(*words)))
    assert get_rows(times, "text length") == [["薔薇を", 3], ["a rose", 6], ["a<b", 3], ["R&D", 3]]


def test_read_results_takes_items_from_texts_if_the_item_number_is_a_position(tmp_path):
    text = (format_submission("Go", "on") + format_submission("Stay", "here")).replace(",a,1,", ",a,NULL,")
    assert read_results(write_results_file(tmp_path, text))["item"].unique().tolist() == [
        "Go on",
        "Stay here",
    ]


def test_read_results_times_windows_by_key_presses(tmp_path):
    events = ["PennController,0,_Trial_,Start,1000", "Key,w2,PressedKey, ,2250", "Key,w1,PressedKey, ,1900"]
    events += ["Key,go,PressedKey, ,1500", "Key,w3,Key,NA,Never", "Key,answer,PressedKey,F,3000"]
    comment = format_column_comment([*PENN_COLUMNS[:6], "w1", "Comments"])
    path = write_results_file(
        tmp_path, comment + "".join(f"{PCIBEX_PREFIX},{event},7,Rain,NULL\n" for event in events)
    )
    assert get_rows(read_results(path, key_elements=["w?"]), "item unit region text reading_ms") == [
        ["7", 1, "w1", "Rain", 400],
        ["7", 2, "w2", None, 350],
        ["7", 3, "w3", None, None],
    ]
    assert read_results(path, "questions", key_elements=["w?"])["response"].tolist() == ["F"]
    with pytest.raises(YomiatoError, match=r"--key-elements. They are: w2, w1, go"):
        read_results(path)
    with pytest.raises(YomiatoError, match='no Key element is named "r1"'):
        read_results(path, key_elements=["r1"])
