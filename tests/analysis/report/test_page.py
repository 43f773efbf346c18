from pathlib import Path

import numpy as np
import pytest

from tests.support.report_factory import MARKUP, parse_report
from yomiato.analysis.report.labels import format_value
from yomiato.analysis.report.page import strip_directories


def test_render_html_escapes_markup_and_is_self_contained(results_directory):
    html = parse_report(results_directory)
    assert not html.find_all(["i", "script", "link"])
    assert html.h1.text == f"</title>{MARKUP}"
    for section in ["texts", "screen-tables", "models"]:
        assert MARKUP in html.find(id=section).text
    assert "<b>near" in html.find(id="regions").text
    for section in ["readability", "questions", "methods"]:
        assert "active<b>near" in html.find(id=section).text
    assert all(image["src"].startswith("data:") for image in html.find_all("img"))
    assert all((results_directory / link["href"]).exists() for link in html.find(id="files").find_all("a"))


def test_strip_directories_removes_a_name_only_at_the_start_of_a_path():
    message = f"{Path('a/data/x')}: see {Path('a/items.csv').absolute()}"
    assert strip_directories(message, [Path("a")]) == f"{Path('data/x')}: see items.csv"


@pytest.mark.parametrize(
    ("value", "column", "text"),
    [
        *[
            (0.0004, "p", "< .001"),
            (0.0496, "p", ".050"),
            (np.nan, "total_ms", ""),
            (1203.0, "total_ms", "1,203"),
        ],
        *[(-0.001, "total_z", "0.00"), (-0.012345, "estimate", "−0.0123"), (0.875, "accuracy", "87.5%")],
        (3e-9, "estimate", "3.00e−09"),
    ],
)
def test_format_value_selects_the_precision_by_column(value, column, text):
    assert format_value(value, column) == text
