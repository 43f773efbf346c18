"""Parse a model formula, and build its design matrices from a table."""
