"""A slow reference implementation of the reading measures, which follows their definitions literally."""

import itertools

import pandas as pd

from yomiato.analysis.measures.eye_tracking import MEASURES, POSITION_MEASURES

COMPARED_MEASURES = [name for name in MEASURES if name not in POSITION_MEASURES]
UNIT_KEYS = ["participant", "screen", "unit"]


def _find_unit(fixation, areas):
    if hasattr(fixation, "unit"):
        return None if pd.isna(fixation.unit) else fixation.unit
    matches = [
        a for a in areas if a["left"] <= fixation.x < a["right"] and a["top"] <= fixation.y < a["bottom"]
    ]
    matches.sort(key=lambda a: ((a["right"] - a["left"]) * (a["bottom"] - a["top"]), a["unit"]))
    return matches[0]["unit"] if matches else None


def _compute_unit_measures(unit, scanpath):
    """Return the measures of `unit`. `scanpath` is one trial's (unit or None, duration) pairs in time order."""
    on_text = [(u, d) for u, d in scanpath if u is not None]
    reached = any(u >= unit for u, _ in on_text)
    runs = [[d for _, d in run] for u, run in itertools.groupby(scanpath, key=lambda f: f[0]) if u == unit]
    if not runs:
        return {"total_ms": 0, "fixation_count": 0, "run_count": 0, "skipped": True, "reached": reached}
    first_index = [u for u, _ in on_text].index(unit)
    skipped = any(u > unit for u, _ in on_text[:first_index])
    regression_path = list(itertools.takewhile(lambda f: f[0] <= unit, on_text[first_index:]))
    after_first_run = on_text[first_index + len(runs[0]) :]
    total, first_pass = sum(map(sum, runs)), sum(runs[0])
    measures = {
        "first_pass_ms": first_pass,
        "total_ms": total,
        "regression_path_ms": sum(d for _, d in regression_path),
        "skipped": skipped,
        "reached": reached,
        "initial_fixation_ms": runs[0][0],
        "second_pass_ms": total - first_pass,
        "rereading_ms": total if skipped else total - first_pass,
        "fixation_count": sum(map(len, runs)),
        "run_count": len(runs),
        "regression_in": any(b == unit and a > unit for (a, _), (b, _) in itertools.pairwise(on_text)),
    }
    if not skipped:
        measures |= {
            "gaze_ms": first_pass,
            "go_past_ms": measures["regression_path_ms"],
            "first_fixation_ms": runs[0][0],
            "single_fixation_ms": first_pass if len(runs[0]) == 1 else None,
            "right_bounded_ms": sum(d for u, d in regression_path if u == unit),
            "regression_out": bool(after_first_run) and after_first_run[0][0] < unit,
        }
    return measures


def compute_reference_measures(fixations, areas):
    rows = []
    for (participant, screen), trial in fixations.groupby(["participant", "screen"]):
        trial_areas = areas[areas["screen"] == screen]
        if "participant" in areas:
            trial_areas = trial_areas[trial_areas["participant"] == participant]
        boxes = trial_areas.to_dict("records")
        scanpath = [(_find_unit(f, boxes), f.duration_ms) for f in trial.sort_values("start_ms").itertuples()]
        for unit in sorted(set(trial_areas["unit"])):
            measures = _compute_unit_measures(unit, scanpath)
            rows.append({"participant": participant, "screen": screen, "unit": unit, **measures})
    return pd.DataFrame(rows, columns=[*UNIT_KEYS, *COMPARED_MEASURES])


def assert_same_measures(actual, expected):
    def normalize_table(table):
        return table.set_index(UNIT_KEYS)[COMPARED_MEASURES].astype(float).sort_index()

    pd.testing.assert_frame_equal(normalize_table(actual), normalize_table(expected), check_index_type=False)
