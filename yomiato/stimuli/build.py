"""Builds: the layout and images of all of a study's documents, stored once under their fingerprint.

Sessions present a build's images and the analysis reads the same build's layout, so the two always agree.
"""

import hashlib
import itertools
import json
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from PIL import Image

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import create_temporary_directory, make_read_error, move_path, read_text, write_text
from yomiato.core.progress import show_progress
from yomiato.stimuli.documents import Document, DocumentKey
from yomiato.stimuli.items.markup import select_named_regions
from yomiato.stimuli.layout.grid import Grid, GridCharacter, compute_layout
from yomiato.stimuli.layout.ruby import RubyBox, compute_ruby_layout
from yomiato.study.study import Study

if TYPE_CHECKING:
    from yomiato.stimuli.layout.renderer import TextRenderer

VERSION = 2
"""The newest format. A build is written in the lowest version that can store its documents."""
RENDER_THREAD_COUNT = 4


@dataclass(frozen=True)
class Screen:
    """One page of a document."""

    name: str
    document: Document
    characters: tuple[GridCharacter, ...]
    image_path: Path

    @property
    def page(self) -> int:
        """The 1-based page number within the document."""
        return self.characters[0].page

    @property
    def interest_area_path(self) -> Path:
        """The file that lists the half-character cells as Data Viewer interest areas."""
        return self.image_path.with_suffix(".ias")

    def load_image(self) -> Image.Image:
        """Read the stored image into memory."""
        try:
            with Image.open(self.image_path) as image:
                return image.copy()
        except OSError as error:
            raise make_read_error(self.image_path, error) from error


@dataclass(frozen=True, eq=False)
class Build:
    """A study's documents, laid out on one grid."""

    directory: Path
    grid: Grid
    appearance: Mapping[str, Any]
    """The fonts, the colors and the layer whose units contain any ruby, stored under the key `look`."""
    documents: tuple[Document, ...]
    document_characters: tuple[Sequence[GridCharacter], ...]
    """The characters of each of `documents`."""

    @property
    def fingerprint(self) -> str:
        """The hash of build.json, which is also the directory's name."""
        return self.directory.name

    @cached_property
    def screens(self) -> dict[str, Screen]:
        """Every screen by name, in document order."""
        screens: dict[str, Screen] = {}
        for document, characters in zip(self.documents, self.document_characters, strict=True):
            for page, page_characters in itertools.groupby(characters, key=lambda character: character.page):
                # Excel would convert a name such as 3-1 or 3/1 to a date.
                name = f"{document.name}_p{page}"
                image_path = self.directory / "screens" / f"s{len(screens) + 1:04}.png"
                screens[name] = Screen(name, document, tuple(page_characters), image_path)
        return screens

    @cached_property
    def screens_by_document(self) -> dict[DocumentKey, list[Screen]]:
        """The screens of each item and condition."""
        groups = itertools.groupby(self.screens.values(), key=lambda screen: screen.document.key)
        return {key: list(screens) for key, screens in groups}

    @cached_property
    def characters(self) -> pd.DataFrame:
        """One row per character, with its grid position, its screen and its index in `documents`."""
        screens = self.screens.values()
        table = pd.DataFrame([character for screen in screens for character in screen.characters])
        screen_lengths = [len(screen.characters) for screen in screens]
        document_lengths = list(map(len, self.document_characters))
        table["screen"] = pd.Series(list(self.screens)).repeat(screen_lengths).array
        table["document"] = pd.RangeIndex(len(document_lengths)).repeat(document_lengths)
        return table

    def compute_ruby(self, screen: Screen) -> list[RubyBox]:
        """Return the positions of the ruby on `screen`. Raise `YomiatoError` if any cannot fit."""
        window_layer = self.appearance.get("ruby_layer", "bunsetsu")
        return compute_ruby_layout(screen.document.text, screen.characters, self.grid, window_layer)


def create_build(study: Study, documents: Sequence[Document], renderer: "TextRenderer") -> Build:
    """Lay out `documents` on the grid of `renderer`, without storing the result."""
    grid = renderer.grid
    characters = tuple(
        compute_layout(
            document.text,
            grid,
            spacing=document.spacing,
            screen_breaks=document.screen_breaks,
            unbroken_spans=select_named_regions(document.text),
            fill_pages=study.settings.layout.fill_pages,
        )
        for document in documents
    )
    appearance = renderer.describe_appearance()
    if any("ruby" in document.text.layers for document in documents):
        appearance["ruby_layer"] = study.settings.self_paced.layer
    build = Build(study.builds_directory, grid, appearance, tuple(documents), characters)
    return replace(build, directory=study.builds_directory / _compute_fingerprint(_serialize_build(build)))


