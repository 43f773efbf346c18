"""Quality metrics, and the rules that exclude data."""
