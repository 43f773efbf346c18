from yomiato.participants.writings import count_written_characters


def test_count_written_characters_counts_graphemes_without_layout_whitespace():
    assert count_written_characters("　か\u3099き。\r\n\n𠮷 a ") == 6
