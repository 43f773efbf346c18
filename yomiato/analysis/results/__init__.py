"""The results directory: its tables, codebook and provenance."""
