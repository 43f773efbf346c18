"""Write small tables of gaze data, and measure them."""

from tests.support.recording_factory import write_lines
from yomiato.analysis.foreign import measure_gaze, read_gaze

TRIAL = "RECORDING_SESSION_LABEL TRIAL_INDEX"
FIXATION = "CURRENT_FIX_DURATION CURRENT_FIX_INTEREST_AREA_ID"


def write_report_file(path, *rows):
    """Write `rows`, whose cells are separated by spaces, as a tab-separated file."""
    return write_lines(path, *(row.replace(" ", "\t") for row in rows))


def measure_files(*paths, **options):
    return measure_gaze(read_gaze(paths, **options))


def format_problems(*paths, **options):
    return "\n".join(map(str, read_gaze(paths, **options).problems))


def format_areas(text):
    """Return an area of 100 px for each word of `text`."""
    return [f"RECTANGLE {n} {100 * n - 100} 0 {100 * n} 50 {word}" for n, word in enumerate(text.split(), 1)]
