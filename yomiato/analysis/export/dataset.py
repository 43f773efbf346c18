"""Write a study as a BIDS dataset. Each file is built from named fields, so no other input data can leak into it."""

import filecmp
import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
import pandas as pd

from yomiato import __version__
from yomiato.analysis.export.formats import write_json, write_tsv
from yomiato.analysis.export.runs import write_session_runs
from yomiato.analysis.export.selection import select_shareable_sessions
from yomiato.analysis.export.stimuli import ExportedStimuli
from yomiato.analysis.fixations.manual_edits import EDIT_COLUMNS, EDITS_FILE_NAME, read_edits
from yomiato.analysis.results.codebook import describe_user_columns, get_column_definition
from yomiato.analysis.study_data.sessions import StudySessions, load_study_sessions
from yomiato.core.errors import Location, Problem
from yomiato.core.files import create_temporary_directory, move_path, write_text
from yomiato.core.output_directory import replace_outputs
from yomiato.core.progress import show_progress
from yomiato.core.tables import write_table
from yomiato.participants.profile import build_participant_table
from yomiato.study.paradigms import GAZE_METHODS, PARADIGMS
from yomiato.study.session_record import SessionRecord
from yomiato.study.study import Study

FORMAT_VERSION = 1
KEY_VERSION = 2
BIDS_VERSION = "1.11.1"


def write_dataset(
    study: Study, output_directory: Path, mask_text: bool, keep_excluded: bool
) -> list[Problem]:
    """Write the dataset into the validated `output_directory`, and return the problems."""
    study_sessions, problems = select_shareable_sessions(load_study_sessions(study), keep_excluded)
    sessions = study_sessions.sessions
    stimuli = ExportedStimuli(study_sessions, mask_text)
    subject_labels = build_subject_labels([session.plan.participant for session in sessions])
    with replace_outputs(output_directory) as staged:
        root = staged.directory
        stimuli.write(root / "stimuli")
        for session in show_progress(sessions, "Exporting"):
            problems += write_session_runs(root, subject_labels[session.plan.participant], session, stimuli)
        _write_participants(root, study_sessions, subject_labels)
        _write_analysis_settings(root / "code" / "analysis.json", stimuli)
        _write_edits(root / "code" / "edits.tsv", stimuli, subject_labels)
        _write_description(root, stimuli, sessions)
        # The key is stored first, so that no export exists without it.
        problems += _write_renaming_key(output_directory.resolve(), stimuli, subject_labels)
    if columns := ", ".join(stimuli.dropped_columns):
        message = f"column {columns} is omitted, since it may contain the text or a local path."
        problems.append(Problem("left-out", Location(name="the item sheet"), message, "warning"))
    return [*study_sessions.problems, *dict.fromkeys(problems)]


def build_subject_labels(participants: Sequence[str]) -> dict[str, str]:
    """Map each participant id to its BIDS label.

    Ids like p01 and p02 are kept. Any others may contain a name, a date or a student number, so they are replaced.
    """
    ids = sorted(set(participants))
    matches = [re.fullmatch(r"([A-Za-z]{0,3})[0-9]{1,3}", participant) for participant in ids]
    if all(matches) and len({match and match[1] for match in matches}) == 1:
        return dict(zip(ids, ids, strict=True))
    return {participant: f"r{number:03}" for number, participant in enumerate(ids, 1)}


def _write_participants(root: Path, study_sessions: StudySessions, subject_labels: Mapping[str, str]) -> None:
    participants = study_sessions.participants.set_index("participant").reindex(list(subject_labels))
    participants = participants.astype({"simulated": "boolean", "excluded": "boolean"})
    unvalidated = build_participant_table(study_sessions.study).set_index("participant")["unvalidated"]
    unvalidated = unvalidated.reindex(participants.index)
    if unvalidated.notna().any():
        participants = participants.assign(unvalidated=unvalidated)
    bids_ids = [f"sub-{label}" for label in subject_labels.values()]
    write_tsv(root / "participants.tsv", participants.set_axis(bids_ids).reset_index(names="participant_id"))
    user_definitions = describe_user_columns(study_sessions)
    sidecar = {
        column: {"Description": get_column_definition(column, "participants", user_definitions)}
        for column in participants
    }
    write_json(root / "participants.json", sidecar)


