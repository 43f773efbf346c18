"""Write an HTML preview of every screen of a build with its unit boundaries, and a table of its units."""

from collections.abc import Mapping
from pathlib import Path

import jinja2
import pandas as pd

from yomiato.core.errors import emit_warning
from yomiato.core.files import write_text
from yomiato.core.output_directory import replace_outputs
from yomiato.core.tables import write_table
from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.columns import build_document_table
from yomiato.stimuli.units import build_unit_table, get_area_table, list_layers
from yomiato.study.study import Study

# As a fraction of the line pitch. Each layer's outlines have a different height, so that all are visible at once.
_OUTLINE_INSETS = {"suw": 0.3, "luw": 0.25, "bunsetsu": 0.2, "region": 0.15, "sentence": 0.1}


def write_preview(study: Study, build: Build, list_table: pd.DataFrame | None = None) -> Path:
    """Write `index.html`, `units.csv` and any `list_table` to `preview/`, and return the path of the first.

    A table that the user has edited, as when adding covariates to the units, is kept under another name.
    """
    areas = {layer: get_area_table(build, layer) for layer in list_layers(build)}
    units = {layer: build_unit_table(build, layer, areas[layer]) for layer in areas}
    region_labels = {}
    if "region" in areas:
        regions = areas["region"].merge(units["region"][["screen", "unit", "region"]])
        region_labels = {screen: rows.to_dict("records") for screen, rows in regions.groupby("screen")}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True
    )
    html = environment.get_template("preview.jinja").render(
        study=study,
        build=build,
        outlines={
            layer: _format_outlines(areas[layer], round(_OUTLINE_INSETS[layer] * build.grid.line_px))
            for layer in areas
        },
        labels=region_labels,
        degrees=study.lab.screen.to_degrees(2 * build.grid.cell_px),
    )
    path = study.directory / "preview" / "index.html"
    with replace_outputs(path.parent, [path.name] if path.exists() else []) as staged:
        write_text(staged.directory / path.name, html)
        write_table(_concatenate_units(build, units), staged.directory / "units.csv")
        if list_table is not None:
            write_table(list_table, staged.directory / "lists.csv")
    for problem in staged.problems:
        emit_warning(problem)
    return path


def _concatenate_units(build: Build, units_by_layer: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the units of all layers, with `item`, `condition` and `layer` as the first columns."""
    units = pd.concat(
        [table.assign(layer=layer) for layer, table in units_by_layer.items()], ignore_index=True
    )
    keys = build_document_table(build.documents)[["item", "condition"]].take(units.pop("document"))
    return pd.concat([keys.reset_index(drop=True), units.pop("layer"), units], axis=1)


def _format_outlines(areas: pd.DataFrame, inset_px: int) -> dict[str, str]:
    """Return, for each screen, the SVG path data that outlines its `areas`."""
    left, right = areas["left"].astype(str), areas["right"].astype(str)
    top, bottom = (areas["top"] + inset_px).astype(str), (areas["bottom"] - inset_px).astype(str)
    paths = "M" + left + " " + top + "H" + right + "V" + bottom + "H" + left + "Z"
    return paths.astype(object).groupby(areas["screen"]).sum().to_dict()
