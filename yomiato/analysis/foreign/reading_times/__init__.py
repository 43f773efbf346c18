"""Reading times from Linger, Ibex, PCIbex, jsPsych and plain tables."""

from yomiato.analysis.foreign.reading_times.read import read_results

__all__ = ["read_results"]
