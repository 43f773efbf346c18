"""Assign each fixation to the line that was being read, correcting for vertical drift."""

from yomiato.analysis.fixations.line_assignment.assign import assign_lines

__all__ = ["assign_lines"]
