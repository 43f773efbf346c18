"""Detect, before a window opens, the errors that would otherwise interrupt a session."""

from yomiato.core.errors import Location, YomiatoError
from yomiato.experiments.session.validation import validate_session
from yomiato.stimuli.build import Build
from yomiato.study.paradigms import ParadigmSpec
from yomiato.study.study import Study


def validate_presentation(study: Study, build: Build, spec: ParadigmSpec) -> None:
    """Raise `YomiatoError` if `build` has another screen size or lacks an image, or if a text does not fit."""
    lab_screen, grid = study.lab.screen, build.grid
    if (lab_screen.width_px, lab_screen.height_px) != (grid.width_px, grid.height_px):
        raise YomiatoError(
            f"the screen is {lab_screen.width_px} x {lab_screen.height_px} pixels, but this session began on a "
            f"screen of {grid.width_px} x {grid.height_px}. Restore that size to finish it.",
            "screen-size-changed",
            Location(study.directory / "lab.toml"),
        )
    for screen in build.screens.values():
        if not screen.image_path.is_file():
            raise YomiatoError(
                "the image is missing. Restore the directory from a backup.",
                "missing-image",
                Location(screen.image_path),
            )
    validate_session(study, build, spec)
