"""Read the trials of an EDF or ASC recording that another program made."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.periods import extract_periods
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.foreign.area_files import (
    expand_areas,
    match_area_reference,
    require_boxes,
    select_area_files,
)
from yomiato.analysis.foreign.area_sets import split_by_area_sets
from yomiato.analysis.foreign.data_viewer import ImportedTable
from yomiato.analysis.foreign.file_tables import (
    FileTables,
    create_trial_warning,
    merge_variables,
    rename_variables,
    select_screens_with_areas,
    select_trial_variables,
    select_valid_screens,
)
from yomiato.analysis.foreign.identity import IS_COMPLETE, IS_POSITION, NAME
from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.recordings.batch import deserialize_problems, serialize_problems
from yomiato.recordings.cache import TableDict
from yomiato.recordings.eyelink.interest_areas import (
    FILE_PATTERN,
    map_points_to_shapes,
    merge_characters_into_words,
    resolve_areas,
    select_area_messages,
)
from yomiato.recordings.eyelink.trials import find_trial_periods
from yomiato.recordings.paths import get_recording_stem
from yomiato.recordings.read import read_recording

# The TRIALID of UMass EyeTrack: a kind, the condition, the item, and the number of a dependent screen.
EYETRACK_TRIAL_ID = r"^(?P<kind>[A-Z])(?P<condition>\d+)I(?P<item>\d+)D(?P<dependent>\d{1,3})$"
EYETRACK_ROLES = {"P": "practice", "F": "filler"}


def reduce_trials(
    path: Path, start: str | None, end: str | None, eye: str | None, with_quality: bool
) -> TableDict:
    """Return the cacheable tables of a recording. Its .ias files can change independently, so are read later."""
    recording = read_recording(path, samples=with_quality)
    periods = find_trial_periods(recording, start, end)
    fixations, tracking = extract_periods(
        recording,
        periods.dropna(subset=["start_ms", "end_ms"]),
        clip=bool(start),
        eye=eye,
        with_quality=with_quality,
    )
    return {
        "periods": periods.assign(simulated=recording.simulated),
        "fixations": fixations,
        "tracking": tracking,
        "area_messages": select_area_messages(recording),
        "variables": recording.variables[["trial", "name", "value"]],
        "problems": serialize_problems(recording.problems),
    }


def build_recording_tables(
    path: Path,
    tables: TableDict,
    area_table: ImportedTable | None,
    words: bool,
    period_messages: list[str],
    columns: Mapping[str, str],
) -> FileTables:
    """Combine the `tables` from `reduce_trials` with the areas in `area_table`, or those that they name."""
    participant, fixations = get_recording_stem(path), tables["fixations"]
    trials, problems = _select_bounded_trials(path, tables, period_messages)
    trials = trials.merge(tables["tracking"], "left").assign(participant=participant)
    if area_table:
        require_boxes(area_table, path)
        variables = _build_variables(tables, trials)
        names = _get_area_names(path, tables, trials, rename_variables(variables, columns), area_table)
        areas = expand_areas(trials[TRIAL_KEYS], area_table, names)
        variables = merge_variables(
            variables, trials, select_trial_variables(area_table, areas.pop("row"), areas)
        )
    else:
        areas, errors = resolve_areas(tables["area_messages"], trials.drop_duplicates("trial"), path)
        failed_trials = trials.loc[trials["screen"].isin([error.location.trial for error in errors]), "trial"]
        trials = trials[~trials["trial"].isin(failed_trials)]
        if words:
            areas = merge_characters_into_words(areas)
        trials, areas, fixations = split_by_area_sets(trials, areas, fixations)
        areas = areas.assign(participant=participant)
        variables = _build_variables(tables, trials)
        problems += _summarize_area_errors(path, errors)
    trials, problems = select_screens_with_areas(trials, areas, path, problems)
    variables = trials[TRIAL_KEYS].join(rename_variables(variables, columns))
    if (is_split := trials.duplicated("trial", keep=False)).any():
        variables["period"] = (trials.groupby("trial").cumcount() + 1).astype("str")
        predicate = "show several texts or change their areas, so each period is a screen"
        names = trials.loc[is_split, "screen"].tolist()
        problems.append(create_trial_warning("several-periods", path, names, predicate))
    # A table of areas that is the same for every participant says which text a name stands for.
    is_listed = area_table is not None and not area_table.is_report and "participant" not in area_table.rows
    variables[NAME] = trials["screen"].str.replace(r"#\d+", "", regex=True)
    variables[IS_POSITION] = _is_counter(tables["periods"]["trial_id"]) and not is_listed
    variables[IS_COMPLETE] = True
    fixations, shaped_screens = _map_to_shapes(trials[TRIAL_KEYS].merge(fixations), areas)
    screens = trials[[*TRIAL_KEYS, "simulated"]].assign(
        screen_ms=trials["end_ms"] - trials["start_ms"],
        has_units=trials["screen"].isin(shaped_screens),
        has_lines=False,
        **trials[tables["tracking"].columns.drop("screen")],
    )
    return FileTables(fixations, areas, screens, variables, problems)


def _is_counter(trial_ids: pd.Series) -> bool:
    """Return whether `trial_ids` count up, apart from a restart at a new block, as presentation positions do."""
    if trial_ids.str.match(EYETRACK_TRIAL_ID).all():
        return False
    numbers = trial_ids.drop_duplicates().str.extract(r"(\d{1,15})\D*$")[0].astype(float)
    return not numbers.hasnans and (numbers.diff() > 0).sum() >= 0.8 * (len(numbers) - 1)


def _build_variables(tables: TableDict, trials: pd.DataFrame) -> pd.DataFrame:
    """Return the variables of each row of `trials`: a trial's last value, or one value for each of its periods."""
    rows = tables["variables"]
    last_values = rows.drop_duplicates(["trial", "name"], keep="last").pivot(index="trial", columns="name")
    values = last_values["value"].rename_axis(columns=None) if len(rows) else pd.DataFrame()
    variables = values.reindex(trials["trial"]).set_axis(trials.index)
    if 0 in values.index:
        # A variable that is sent only before the first trial describes the session.
        session = values.loc[0][values.count() == 1].dropna()
        variables = variables.assign(**session.to_dict())
    if trials["trial"].duplicated().any() and len(rows):
        groups = rows.groupby(["trial", "name"])["value"]
        is_per_period = groups.transform("size") == rows["trial"].map(trials["trial"].value_counts())
        by_period = rows.assign(index=groups.cumcount())[is_per_period]
        keys = pd.MultiIndex.from_arrays([trials["trial"], trials.groupby("trial").cumcount()])
        by_period = by_period.pivot(index=["trial", "index"], columns="name", values="value")
        variables.update(by_period.reindex(keys).set_axis(trials.index))
    ids = trials["trial_id"].str.extract(EYETRACK_TRIAL_ID)
    if ids["kind"].notna().any() and "item" not in variables:
        is_item = ~ids["kind"].isin(EYETRACK_ROLES)
        variables = variables.assign(
            item=ids["item"].where(is_item, ids["kind"] + ids["item"]),
            condition=ids["condition"].where(is_item),
            role=ids["kind"].map(EYETRACK_ROLES).fillna("item"),
            period=(ids["dependent"].astype(float).astype("Int64") + 1).astype("str"),
        )
    return variables