def _write_analysis_settings(path: Path, stimuli: ExportedStimuli) -> None:
    """Write the settings with which the study's analysis processes the raw data."""
    settings = stimuli.study_sessions.study.settings
    cleaning = settings.cleaning.model_dump(exclude_defaults=True)
    if stimuli.is_masked and "blink_regions" in cleaning:
        exported_regions = set(stimuli.areas["region"]["region"] if "region" in stimuli.areas else [])
        region_codes = stimuli.label_codes.get("region", {})
        regions = (region_codes.get(region, region) for region in cleaning["blink_regions"])
        cleaning["blink_regions"] = [region for region in regions if region in exported_regions]
    write_json(path, {"assign_lines": settings.analysis.assign_lines, "cleaning": cleaning})


def _write_edits(path: Path, stimuli: ExportedStimuli, subject_labels: Mapping[str, str]) -> None:
    """Write the manual edits, if there are any, with the exported participant and screen names."""
    study, screens = stimuli.study_sessions.study, stimuli.study_sessions.screens
    screens = screens.loc[screens["method"].isin(GAZE_METHODS), ["participant", "screen", "build"]]
    edits = read_edits(study.edits_directory / EDITS_FILE_NAME, screens)[EDIT_COLUMNS[1:]].merge(screens)
    if len(edits):
        screen_names = stimuli.screens["screen"].reindex(pd.MultiIndex.from_frame(edits[["build", "screen"]]))
        bids_ids = "sub-" + edits["participant"].map(subject_labels)
        write_tsv(path, edits.assign(participant=bids_ids, screen=screen_names.array).drop(columns="build"))


def _write_description(root: Path, stimuli: ExportedStimuli, sessions: Sequence[SessionRecord]) -> None:
    """Write dataset_description.json and the README."""
    title, is_simulated = stimuli.study_sessions.study.settings.title, sessions[0].plan.simulated
    if stimuli.is_masked or not title:
        title = "A reading study"
    if is_simulated:
        title = f"SIMULATED: {title}"
    description = {
        "Name": title,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "yomiato", "Version": __version__}],
        "ExportVersion": FORMAT_VERSION,
        "Simulated": is_simulated,
        "TextMasked": stimuli.is_masked,
    }
    write_json(root / "dataset_description.json", description)
    methods = {session.plan.method for session in sessions}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    readme = environment.get_template("readme.jinja").render(
        title=" ".join(title.split()),
        is_simulated=is_simulated,
        is_masked=stimuli.is_masked,
        paradigms=[paradigm for method, paradigm in PARADIGMS.items() if method in methods],
        has_edits=(root / "code" / "edits.tsv").exists(),
    )
    write_text(root / "README", readme)


def _write_renaming_key(
    output_directory: Path, stimuli: ExportedStimuli, subject_labels: Mapping[str, str]
) -> list[Problem]:
    """Write the original value of every replaced id and label to private/, and warn if there are any."""
    participant_codes = {original: code for original, code in subject_labels.items() if original != code}
    codes_by_column = {"participant": participant_codes} | stimuli.label_codes
    rows = [
        {"export": code, column: original}
        for column, codes in codes_by_column.items()
        for original, code in codes.items()
    ]
    if not rows:
        return []
    key = pd.DataFrame(rows).assign(directory=str(output_directory), version=KEY_VERSION)
    path = _store_key(
        key, stimuli.study_sessions.study.private_directory / "export-keys", output_directory.name
    )
    columns = ", ".join(column for column, codes in codes_by_column.items() if codes)
    message = f"is the key to the codes that replace {columns}, whose values could identify a participant or a text."
    return [Problem("renamed", Location(path), message, "warning")]


def _store_key(key: pd.DataFrame, directory: Path, name: str) -> Path:
    """Write `key` under `name`, or with the first free number after it. An identical earlier key is reused."""
    stems = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    with create_temporary_directory(directory) as temporary_directory:
        write_table(key, new_path := temporary_directory / "key.csv")
        paths = (directory / f"{stem}.csv" for stem in stems)
        path = next(path for path in paths if not path.exists() or filecmp.cmp(path, new_path, shallow=False))
        if not path.exists():
            move_path(new_path, path)
    return path
