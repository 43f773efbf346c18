"""Load a study's session journals and builds, and tabulate its screens and responses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from yomiato.analysis.measures.metadata import look_up_documents, mark_practice_rows
from yomiato.analysis.measures.registry import import_paradigm_measures
from yomiato.analysis.measures.responses import SESSION_COLUMNS, build_response_rows, compute_accuracy
from yomiato.analysis.quality.exclusion_rules import flag_rows
from yomiato.analysis.study_data.browser import add_browser_columns
from yomiato.analysis.study_data.revised_builds import (
    RevisedBuild,
    load_revised_builds,
    read_current_documents,
)
from yomiato.core.errors import Location, Problem, raise_errors
from yomiato.participants.profile import build_profile_table
from yomiato.stimuli.build import Build
from yomiato.stimuli.covariates.columns import build_document_table
from yomiato.stimuli.covariates.registry import CovariateRegistry
from yomiato.stimuli.units import LAYERS, get_area_table, list_layers
from yomiato.study.data_verification import verify_data
from yomiato.study.paradigms import MethodName
from yomiato.study.session_record import SessionRecord, read_sessions
from yomiato.study.study import Study

INTERRUPTED = "seen before, in an interrupted trial"
EXCLUDED_PARTICIPANT = "participant excluded"
_SCREEN_COLUMNS = [*SESSION_COLUMNS, "trial", "screen", "screen_order", "screen_ms", "interrupted"]


@dataclass(frozen=True, eq=False)
class StudySessions:
    """What a study presented, to whom and when. It reads no recording.

    Attributes
    ----------
    study
        The study.
    sessions
        Every session that has begun, by participant.
    builds
        The presented builds by name, updated with the item sheet's later changes to the same texts.
    covariates
        The sources of covariates for units.
    participants
        One row per participant, with the public traits.
    documents
        The item, condition and user columns of each screen, indexed by build and screen. Unlike those in
        `builds`, its names follow a rename in the item sheet.
    screens
        One row per finished screen. `excluded` has the reasons that do not depend on cleaning settings.
    responses
        One row per answered question.
    problems
        The warnings about the journals and the item sheet.
    """

    study: Study
    sessions: Sequence[SessionRecord]
    builds: Mapping[str, Build]
    covariates: CovariateRegistry
    participants: pd.DataFrame
    documents: pd.DataFrame
    screens: pd.DataFrame
    responses: pd.DataFrame
    problems: tuple[Problem, ...]

    @property
    def layers(self) -> list[str]:
        """The layers that any build has."""
        present = {layer for build in self.builds.values() for layer in list_layers(build)}
        return [layer for layer in LAYERS if layer in present]

    def get_sessions(self, method: MethodName) -> list[SessionRecord]:
        """Return the sessions of `method` that have a finished screen."""
        return [session for session in self.sessions if session.plan.method == method and session.screens]

    def get_areas(self, build: str, layer: str) -> pd.DataFrame:
        """Return the interest areas in `layer` of the build named `build`."""
        return get_area_table(self.builds[build], layer)

    def is_practice(self, table: pd.DataFrame) -> np.ndarray:
        """Return True for each row of `table` whose `build` and `screen` belong to a practice trial."""
        return mark_practice_rows(self.documents, table)


def load_study_sessions(study: Study, sessions: Sequence[SessionRecord] | None = None) -> StudySessions:
    """Read the builds, roster and item sheet of `study`, for `sessions` or else for all its sessions."""
    sessions, problems = _read_verified_sessions(study) if sessions is None else (sessions, [])
    message = "the session is unfinished. Its finished screens are used."
    problems += [
        Problem("unfinished", Location(session.directory), message, "warning")
        for session in sessions
        if not session.is_finished
    ]
    current_documents = read_current_documents(study)
    revised_builds, sheet_problems = load_revised_builds(study, sessions, current_documents)
    builds = {name: revised.build for name, revised in revised_builds.items()}
    participants, documents = build_profile_table(study), _index_documents(revised_builds)
    responses = build_response_rows(sessions, builds)
    screens = _build_screen_table(sessions, builds, documents)
    session_keys = ["participant", "method"]
    screens = screens.assign(
        trial_accuracy=compute_accuracy(responses, screens, [*session_keys, "trial"]),
        session_accuracy=compute_accuracy(
            responses[~mark_practice_rows(documents, responses)], screens, session_keys
        ),
    )
    excluded_ids = participants.loc[participants["excluded"], "participant"]
    screen_masks = {
        EXCLUDED_PARTICIPANT: screens["participant"].isin(excluded_ids),
        INTERRUPTED: screens["interrupted"],
    }
    responses = flag_rows(responses, {EXCLUDED_PARTICIPANT: responses["participant"].isin(excluded_ids)})
    return StudySessions(
        study,
        sessions,
        builds,
        CovariateRegistry(study, current_documents),
        participants,
        documents,
        add_browser_columns(flag_rows(screens, screen_masks), sessions, study.settings.web),
        add_browser_columns(responses, sessions, study.settings.web),
        (*problems, *sheet_problems, *_check_second_readings(study, screens, documents)),
    )


def _read_verified_sessions(study: Study) -> tuple[list[SessionRecord], list[Problem]]:
    """Return every session, and the warnings about data/. Each recording is verified later, when it is read."""
    problems = verify_data(study)
    raise_errors(problems)
    return read_sessions(study), problems


def _index_documents(revised_builds: Mapping[str, RevisedBuild]) -> pd.DataFrame:
    documents = {}
    for name, revised in revised_builds.items():
        for screen in revised.build.screens.values():
            item, condition = revised.result_keys[screen.document.key]
            documents[name, screen.name] = replace(screen.document, item=item, condition=condition)
    index = pd.MultiIndex.from_tuples(list(documents), names=["build", "screen"])
    return build_document_table(list(documents.values())).set_axis(index)


def _build_screen_table(
    sessions: Sequence[SessionRecord], builds: Mapping[str, Build], documents: pd.DataFrame
) -> pd.DataFrame:
    rows = [row for session in sessions for row in _iterate_screen_rows(session)]
    screens = pd.DataFrame(rows, columns=[*_SCREEN_COLUMNS, "at"])
    screens["item"] = look_up_documents(documents[["item"]], screens)["item"]
    by_time = screens.sort_values(
        "at", key=lambda at: pd.to_datetime(at, utc=True, format="ISO8601"), kind="stable"
    )
    session_order = by_time.groupby("participant")["method"].transform(
        lambda methods: pd.factorize(methods)[0] + 1
    )
    first_method = by_time.groupby(["participant", "item"])["method"].transform("first").sort_index()
    character_counts = {
        (name, screen.name): sum(not character.text.isspace() for character in screen.characters)
        for name, build in builds.items()
        for screen in build.screens.values()
    }
    characters = [character_counts[key] for key in zip(screens["build"], screens["screen"], strict=True)]
    minutes = screens["screen_ms"].where(screens["screen_ms"] > 0) / 60_000
    return screens[_SCREEN_COLUMNS].assign(
        session_order=session_order.astype(int),
        read_before=screens["method"] != first_method,
        characters=characters,
        characters_per_min=characters / minutes,
    )


def _iterate_screen_rows(session: SessionRecord) -> Iterator[tuple[object, ...]]:
    plan, attempt_counts = session.plan, session.attempt_counts
    measures = import_paradigm_measures(plan.method)
    session_values = [getattr(plan, name) for name in SESSION_COLUMNS]
    for screen_order, entry in enumerate(session.screens, 1):
        trial, screen = entry["trial"], entry["step"]
        duration_ms, is_interrupted = measures.get_screen_duration_ms(entry), attempt_counts[screen] > 1
        yield *session_values, trial, screen, screen_order, duration_ms, is_interrupted, entry["at"]


def _check_second_readings(study: Study, screens: pd.DataFrame, documents: pd.DataFrame) -> list[Problem]:
    screens = screens[screens["read_before"]]
    is_real_reading = ~screens["simulated"].to_numpy(bool) & ~mark_practice_rows(documents, screens)
    if not is_real_reading.any():
        return []
    participants = ", ".join(screens.loc[is_real_reading, "participant"].unique())
    message = (
        f"participant {participants} read the same items by both methods. Second readings have read_before "
        "set, and are kept. order.split_methods gives each method its own items."
    )
    return [Problem("read-twice", Location(study.data_directory), message, "warning")]
