"""Discourse and phrase trees, and the summarizers that select a subtree."""
