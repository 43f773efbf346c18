import pytest

from yomiato.analysis.report.paradigms import load_paradigm_report
from yomiato.analysis.report.text import Message, render_text
from yomiato.study.paradigms import METHODS
from yomiato.study.settings.cleaning import CleaningSettings


@pytest.mark.parametrize("method", METHODS)
def test_load_paradigm_report_gives_a_valid_template_for_each_cleaning_rule(method):
    for name in load_paradigm_report(method).CLEANING_RULES:
        assert name in CleaningSettings.model_fields
        value = ["head"] if name == "blink_regions" else 0.5
        message = Message(f"rule.{name}", value=value, percent=50, settings=CleaningSettings())
        assert render_text(message, "en").endswith(".")
        assert render_text(message, "ja").endswith("。")
