"""Compile functions with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any


def compile_function[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Return `function` compiled with numba's `options`, and cached on disk if any cache directory is writable."""
    from numba import njit

    dispatcher = njit(**options)(function)
    with suppress(RuntimeError):  # Both the installation and the home directory are read-only.
        dispatcher.enable_caching()
    return dispatcher
