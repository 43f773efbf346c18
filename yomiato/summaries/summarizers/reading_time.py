"""Select sentences by one participant's reading times (Asahara, Kato and Imada, section 5.2)."""

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike
from yomiato.core.tables import read_table, require_columns, to_float_array
from yomiato.stimuli.text import Text
from yomiato.summaries.summarizers.document import Summary, SummaryDocument
from yomiato.summaries.tokens import tokenize

# In order of preference.
RESIDUAL_COLUMNS = [
    f"{measure}_residual_{scale}"
    for measure in ("first_pass", "gaze", "reading", "total")
    for scale in ("ms", "log")
]
REREADING_WEIGHT = 0.25
STATUS_WEIGHTS = {"new": 0.25, "acc": 0, "giv": -0.25}
PRIOR_UNIT_COUNT = 2
"""Each sentence mean includes this many average units, so that one long time cannot dominate a short sentence."""
_TIMES_LOCATION = Location(name="times")


def read_unit_times(path: PathLike) -> pd.DataFrame:
    """Read the columns of a results table that `summarize_by_reading_time` uses."""
    numeric_columns = ["start", "rereading_ms", *RESIDUAL_COLUMNS]
    label_columns = ["item", "condition", "excluded", "information_status"]
    table = read_table(path, ["participant", "text"], [*numeric_columns, *label_columns])
    return table.rows[["text"]].assign(
        **{name: table.parse_labels(name) for name in ["participant", *label_columns] if name in table.rows},
        **{name: table.parse_numbers(name) for name in numeric_columns if name in table.rows},
    )


def summarize_by_reading_time(
    document: SummaryDocument,
    *,
    times: pd.DataFrame | PathLike,
    participant: str | None = None,
    item: str | None = None,
    condition: str | None = None,
) -> Summary:
    """Select sentences by descending mean interest. Sentences with no valid time come last."""
    if len(document.texts) > 1:
        message = f"Reading times apply to one text, got {len(document.texts)}. Summarize one text at a time."
        raise YomiatoError(message, "multiple-documents")
    document.require_capacity()
    times = times if isinstance(times, pd.DataFrame) else read_unit_times(times)
    require_columns(times, ["text"], _TIMES_LOCATION)
    # Interest is standardized over all of the participant's items.
    rows = _select_level(times, "participant", participant)
    rows = rows.assign(interest=_compute_interest(rows))
    rows = _select_level(_select_level(rows, "item", item), "condition", condition)
    offsets = _find_unit_offsets(rows, document.texts[0])
    sentence_ends = [sentence.offset + len(sentence.string) for sentence in document.sentences]
    is_valid = rows["interest"].notna().to_numpy() & (offsets >= 0) & (offsets < sentence_ends[-1])
    if not is_valid.any():
        message = "every unit of this text is excluded or has no residual. Choose another participant."
        raise YomiatoError(message, "no-valid-times", _TIMES_LOCATION)
    sentence_indices = np.searchsorted(sentence_ends, offsets[is_valid], side="right")
    sums = np.bincount(sentence_indices, rows["interest"].to_numpy()[is_valid], len(sentence_ends))
    counts = np.bincount(sentence_indices, minlength=len(sentence_ends))
    weights = np.where(counts > 0, sums / (counts + PRIOR_UNIT_COUNT), -np.inf)
    return document.build_summary(document.select_within_budget(np.argsort(-weights, kind="stable").tolist()))


def _compute_interest(times: pd.DataFrame) -> np.ndarray:
    """Return the interest of each of one participant's units, in SDs of that participant's residuals."""
    residual_column = next((name for name in RESIDUAL_COLUMNS if name in times), None)
    if residual_column is None:
        raise YomiatoError(
            "no column of residuals, such as first_pass_residual_ms or reading_residual_ms. "
            "Give a table from `yomiato analyze`, or call yomiato.add_residuals first.",
            "missing-column",
            _TIMES_LOCATION,
        )
    residuals = to_float_array(times, residual_column, _TIMES_LOCATION)
    if "excluded" in times:
        is_included = times["excluded"].astype("str").fillna("").str.lower().isin(["", "false", "na"])
        residuals = np.where(is_included, residuals, np.nan)
    interest = _compute_z_scores(residuals)
    if "rereading_ms" in times:
        rereading = np.where(
            np.isnan(interest), np.nan, to_float_array(times, "rereading_ms", _TIMES_LOCATION)
        )
        interest += REREADING_WEIGHT * np.nan_to_num(_compute_z_scores(rereading))
    if "information_status" in times:
        coarse_tags = times["information_status"].astype("str").str[:3]
        interest += coarse_tags.map(STATUS_WEIGHTS).fillna(0).to_numpy(float)
    return interest


def _compute_z_scores(values: np.ndarray) -> np.ndarray:
    observed = values[~np.isnan(values)]
    return (values - observed.mean()) / (observed.std() or 1) if len(observed) else values.copy()


def _select_level(times: pd.DataFrame, column: str, level: str | None) -> pd.DataFrame:
    """Return the rows where `column` is `level`. If `level` is None, `column` must be constant."""
    if column not in times:
        return times
    ids = times[column].astype("str").fillna("")
    levels = ids.unique().tolist()
    hint = f"Give one of: {', '.join(levels[:20])}."
    if level is None:
        if len(levels) > 1:
            raise YomiatoError(f"there is more than one {column}. {hint}", "ambiguous-level", _TIMES_LOCATION)
        return times
    if str(level) not in levels:
        raise YomiatoError(f'there is no {column} "{level}". {hint}', "unknown-level", _TIMES_LOCATION)
    return times[ids == str(level)]


def _find_unit_offsets(rows: pd.DataFrame, text: Text) -> np.ndarray:
    """Return the offset of each row's unit in `text`. It is negative in a title that `text` lacks."""
    string, units = text.string, rows["text"].fillna("").astype(str).str.strip().tolist()
    if "start" not in rows:
        return _search_units_in_order(units, string)
    starts = to_float_array(rows, "start", _TIMES_LOCATION, allow_missing=False).astype(int)
    # A results table counts offsets from the body, and `text` may or may not start with the title.
    for shift in (0, string.find("\n") + 1):
        if all(
            _starts_with_unit(string[start : start + 4 * len(unit)], unit)
            for start, unit in zip(starts + shift, units, strict=True)
            if start >= 0
        ):
            return starts + shift
    message = "the units are not those of this text. Give the text that was presented, unchanged."
    raise YomiatoError(message, "text-mismatch", _TIMES_LOCATION)


def _starts_with_unit(string: str, unit: str) -> bool:
    string, unit = "".join(tokenize(string, "char")), "".join(tokenize(unit, "char"))
    # A unit with no letters is exempt, since a spreadsheet may reformat numbers and dates.
    return string.startswith(unit) or not any(map(str.isalpha, unit))


def _search_units_in_order(units: list[str], string: str) -> np.ndarray:
    offsets, end = [], 0
    for unit in units:
        if (offset := string.find(unit, end)) < 0:
            message = f'"{unit}" is not in the text after offset {end}. Give the text that was presented, unchanged.'
            raise YomiatoError(message, "text-mismatch", _TIMES_LOCATION)
        offsets.append(offset)
        end = offset + len(unit)
    return np.array(offsets, dtype=int)
