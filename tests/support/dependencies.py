"""Tests of the optional parts skip where those are not installed, but never in CI."""

import importlib.util
import os
import shutil

import pytest


def require_dependency(module=None, *, program=None):
    """Call at the top of a test, a fixture or a test module."""
    missing = module if module and not importlib.util.find_spec(module) else None
    if program and not shutil.which(program):
        missing = program
    if missing and os.environ.get("YOMIATO_TEST_EVERYTHING"):
        pytest.fail(f"{missing} is not installed")
    if missing:
        pytest.skip(f"{missing} is not installed", allow_module_level=True)
