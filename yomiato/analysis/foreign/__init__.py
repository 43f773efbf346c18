"""Sources of data that other programs recorded."""

from yomiato.analysis.foreign.gaze import measure_gaze, read_gaze

__all__ = ["measure_gaze", "read_gaze"]
