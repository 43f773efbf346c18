import pytest

from yomiato.stimuli.segmentation.japanese.numbers import get_number_reading


@pytest.mark.parametrize(
    ("digits", "reading"),
    [
        ("0", "ゼロ"),
        ("007", "ゼロゼロナナ"),
        ("１８", "ジュウハチ"),
        ("3600", "サンゼンロッピャク"),
        ("10001", "イチマンイチ"),
    ],
)
def test_get_number_reading_reads_numbers_and_codes(digits, reading):
    assert get_number_reading(digits) == reading
