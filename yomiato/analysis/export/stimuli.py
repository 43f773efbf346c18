"""Build and write the exported screens, interest areas and images."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from yomiato.analysis.export import masking
from yomiato.analysis.export.formats import describe_columns, write_json, write_tsv
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.core.files import make_read_error
from yomiato.stimuli.units import build_unit_table, list_layers

LABEL_COLUMNS = ["item", "condition", "experiment"]
BUILT_IN_COLUMNS = [*LABEL_COLUMNS, "role", "practice", "spacing"]
BOX_COLUMNS = ["left", "top", "right", "bottom", "text_left", "text_right"]
UNIT_COLUMNS = ["length", "region", "lemma", "pos", "reading", "dependents", "sentence", "is_title"]
USER_COLUMN_DEFINITION = "A column of the study's item sheet."
_PATH_PATTERN = r"(?:^|[\s\"'(=])(?:[A-Za-z]:[\\/¥]|\\\\|~?/[^\s/]+/|file:)"


class ExportedStimuli:
    """The screens that were read, under their exported names.

    Attributes
    ----------
    screens
        A row for each screen, indexed by its build and its name in the study.
    areas
        The interest areas, by layer.
    label_codes
        For each column whose labels were replaced, the code of each label.
    dropped_columns
        The item sheet's columns that are omitted.
    """

    def __init__(self, study_sessions: StudySessions, is_masked: bool) -> None:
        self.study_sessions, self.is_masked = study_sessions, is_masked
        self.label_codes: dict[str, dict[str, str]] = {}
        screen_keys = {
            (session.plan.build, entry["step"])
            for session in study_sessions.sessions
            for entry in session.screens
        }
        documents = study_sessions.documents[study_sessions.documents.index.isin(screen_keys)]
        self._build_screens = [study_sessions.builds[build].screens[name] for build, name in documents.index]
        self._restricted_texts = pd.Series(
            [
                masking.collect_restricted_text(screen.document) if is_masked else ""
                for screen in self._build_screens
            ],
            documents.index,
        )
        user_columns = documents.columns.drop(BUILT_IN_COLUMNS)
        self.dropped_columns = [
            name for name in user_columns if self._contains_restricted_text(documents[name])
        ]
        self.screens = self._build_screen_table(documents.drop(columns=self.dropped_columns))
        self.areas = {
            layer: pd.concat(tables)
            for layer in study_sessions.layers
            if (tables := list(self._iter_area_tables(layer)))
        }
        if is_masked and "region" in self.areas:
            self._encode_regions()

    def get_build_screens(self, build: str) -> pd.DataFrame:
        """Return the rows of `screens` for `build`, indexed by the screen's name in the study."""
        return self.screens[self.screens["build"] == build].droplevel(0)

    def write(self, directory: Path) -> None:
        """Write the tables and their sidecars into `directory` and, unless the text is masked, copy the images."""
        tables = {"screens": self.screens, **{f"areas-{layer}": areas for layer, areas in self.areas.items()}}
        for name, table in tables.items():
            write_tsv(directory / f"{name}.tsv", table)
            sidecar = describe_columns(name.partition("-")[0], table, USER_COLUMN_DEFINITION)
            write_json(directory / f"{name}.json", sidecar)
        if self.is_masked:
            return
        for screen, relative_path in zip(self._build_screens, self.screens["stim_file"], strict=True):
            (directory / relative_path).parent.mkdir(exist_ok=True)
            try:
                shutil.copyfile(screen.image_path, directory / relative_path)
            except FileNotFoundError as error:
                raise make_read_error(screen.image_path, error) from error

    def _contains_restricted_text(self, column: pd.Series) -> bool:
        """Return whether an item-sheet `column` may contain a local path or, when masking, the text."""
        if self.is_masked and masking.is_quoting_texts(
            str(column.name), self._restricted_texts.unique().tolist()
        ):
            return True
        if pd.api.types.is_numeric_dtype(column):
            return False
        values = column.astype("str")
        if self.is_masked and (
            not masking.is_factor(values[[screen.page == 1 for screen in self._build_screens]])
            or masking.has_quoting_label(values, self._restricted_texts)
        ):
            return True
        return any(re.search(_PATH_PATTERN, value) for value in values.dropna().unique())

    def _build_screen_table(self, documents: pd.DataFrame) -> pd.DataFrame:
        for column in LABEL_COLUMNS:
            if self.is_masked and masking.has_quoting_label(documents[column], self._restricted_texts):
                self.label_codes[column] = masking.assign_label_codes(column, documents[column].dropna())
                documents = documents.assign(**{column: documents[column].map(self.label_codes[column])})
        builds = documents.index.get_level_values(0).to_series(index=documents.index)
        pages = pd.Series([screen.page for screen in self._build_screens], documents.index)
        names = documents["item"] + ("_" + documents["condition"]).fillna("") + "_p" + pages.astype("str")
        if builds.nunique() > 1:
            names += "_" + builds
        screen_columns = {"screen": names, "page": pages, "build": builds}
        if not self.is_masked:
            screen_columns["stim_file"] = (
                builds + "/" + [screen.image_path.name for screen in self._build_screens]
            )
        documents = documents.rename(
            columns={name: f"user_{name}" for name in [*screen_columns, "stim_file"]}
        )
        return pd.concat([pd.DataFrame(screen_columns), documents], axis=1)

    def _iter_area_tables(self, layer: str) -> Iterator[pd.DataFrame]:
        for fingerprint, build in self.study_sessions.builds.items():
            if layer not in list_layers(build):
                continue
            areas = self.study_sessions.get_areas(fingerprint, layer)
            units = build_unit_table(build, layer, areas)[["screen", "unit", *UNIT_COLUMNS]]
            areas = areas[["screen", "unit", "line", "text", *BOX_COLUMNS]].merge(
                units, on=["screen", "unit"]
            )
            areas["screen"] = areas["screen"].map(self.get_build_screens(fingerprint)["screen"])
            areas = areas.dropna(subset="screen")
            if self.is_masked:
                masked_texts = areas["text"].map(masking.mask_characters)
                areas = areas.drop(columns=["lemma", "reading"]).assign(text=masked_texts)
            yield areas

    def _encode_regions(self) -> None:
        """Replace the region names by codes if any quotes its texts. A suffix, as in "head+1", is kept."""
        regions = self.areas["region"]
        stems = regions["region"].str.partition("+")[0]
        is_user_named = stems != "start"
        texts = regions["screen"].map(self._restricted_texts.set_axis(self.screens["screen"]))
        if masking.has_quoting_label(stems[is_user_named], texts[is_user_named]):
            stem_codes = masking.assign_label_codes("region", stems[is_user_named])
            self.label_codes["region"] = {
                label: stem_codes.get(stem, stem) + label.removeprefix(stem)
                for label, stem in zip(regions["region"], stems, strict=True)
            }
            self.areas = {
                layer: areas.assign(region=areas["region"].map(self.label_codes["region"]))
                for layer, areas in self.areas.items()
            }
