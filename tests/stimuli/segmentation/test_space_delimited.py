from yomiato.stimuli.segmentation import segment


def test_segment_splits_space_delimited_text_into_words():
    text = segment("The well-known word 猫 isn't (yet) worth $1,000.")
    assert text.units("luw") == text.units("bunsetsu") == text.string.split()
    assert "|".join(text.units("suw")) == "The|well-known|word|猫|isn't|(|yet|)|worth|$|1,000|."
    assert segment("लड़की ने किताब पढ़ी।").units("suw") == ["लड़की", "ने", "किताब", "पढ़ी", "।"]


def test_segment_groups_words_by_marks():
    text = segment("The old man left early.", marks=[12])
    assert text.units("bunsetsu") == ["The old man", "left early."]
    assert text.units("luw") == text.string.split()
