"""Create a study directory from a template or from text files."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import read_text, write_text
from yomiato.core.paths import require_empty_directory
from yomiato.core.tables import read_table, write_workbook
from yomiato.stimuli.annotation import read_annotated
from yomiato.stimuli.items.markup import convert_plain_text

TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"


def write_study(
    study_directory: Path, study_toml: str, items: pd.DataFrame, lab_toml: str | None = None
) -> None:
    """Write study.toml, lab.toml and items.xlsx into the new or empty `study_directory`."""
    require_empty_directory(study_directory)
    write_text(study_directory / "study.toml", study_toml)
    write_text(study_directory / "lab.toml", lab_toml or read_text(TEMPLATE_DIRECTORY / "lab.toml"))
    write_workbook({"items": items}, study_directory / "items.xlsx")


def create_study(study_directory: Path, template: str, text_paths: Sequence[Path] = ()) -> None:
    """Create a runnable study with the settings of `template`.

    The items are the plain or annotated texts in `text_paths` or, if there are none, the template's items.
    """
    template_directory = TEMPLATE_DIRECTORY / template
    items = read_table(template_directory / "items.tsv", ["item"]).rows
    if text_paths:
        items = _assign_text_sets(_build_items(text_paths), items)
    if (conditions_path := template_directory / "conditions.tsv").exists():
        items = _expand_conditions(items, read_table(conditions_path, ["condition"]).rows)
    write_study(study_directory, read_text(template_directory / "study.toml"), items)
    for path in text_paths:
        if path.suffix.lower() != ".txt":
            write_text(study_directory / "texts" / path.name, read_text(path))


def _assign_text_sets(items: pd.DataFrame, template_items: pd.DataFrame) -> pd.DataFrame:
    """Distribute `items` in turn over the text sets of `template_items`, if it has any."""
    if "set" not in template_items:
        return items
    text_sets = sorted(set(template_items["set"]) - {""})
    return items.assign(set=[text_sets[index % len(text_sets)] for index in range(len(items))])


def _expand_conditions(items: pd.DataFrame, conditions: pd.DataFrame) -> pd.DataFrame:
    """Repeat each row of `items`, other than practice, with each row of `conditions`."""
    is_practice = items.reindex(columns=["role"])["role"] == "practice"
    crossed = pd.concat([items[is_practice], items[~is_practice].merge(conditions, how="cross")])
    return crossed[["item", *conditions, *items.columns.drop("item")]]


def _build_items(text_paths: Sequence[Path]) -> pd.DataFrame:
    """Return the item sheet. It contains plain text, and refers to annotated text by file name."""
    paths_by_name: dict[str, Path] = {}
    for path in text_paths:
        if other_path := paths_by_name.get(path.name.lower()):
            message = f"has the same file name as {other_path}. Rename one."
            raise YomiatoError(message, "duplicate-file-name", Location(path))
        paths_by_name[path.name.lower()] = path
    rows = []
    for path in text_paths:
        if path.suffix.lower() == ".txt":
            rows.append({"item": path.stem, "text": convert_plain_text(read_text(path).strip(" \t\n"))})
        else:
            rows += [{"item": name, "file": f"texts/{path.name}#{name}"} for name in read_annotated(path)]
    return pd.DataFrame(rows, columns=["item", "title", "text", "file", "question", "answer"])
