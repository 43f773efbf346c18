from yomiato.stimuli.segmentation import segment


def test_segment_assigns_lemma_pos_and_reading():
    text = segment("東京の図書館でソングを20回検索していた。")
    assert [span[2:5] for span in text.layer("suw") if span.start in (0, 7, 11)] == [
        ("東京", "名詞-固有名詞-地名-一般", "トウキョウ"),
        ("ソング", "名詞-普通名詞-一般", "ソング"),
        ("20", "名詞-数詞", "ニジュウ"),
    ]
    assert [span[2:5] for span in text.layer("luw")[-5:-2]] == [
        ("20回", "名詞-数詞", "ニジュウカイ"),
        ("検索する", "動詞-一般", "ケンサクシ"),
        ("ている", "助動詞", "テイ"),
    ]
    assert text.layer("bunsetsu")[-1][2:5] == ("検索する", "動詞-一般", "ケンサクシテイタ")


def test_segment_omits_a_partly_unknown_reading():
    assert segment("Xqzwを").layer("bunsetsu")[0][2:5] == ("Xqzw", "名詞-普通名詞-一般", "")
