"""Write the models, readability ranking, codebook, provenance and HTML report of a results directory."""

from yomiato.analysis.report.write import REPORT_FILES, write_report

__all__ = ["REPORT_FILES", "write_report"]
