from yomiato.summaries import summarize


def test_extract_sentences_joins_wrapped_lines_but_not_headings():
    text = "Market news\nThe market opened\nat dawn on Sunday,\nAna said."
    assert (
        str(summarize(text, "lead", max_words=99))
        == "Market news\nThe market opened at dawn on Sunday, Ana said."
    )