def store_build(build: Build, renderer: "TextRenderer") -> None:
    """Write `build` atomically, unless it is already stored. A stored build is never modified."""
    json_path = build.directory / "build.json"
    if json_path.exists():
        return
    with create_temporary_directory(build.directory.parent) as temporary_directory:
        screen_directory = temporary_directory / "screens"
        screen_directory.mkdir()

        def write_screen(screen: Screen) -> None:
            image = renderer.render_image(screen.characters, build.compute_ruby(screen))
            image.save(screen_directory / screen.image_path.name, compress_level=1)
            interest_areas = _format_interest_areas(build.grid, screen)
            (screen_directory / screen.interest_area_path.name).write_text(interest_areas, encoding="utf-8")

        # PNG compression takes most of the time, and releases the GIL.
        with ThreadPoolExecutor(RENDER_THREAD_COUNT) as pool:
            results = pool.map(write_screen, build.screens.values())
            list(show_progress(results, "Drawing screens", len(build.screens)))
        write_text(temporary_directory / "build.json", _serialize_build(build))
        try:
            move_path(temporary_directory, build.directory)
        except OSError:
            if not json_path.exists():  # If it exists, another process stored the same build concurrently.
                raise


def load_build(study: Study, fingerprint: str) -> Build:
    """Read a stored build. Raise `YomiatoError` if it is missing, modified or in a newer format."""
    path = study.builds_directory / fingerprint / "build.json"
    hint = (
        "Sessions cannot be read without the build that they presented. Restore its directory from a backup."
    )
    if not (re.fullmatch("[0-9a-z]+", fingerprint) and path.is_file()):
        raise YomiatoError(f"the build is missing. {hint}", "missing-build", Location(path))
    json_text = read_text(path)
    if _compute_fingerprint(json_text) != fingerprint:
        raise YomiatoError(f"the build has been changed. {hint}", "modified-build", Location(path))
    fields = json.loads(json_text)
    if fields["version"] > VERSION:
        message = (
            f"format version {fields['version']} was written by a newer yomiato. Upgrade yomiato to open it."
        )
        raise YomiatoError(message, "newer-version", Location(path))
    documents = tuple(map(Document.from_dict, fields["documents"]))
    characters = tuple(list(map(GridCharacter._make, rows)) for rows in fields["characters"])
    return Build(path.parent, Grid(**fields["grid"]), fields["look"], documents, characters)


def _serialize_build(build: Build) -> str:
    """Return the contents of build.json. Any change to this format changes every fingerprint."""
    fields = {
        "version": max((document.format_version for document in build.documents), default=1),
        "grid": asdict(build.grid),
        "look": build.appearance,
        "documents": [document.to_dict() for document in build.documents],
        "characters": build.document_characters,
    }
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))


def _compute_fingerprint(json_text: str) -> str:
    """Hash `json_text`. The result starts with a letter, so that no spreadsheet parses it as a number."""
    return "b" + hashlib.sha256(json_text.encode()).hexdigest()[:11]


def _format_interest_areas(grid: Grid, screen: Screen) -> str:
    labels = {
        (character.line, character.cell + half): character.text.strip()
        for character in screen.characters
        for half in range(character.width)
    }
    rectangles = _format_cell_rectangles(grid)
    return "".join(f"{rectangle}{labels.get(key) or '_'}\n" for key, rectangle in rectangles.items())


@cache
def _format_cell_rectangles(grid: Grid) -> dict[tuple[int, int], str]:
    """Return the interest-area record of each line and cell, without its label."""
    rectangles = {}
    for number, (line, cell) in enumerate(itertools.product(range(1, grid.lines + 1), range(grid.cells)), 1):
        left, right = grid.get_cell_left(cell), grid.get_cell_left(cell + 1)
        top, bottom = grid.get_line_top(line), grid.get_line_top(line + 1)
        rectangles[line, cell] = f"RECTANGLE\t{number}\t{left}\t{top}\t{right}\t{bottom}\t"
    return rectangles
