from importlib import import_module

import pytest

from yomiato.experiments.paradigms.base import load_paradigm_class
from yomiato.stimuli.units import LAYERS
from yomiato.study.paradigms import EYE_TRACKING, PARADIGMS, SELF_PACED, find_table_paradigm
from yomiato.study.settings.study import StudySettings


@pytest.mark.parametrize("spec", PARADIGMS.values(), ids=PARADIGMS)
def test_spec_names_existing_modules_and_settings(spec):
    assert load_paradigm_class(spec).spec is spec
    assert callable(import_module(f"yomiato.simulation.paradigms.{spec.module_name}").simulate_response)
    assert getattr(StudySettings(), spec.settings_section).instructions is None
    assert all(find_table_paradigm(table) is spec for table in spec.result_tables)


def test_eye_tracking_has_a_table_for_every_layer():
    assert list(EYE_TRACKING.table_layers.values()) == list(LAYERS)


@pytest.mark.parametrize(
    ("table", "expected"),
    [("eye", EYE_TRACKING), ("self-paced-region", SELF_PACED), ("questions", None), ("eyes", None)],
)
def test_find_table_paradigm_matches_complete_prefixes(table, expected):
    assert find_table_paradigm(table) is expected
