"""Annotation of information status and summary errors, and alignment of summaries with their sources."""
