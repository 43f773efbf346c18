"""Errors, files, tables and journals, which every other package uses."""
