import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato import YomiatoError
from yomiato.stimuli.items.markup import (
    Markup,
    convert_plain_text,
    escape_markup,
    format_markup,
    parse_markup,
    segment_markup,
    tile_regions,
)


def test_segment_markup_applies_bars_and_named_regions():
    text = segment_markup("記者|を｜｛ｖ１：批判した｝議員は|辞めた。")
    assert text.units("bunsetsu") == ["記者", "を", "批判した議員は", "辞めた。"]
    assert [(span.label, text.string[span.start : span.end]) for span in text.layer("region")] == [
        ("v1", "批判した")
    ]


def test_tile_regions_covers_the_text_with_spillover():
    text = tile_regions(segment_markup("The old {n:man} who {v:left} came back home today."), 2)
    text_by_label = dict(
        zip((span.label for span in text.layer("region")), text.units("region"), strict=True)
    )
    assert text_by_label == {
        "start": "The old",
        "n": "man",
        "n+1": "who",
        "v": "left",
        "v+1": "came",
        "v+2": "back",
        "v+rest": "home today.",
    }


@given(st.lists(st.sampled_from([*"あ花a|｜{}｛｝\\: 《》\n", "\n---\n", "---", "花《はな》"])).map("".join))
def test_escape_markup_disables_all_markup(string):
    markup = parse_markup(escape_markup(string))
    assert markup == Markup(string, (), (), ())


@given(
    st.lists(
        st.sampled_from(
            [
                "あ",
                "|",
                "{a:い|う}",
                "{b:え}",
                "{c:花《はな》}",
                "{お茶《おちゃ》}",
                "花\\《はな》",
                "。\n\\---\nか",
                "\\|",
                "。\n---\nお",
                "\\\\",
            ]
        )
    ).map("".join)
)
def test_format_markup_inverts_parse_markup(source):
    assert parse_markup(format_markup(parse_markup(source))) == parse_markup(source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{a:あ", "never closed"),
        ("あ}", "unexpected brace"),
        ("{あ}", "unexpected brace"),
        ("{a:{b:あ}}", "unexpected brace"),
        ("{a: }", "empty"),
        ("{花《 》}", "stray space or no text"),
        ("毎朝｜紅茶《こうちゃ》を飲む。", "may end a bunsetsu or start the base"),
    ],
)
def test_parse_markup_rejects_malformed_markup(source, message):
    with pytest.raises(YomiatoError, match=message):
        parse_markup(source)


def list_ruby(markup):
    return [(markup.string[span.start : span.end], span.reading) for span in markup.ruby]


@pytest.mark.parametrize(
    ("source", "string", "expected"),
    [
        ("赤い薔薇《ばら》と佐々木《ささき》", "赤い薔薇と佐々木", [("薔薇", "ばら"), ("佐々木", "ささき")]),
        ("毎朝｜紅茶《こうちゃ》を｜飲む", "毎朝紅茶を飲む", [("紅茶", "こうちゃ")]),
        ("{n:{お茶《ocha》}を}", "お茶を", [("お茶", "ocha")]),
        ("新型PC《パソコン》", "新型PC", [("PC", "パソコン")]),
        ("葛\U000e0100城《かつらぎ》", "葛\U000e0100城", [("葛\U000e0100城", "かつらぎ")]),
        ("他读了《春天》", "他读了《春天》", []),
        ("絵画\\《ひまわり》と《さくら》", "絵画《ひまわり》と《さくら》", []),
    ],
)
def test_parse_markup_separates_ruby_from_the_text(source, string, expected):
    markup = parse_markup(source)
    assert (markup.string, list_ruby(markup)) == (string, expected)


def test_convert_plain_text_keeps_only_ruby_as_markup():
    markup = parse_markup(convert_plain_text("毎朝｜紅茶《こうちゃ》と{麦《むぎ》}|\n---\n終"))
    assert markup.string == "毎朝紅茶と{麦}|\n---\n終"
    assert list_ruby(markup) == [("紅茶", "こうちゃ"), ("麦", "むぎ")]
    assert markup.bunsetsu_ends == markup.screen_breaks == ()
