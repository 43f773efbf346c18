"""Find the errors that appear only once a study's texts are laid out."""

from collections.abc import Iterator, Sequence

from yomiato.core.errors import Problem, YomiatoError
from yomiato.stimuli.build import Build, Screen
from yomiato.stimuli.items.markup import select_named_regions


def check_layout(build: Build) -> Iterator[Problem]:
    """Yield an error for each named region that does not fit on a screen, and for ruby that does not fit."""
    for screens in build.screens_by_document.values():
        yield from _check_region_pages(screens)
    for screen in build.screens.values():
        try:
            build.compute_ruby(screen)
        except YomiatoError as error:
            yield Problem.from_error(error, screen.document.location.narrow(column="text"))


def _check_region_pages(screens: Sequence[Screen]) -> Iterator[Problem]:
    document = screens[0].document
    page_starts = [screen.characters[0].offset for screen in screens[1:]]
    for region in select_named_regions(document.text):
        page_break_count, marked_break_count = (
            sum(region.start < offset < region.end for offset in offsets)
            for offsets in (page_starts, document.screen_breaks)
        )
        if page_break_count > marked_break_count:
            message = (
                f'region "{region.label}" does not fit on one screen. Shorten it, raise layout.lines or '
                "layout.cells, or put a line --- where the next screen should start."
            )
            yield Problem("region-too-long", document.location.narrow(column="text"), message)
