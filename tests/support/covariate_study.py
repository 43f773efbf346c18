"""A one-item study for tests of covariates."""

from tests.support.study_factory import write_test_study
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.covariates.registry import CovariateRegistry
from yomiato.stimuli.units import get_area_table

ITEMS = "item,title,text\n1,猫,白い|猫が|庭を|走った。|犬も|来た。"


def build_covariate_units(directory, settings="", layer="bunsetsu", **tables):
    study = write_test_study(directory, ITEMS, settings + "\n[layout]\nlines = 2\ncells = 16")
    (directory / "covariates").mkdir()
    for name, text in tables.items():
        (directory / "covariates" / f"{name}.csv").write_text(text, encoding="utf-8")
    build = prepare_build(study)
    return CovariateRegistry(study, build.documents).build_units(build, layer, get_area_table(build, layer))
