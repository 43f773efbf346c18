"""The source that reads a study: its session journals, builds and recordings."""