def _get_area_names(
    path: Path, tables: TableDict, trials: pd.DataFrame, variables: pd.DataFrame, area_table: ImportedTable
) -> pd.Series:
    """Return the name in `area_table` of each row of `trials`."""
    if area_table.is_report:
        return trials["trial"].astype("str")
    listed = set(area_table.rows["screen"].unique()) if "screen" in area_table.rows else set()
    names = trials["screen"].where(trials["screen"].isin(listed), trials["trial_id"])
    if not area_table.path.is_dir():
        return names
    files = {
        trial: match_area_reference(match[1], get_recording_stem(path), listed)
        for trial, text in tables["area_messages"][["trial", "text"]].to_numpy()
        if (match := FILE_PATTERN.fullmatch(text))
    }
    candidates = variables.assign(**{"area file": trials["trial"].map(files), "TRIALID": names})
    return select_area_files(candidates, area_table, path)


def _select_bounded_trials(
    path: Path, tables: TableDict, period_messages: list[str]
) -> tuple[pd.DataFrame, list[Problem]]:
    trials, problems = tables["periods"], deserialize_problems(tables["problems"])
    if trials.empty:
        message = "nothing was recorded in this file. Leave it out."
        raise YomiatoError(message, "empty-recording", Location(path))
    is_repeat = trials["screen"].str.contains("#") & (trials["screen"] != trials["trial_id"])
    if names := trials.loc[is_repeat, "screen"].tolist():
        problems.append(
            create_trial_warning("repeated-trial", path, names, "repeat a TRIALID, and are kept apart")
        )
    is_bounded = trials["start_ms"].notna() & trials["end_ms"].notna()
    defect = f"lack the messages {' and '.join(period_messages)}"
    return select_valid_screens(trials, is_bounded, path, problems, defect, "Check their spelling.")


def _summarize_area_errors(path: Path, errors: list[Problem]) -> list[Problem]:
    if len(errors) < 2:
        return errors
    message = f"the areas of {len(errors) - 1} more trials cannot be read. All are left out."
    return [errors[0], Problem("bad-areas", Location(path), message)]


def _map_to_shapes(fixations: pd.DataFrame, areas: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add `unit` on the screens that have an ellipse or a freehand area, and return the names of those."""
    if "shape" not in areas:
        return fixations, []
    screens = areas.loc[areas["shape"].isin(["ellipse", "freehand"]), "screen"].unique().tolist()
    units = np.full(len(fixations), np.nan)
    for screen in screens:
        rows = (fixations["screen"] == screen).to_numpy()
        x, y = fixations.loc[rows, ["x", "y"]].to_numpy().T
        units[rows] = map_points_to_shapes(x, y, areas[areas["screen"] == screen])
    return (fixations.assign(unit=units) if screens else fixations), screens
