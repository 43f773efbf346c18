"""`yomiato check`: find every problem in a study that can be detected before any session."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from yomiato.analysis.models.study_models import check_models
from yomiato.core.errors import Location, Problem, YomiatoError, get_problems
from yomiato.core.files import PathLike
from yomiato.experiments.assessment.runner import AssessmentBattery
from yomiato.experiments.design.counterbalancing import count_lists
from yomiato.experiments.design.validation import validate_design
from yomiato.experiments.design.warnings import find_design_warnings
from yomiato.experiments.session.list_table import build_list_table
from yomiato.experiments.session.validation import check_session_texts
from yomiato.simulation.planned_design import check_models_against_design
from yomiato.simulation.sessions import SimulationStimuli
from yomiato.stimuli.build import Build, store_build
from yomiato.stimuli.covariates.registry import CovariateRegistry
from yomiato.stimuli.layout.renderer import TextRenderer
from yomiato.stimuli.preview import write_preview
from yomiato.stimuli.units import get_area_table
from yomiato.study.paradigms import DEFAULT_METHOD
from yomiato.study.study import Study, read_study


@dataclass(frozen=True)
class StudyCheckResult:
    """The problems in a study, and a summary of its build."""

    problems: Sequence[Problem]
    summary: str = ""
    """Empty if the study could not be built."""


def check_study(study_directory: PathLike) -> StudyCheckResult:
    """Find errors and warnings. Unless an error affects the stimuli, store the build and write its preview."""
    study, problems = read_study(study_directory)
    model_errors = check_models(study.settings.models, study.directory / "study.toml")
    try:
        renderer = TextRenderer(study)
        build, design_problems = validate_design(study, renderer)
    except YomiatoError as error:
        return StudyCheckResult([*problems, *get_problems(error), *model_errors])
    problems += [*design_problems, *find_design_warnings(study, build)]
    if not any(problem.severity == "error" for problem in problems):
        problems += check_session_texts(study, build)
    if any(problem.severity == "error" for problem in problems):
        return StudyCheckResult(problems + model_errors)
    store_build(build, renderer)
    try:
        list_table = build_list_table(study, build)
    except YomiatoError as error:
        list_table = None
        problems += get_problems(error)
    preview_path = write_preview(study, build, list_table)

    covariate_errors = _capture_errors(lambda: _join_covariates(study, build), "covariates")
    assessment_errors = _capture_errors(lambda: AssessmentBattery(study, demo_items=True), "assess")
    problems += [*covariate_errors, *model_errors, *assessment_errors]
    if not covariate_errors:
        if not model_errors:
            problems += check_models_against_design(study, build)
        problems += _find_unused_settings(study, build)
    return StudyCheckResult(problems, _format_summary(study, build, preview_path))


def _capture_errors(function: Callable[[], object], code: str) -> list[Problem]:
    """Call `function`, and return the problems of any `YomiatoError`, each with `code`."""
    try:
        function()
    except YomiatoError as error:
        return [replace(problem, code=code) for problem in get_problems(error)]
    return []


def _join_covariates(study: Study, build: Build) -> None:
    covariates = CovariateRegistry(study, build.documents)
    if covariates.frequencies or covariates.tables:
        covariates.build_units(build, "bunsetsu", get_area_table(build, "bunsetsu"))


def _find_unused_settings(study: Study, build: Build) -> Iterator[Problem]:
    """Warn of settings that match nothing in the items, as a template's do once its items are replaced."""
    regions = {span.label for document in build.documents for span in document.text.layers.get("region", ())}
    location = Location(study.directory / "study.toml", setting="cleaning.blink_regions")
    for name in sorted(set(study.settings.cleaning.blink_regions) - regions):
        yield Problem("unused-setting", location, f'no item has a region "{name}". Correct it.', "warning")
    if effects := study.settings.simulation.effects:
        effect_errors = _capture_errors(
            lambda: SimulationStimuli.from_build(study, build, DEFAULT_METHOD).select_effects(effects),
            "unused-setting",
        )
        yield from (replace(problem, severity="warning") for problem in effect_errors)


def _format_summary(study: Study, build: Build, preview_path: Path) -> str:
    summary = (
        f"Build {build.fingerprint}. Texts: {len(build.documents)}. Screens: {len(build.screens)}. "
        f"Lists: {count_lists(build.documents, study.settings.order)}."
    )
    if character_deg := study.lab.screen.to_degrees(2 * build.grid.cell_px):
        summary += f" A character is {character_deg:.2f} degrees wide."
    return f"{summary}\nSee every screen in {preview_path}"
