import pytest
from PIL import Image

from tests.support.review_recordings import SCREEN_KEY, write_review_recording
from yomiato.gui.review.data_source import ReviewDataSource


@pytest.mark.parametrize(
    ("message", "expected_box"),
    [
        ("FILL images\\my text.png", (0, 0, 800, 600)),
        ("CENTER images/my text.png", (380, 290, 420, 310)),
        ("CENTER images/my text.png 100 100", (80, 90, 120, 110)),
        ("TOP_LEFT images/my text.png 5 6 80 40", (5, 6, 85, 46)),
        ("FILL images/absent.png", None),
        ("FILL 007.asc", None),
    ],
)
def test_load_image_positions_the_image_that_a_message_names(tmp_path, message, expected_box):
    (tmp_path / "images").mkdir()
    Image.new("L", (40, 20)).save(tmp_path / "images" / "my text.png")
    path = write_review_recording(tmp_path, "!V IMGLOAD FILL cross.png", f"!V IMGLOAD {message}")
    screen_image = ReviewDataSource.from_files([path]).load_image(SCREEN_KEY)
    assert (screen_image and screen_image.box) == expected_box
