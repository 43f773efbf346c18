"""Write the automatic segmentation into a copy of the item sheet, where the user can correct it."""

from dataclasses import replace
from pathlib import Path

from yomiato.core.errors import Location, YomiatoError, raise_errors
from yomiato.core.tables import write_table
from yomiato.stimuli.items.cells import strip_cell
from yomiato.stimuli.items.markup import format_markup, parse_markup
from yomiato.stimuli.items.sheet import find_item_sheet, read_documents, read_item_sheet
from yomiato.study.study import Study


def write_segmented_sheet(study: Study, path: Path) -> None:
    """Write the study's item sheet to the new file `path`, with every bunsetsu boundary marked."""
    if path.exists():
        message = "exists already, and may contain corrections. Remove it, or choose another name."
        raise YomiatoError(message, "file-exists", Location(path))
    _, problems = read_documents(study)
    raise_errors(problems)
    rows = read_item_sheet(find_item_sheet(study)).rows
    marked_columns = {name: rows[name].map(mark_bunsetsu_ends) for name in ["title", "text"] if name in rows}
    write_table(rows.assign(**marked_columns), path)


def mark_bunsetsu_ends(cell: str) -> str:
    """Return `cell` with a bar after every bunsetsu."""
    markup = parse_markup(strip_cell(cell))
    # The final bar keeps a sentence manually segmented even if the user deletes all its other bars.
    ends = tuple(span.end for span in markup.to_text().layer("bunsetsu"))
    return format_markup(replace(markup, bunsetsu_ends=ends))
