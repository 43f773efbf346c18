"""Fakes, factories, reference implementations and corpus loaders."""
