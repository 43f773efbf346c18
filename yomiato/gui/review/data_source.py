"""The data of a review: `ReadingData` from a study or from other programs' files, with its images and samples."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.stages import (
    apply_edits,
    assign_fixation_lines,
    clean_fixations,
    map_fixations,
)
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.foreign.eye_doctor_regions import is_region_file
from yomiato.analysis.foreign.gaze import (
    collect_gaze_paths,
    find_other_edit_files,
    get_default_edits_path,
    read_gaze,
)
from yomiato.analysis.foreign.trial_variables import add_trial_design
from yomiato.analysis.measures.layer_measures import compute_layer_measures
from yomiato.analysis.measures.metadata import look_up_documents
from yomiato.analysis.pipeline import process_fixations
from yomiato.analysis.quality.exclusion_rules import is_counted
from yomiato.analysis.quality.exclusions import select_applicable_rules
from yomiato.analysis.reading_data import ReadingData, get_area_keys
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.core.errors import Location, ProblemsError, YomiatoError
from yomiato.gui.review.screen_images import (
    PositionedImage,
    load_build_image,
    load_named_image,
    read_image_messages,
)
from yomiato.recordings.paths import get_recording_stem
from yomiato.recordings.read import is_recording, read_recording
from yomiato.study.settings.study import StudySettings
from yomiato.study.study import Study

type ScreenKey = tuple[str, str]
"""Participant and screen."""


class RecordingOffset(NamedTuple):
    """The file that holds a screen's samples, and the time in it from which the screen's fixations are counted."""

    path: Path
    origin_ms: float


class ReviewDataSource:
    """The input of a review, and the analysis stages that turn it and a table of edits into what is drawn.

    Attributes
    ----------
    data
        The data after line assignment, before any edit or cleaning.
    screens
        The tracked screens in recording order, with their quality metrics and exclusions when they were loaded.
    keys
        The key of each row of `screens`.
    problems
        The problems of the source and of the stages, as `analyze` reports them.
    input_paths
        Other programs' files that were read. It is empty for a study.
    """

    def __init__(
        self,
        title: str,
        data: ReadingData,
        settings: StudySettings,
        load_image: Callable[[ScreenKey], PositionedImage | None],
        find_recording: Callable[[ScreenKey], RecordingOffset | None],
        input_paths: Sequence[Path] = (),
    ) -> None:
        assert data.edits_path
        self.title, self.edits_path, self.input_paths = title, data.edits_path, input_paths
        self.load_image, self._find_recording, self._cleaning = load_image, find_recording, settings.cleaning
        self.data = assign_fixation_lines(data, use_model=settings.analysis.assign_lines)
        processed = process_fixations(self.data, self._cleaning)
        self.screens, self.problems = processed.tracked_screens, processed.problems
        self.keys: list[ScreenKey] = list(self.screens[TRIAL_KEYS].itertuples(index=False, name=None))
        self.layers = data.layers
        self._screen_indices = {key: index for index, key in enumerate(self.keys)}
        self._screen_numbers = (self.screens.groupby("participant").cumcount() + 1).tolist()
        self._screen_table = self.screens[self.data.screens.columns]
        self._tracking_table = self.screens[self.data.tracking.columns]
        self._fixation_indices = self.data.fixations.groupby(TRIAL_KEYS).indices
        self._area_indices: dict[str, dict[tuple[str, ...], np.ndarray]] = {}

    @classmethod
    def from_study(cls, study: Study) -> Self:
        """Load a study's eye-tracking sessions, as `analyze` does."""
        sessions = load_study_sessions(study)
        gaze_sessions = [session for session in sessions.sessions if session.paradigm.records_gaze]
        if not any(session.screens for session in gaze_sessions):
            raise YomiatoError(
                "no screen has been read under the eye tracker, so there is nothing to review. "
                "Use `yomiato run` or `yomiato simulate` with --method eye first.",
                "no-screens",
                Location(study.data_directory),
            )
        data = load_study_data(sessions)
        screens = data.tracked_screens.set_index(TRIAL_KEYS)[["build", "onset_ms"]].to_dict("index")

        def load_image(key: ScreenKey) -> PositionedImage | None:
            return load_build_image(sessions.builds[screens[key]["build"]], key[1])

        def find_recording(key: ScreenKey) -> RecordingOffset:
            session = next(session for session in gaze_sessions if session.plan.participant == key[0])
            name = next(entry["recording"] for entry in session.screens if entry["step"] == key[1])
            return RecordingOffset(session.recordings[name], screens[key]["onset_ms"])

        title = study.settings.title or study.directory.resolve().name
        return cls(title, data, study.settings, load_image, find_recording)

    @classmethod
    def from_files(
        cls,
        paths: Sequence[Path],
        edits_path: Path | None = None,
        settings: StudySettings | None = None,
        **gaze_options: Any,
    ) -> Self:
        """Load other programs' recordings or fixation tables, as `analyze-files` does.

        `edits_path` defaults to the file that `analyze-files` reads for `paths`. `gaze_options` go to `read_gaze`.
        """
        # Only cleaning rules need the trial variables and the quality metrics, for which every sample is read.
        has_settings = settings is not None
        settings = settings or StudySettings()
        data = read_gaze(
            paths,
            by_position=settings.analysis.assign_lines,
            with_quality=has_settings,
            edits=edits_path or get_default_edits_path(paths),
            **gaze_options,
        )
        _require_positions(data, paths[0])
        areas_path = gaze_options.get("areas")
        files = collect_gaze_paths(paths, bool(areas_path and is_region_file(areas_path)))[0]
        if not edits_path:
            data = data.add_problems(*find_other_edit_files(files, get_default_edits_path(paths)))
        if has_settings:
            data = add_trial_design(data, {})
            cleaning, problems = select_applicable_rules(data, settings.cleaning)
            data, settings = data.add_problems(*problems), settings.model_copy(update={"cleaning": cleaning})
        recordings = {get_recording_stem(path): path for path in files if is_recording(path)}
        image_messages = read_image_messages(recordings)

        def load_image(key: ScreenKey) -> PositionedImage | None:
            return (
                load_named_image(image_messages[key], recordings[key[0]].parent)
                if key in image_messages
                else None
            )

        def find_recording(key: ScreenKey) -> RecordingOffset | None:
            return RecordingOffset(recordings[key[0]], 0) if key[0] in recordings else None

        title = paths[0].name if len(paths) == 1 else f"{paths[0].name} and {len(paths) - 1} more"
        input_paths = [*files, *filter(None, [areas_path])]
        return cls(title, data, settings, load_image, find_recording, input_paths)

    def get_screen(self, key: ScreenKey) -> pd.Series:
        """Return a screen's row of `screens`."""
        return self.screens.iloc[self._screen_indices[key]]

    def get_screen_label(self, key: ScreenKey, shows_conditions: bool) -> str:
        """Return a screen's name, which may hold its condition, or else its position in the participant's data."""
        return key[1] if shows_conditions else f"#{self._screen_numbers[self._screen_indices[key]]}"

    @cached_property
    def role_ranks(self) -> np.ndarray:
        """For each row of `screens`: 0 for an experimental item or an unknown role, 1 for a filler, 2 for practice."""
        documents = self.data.documents
        if self.input_paths and "practice" not in documents:
            # Variables that cannot be converted must not prevent a review.
            with suppress(YomiatoError):
                documents = add_trial_design(self.data, {}).documents
        roles = look_up_documents(documents.reindex(columns=["role"]), self.screens)["role"]
        return np.select([roles.isin(["filler"]), roles.isin(["practice"])], [1, 2], 0)

    def get_areas(self, key: ScreenKey, layer: str | None = None) -> pd.DataFrame:
        """Return a screen's areas in `layer`. The default is the first layer, which covers every line."""
        layer = layer or self.layers[0]
        areas = self.data.areas[layer]
        columns = get_area_keys(areas)
        if layer not in self._area_indices:
            self._area_indices[layer] = areas.groupby(columns).indices
        screen_index = self._screen_indices[key]
        area_key = tuple(self.screens[column].iat[screen_index] for column in columns)
        return areas.iloc[self._area_indices[layer].get(area_key, [])]

    def select_fixations(self, key: ScreenKey, fixations: pd.DataFrame) -> pd.DataFrame:
        """Return a screen's rows, indexed from 0, of `fixations`, which has the same rows as `data.fixations`."""
        return fixations.iloc[self._fixation_indices.get(key, [])].reset_index(drop=True)

    def compute_fixations(self, edits: pd.DataFrame, key: ScreenKey | None = None) -> pd.DataFrame:
        """Return the fixations of the screen `key`, or of every screen, after `edits` and cleaning."""
        data = self._select_screen(key, self.select_fixations(key, self.data.fixations)) if key else self.data
        return clean_fixations(apply_edits(replace(data, edits=edits)), self._cleaning).fixations

    def map_to_layer(self, fixations: pd.DataFrame, layer: str, key: ScreenKey | None = None) -> pd.DataFrame:
        """Add each fixation's area in `layer` to the result of `compute_fixations` for the same `key`."""
        if key:
            data = self._select_screen(key, fixations, layer)
        else:
            data = replace(self.data, fixations=fixations, areas={layer: self.data.areas[layer]})
        columns = [*TRIAL_KEYS, "start_ms", "duration_ms", "x", "line", "unit", "excluded", f"{layer}_area"]
        return map_fixations(data).fixations.filter(columns)

    def compute_screen_measures(self, key: ScreenKey, fixations: pd.DataFrame, layer: str) -> pd.DataFrame:
        """Return the measures of a screen's units in `layer`, from its `fixations` after `map_to_layer`."""
        index = self._screen_indices[key]
        # The areas are those of one screen, so they need no other key.
        areas = self.get_areas(key, layer).drop(columns=["build", "participant"], errors="ignore")
        screens = self._tracking_table.iloc[index : index + 1].filter([*TRIAL_KEYS, "has_units", "has_lines"])
        return compute_layer_measures(screens, fixations[is_counted(fixations)], areas, layer)

    def read_samples(self, key: ScreenKey, eye: str, start_ms: float, end_ms: float) -> pd.DataFrame:
        """Return `time_ms`, `x` and `y` on the fixations' clock. There are no rows if the source has no samples."""
        columns = {"time_ms": "time_ms", f"{eye}_x": "x", f"{eye}_y": "y"}
        if not (recording := self._find_recording(key)):
            return pd.DataFrame(columns=list(columns.values()), dtype=float)
        samples, origin_ms = _read_all_samples(recording.path), recording.origin_ms
        samples = samples.loc[
            samples["time_ms"].between(start_ms + origin_ms, end_ms + origin_ms), list(columns)
        ]
        return samples.rename(columns=columns).assign(time_ms=samples["time_ms"] - origin_ms)

    def _select_screen(
        self, key: ScreenKey, fixations: pd.DataFrame, layer: str | None = None
    ) -> ReadingData:
        """Return data with one screen and one layer, on which a stage is fast enough to follow a key press."""
        index = self._screen_indices[key]
        return ReadingData(
            screens=self._screen_table.iloc[index : index + 1],
            tracking=self._tracking_table.iloc[index : index + 1],
            fixations=fixations,
            areas={layer or self.layers[0]: self.get_areas(key, layer)},
            edits_path=self.edits_path,
        )


def _require_positions(data: ReadingData, path: Path) -> None:
    if not data.has_screens:
        raise ProblemsError(data.problems)
    if missing_columns := [column for column in ["x", "y"] if column not in data.fixations]:
        message = f"the fixations have no {' or '.join(missing_columns)}, so they cannot be drawn. Export both x and y."
        raise YomiatoError(message, "missing-positions", Location(path))
    areas = data.areas[data.layers[0]]
    if "left" not in areas or areas["left"].isna().any():
        message = "the areas have no boxes, so they cannot be drawn. Give a table that has them with --areas."
        raise YomiatoError(message, "missing-positions", Location(path))


@lru_cache(maxsize=1)
def _read_all_samples(path: Path) -> pd.DataFrame:
    return read_recording(path, samples=True).samples
