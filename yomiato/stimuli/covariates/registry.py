"""Join all of a study's covariates to the units of a build."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from yomiato.core.tables import Table
from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.columns import join_user_columns
from yomiato.stimuli.covariates.frequency import FrequencySource, compute_log_frequency, load_frequencies
from yomiato.stimuli.covariates.history import read_earlier_documents
from yomiato.stimuli.covariates.orthography import compute_orthography
from yomiato.stimuli.covariates.surprisal import compute_unit_surprisal, get_surprisal_options
from yomiato.stimuli.covariates.user_tables import (
    aggregate_by_unit,
    read_covariate_tables,
    reject_ambiguous_rows,
)
from yomiato.stimuli.documents import Document
from yomiato.stimuli.revisions import match_documents
from yomiato.stimuli.segmentation.dependencies import add_dependencies
from yomiato.stimuli.units import build_unit_table
from yomiato.study.study import Study

_LAGGED_COLUMNS = ["length", "log_frequency", "surprisal", "entropy", "pos", "dependents"]


class CovariateRegistry:
    """A study's covariate sources, each read once. `current_documents` are the item sheet's current rows."""

    def __init__(self, study: Study, current_documents: Sequence[Document]) -> None:
        self.study = study
        self.current_documents = {document.key: document for document in current_documents}

    @cached_property
    def frequencies(self) -> FrequencySource | None:
        """The word frequencies, or None if `analysis.frequency` is unset."""
        return load_frequencies(self.study)

    @cached_property
    def tables(self) -> list[Table]:
        """The tables in the study's `covariates` directory."""
        tables = read_covariate_tables(self.study)
        for table in tables:
            earlier_documents = read_earlier_documents(self.study, Path(str(table.location.path)))
            reject_ambiguous_rows(table, self.current_documents, earlier_documents)
        return tables

    def build_units(self, build: Build, layer: str, areas: pd.DataFrame) -> pd.DataFrame:
        """Return the unit table of `layer` with every covariate, and the previous unit's as `previous_*`."""
        if layer == "bunsetsu" and find_spec("ja_ginza"):
            documents = [
                replace(document, text=add_dependencies(document.text)) for document in build.documents
            ]
            build = replace(build, documents=tuple(documents))
        units = build_unit_table(build, layer, areas)
        if self.study.settings.analysis.surprisal:
            options = get_surprisal_options(self.study.settings.analysis, self.study.directory)
            units = units.join(compute_unit_surprisal(build, units, options))
        if self.frequencies is not None:
            units["log_frequency"] = compute_log_frequency(build, units, self.frequencies)
        lagged_columns = [column for column in _LAGGED_COLUMNS if column in units]
        built_in_count = len(units.columns)
        for table in self.tables:
            corrected_names = self.study.settings.analysis.corrected_texts
            revisions = match_documents(build.documents, self.current_documents.values(), corrected_names)
            units = join_user_columns(
                units, aggregate_by_unit(table, revisions, units, self.current_documents)
            )
        lagged_columns += units.columns[built_in_count:].tolist()
        previous = units.groupby("document")[lagged_columns].shift().add_prefix("previous_")
        # A user's covariate keeps its name, and replaces the computed one.
        orthography = compute_orthography(build, units).drop(columns=units.columns, errors="ignore")
        return pd.concat([units, orthography, previous], axis=1)
