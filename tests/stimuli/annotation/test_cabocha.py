from tests.support.annotation_samples import EXTENDED_CABOCHA, PLAIN_CABOCHA, list_dependencies, read_sample


def test_plain_cabocha_keeps_bunsetsu_but_not_ipadic_tokens(tmp_path):
    text = read_sample(tmp_path, PLAIN_CABOCHA)["1"]
    assert list_dependencies(text) == [("財務省が", 1, "D"), ("動いた", -1, "D")]
    assert text.units("suw") == ["財務", "省", "が", "動い", "た"]


def test_extended_cabocha_keeps_document_ids_spaces_and_long_units(tmp_path):
    text = read_sample(tmp_path, EXTENDED_CABOCHA)["memo"]
    assert text.string == "#タグ 消え"
    assert text.units("luw") == ["#タグ", "消え"]
    assert [(span.lemma, span.reading) for span in text.layer("suw")[1:]] == [
        ("タグ", "タグ"),
        ("消える", "キエ"),
    ]
