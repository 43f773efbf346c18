"""What PsychoPy needs on Windows. Every function does nothing on another system."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any

PER_MONITOR_AWARE = 2
PER_MONITOR_CONTEXT = ctypes.c_void_p(-3)


def enable_dpi_awareness() -> None:
    """Stop Windows from rescaling this process's windows. Call this before importing `psychopy.visual`.

    Only the first choice of a process counts, and PsychoPy chooses system awareness, with which a window is
    rescaled on any monitor whose scaling differs from the primary monitor's.
    """
    if sys.platform == "win32":
        with suppress(OSError):
            ctypes.WinDLL("shcore").SetProcessDpiAwareness(PER_MONITOR_AWARE)


@contextmanager
def enable_physical_pixels() -> Iterator[None]:
    """Make this thread per-monitor aware, even if the caller's script imported PsychoPy first."""
    with ExitStack() as stack:
        if sys.platform == "win32":
            set_context = ctypes.WinDLL("user32").SetThreadDpiAwarenessContext
            set_context.argtypes, set_context.restype = [ctypes.c_void_p], ctypes.c_void_p
            stack.callback(set_context, set_context(PER_MONITOR_CONTEXT))
        yield


def get_physical_size(window: Any) -> tuple[int, int]:
    """Return the monitor pixels that a PsychoPy window covers. They exceed its size if Windows rescales it."""
    width, height = window.clientSize
    if sys.platform == "win32":
        from ctypes import wintypes

        rectangle = wintypes.RECT()
        with enable_physical_pixels():
            if ctypes.WinDLL("user32").GetClientRect(
                wintypes.HWND(window.winHandle._hwnd), ctypes.byref(rectangle)
            ):
                width, height = rectangle.right, rectangle.bottom
    return int(width), int(height)


def patch_pyglet_fonts() -> None:
    """Let pyglet 1.4.11, which PsychoPy pins on Windows, create a TextStim under Python 3.12 or later.

    pyglet declares this function's pixel buffer as `BYTE` and passes `c_byte`. Python 3.12 made `BYTE` unsigned.
    """
    if sys.platform == "win32":
        create_bitmap = import_module("pyglet.image.codecs.gdiplus").gdiplus.GdipCreateBitmapFromScan0
        create_bitmap.argtypes = [*[ctypes.c_int] * 4, ctypes.c_void_p, ctypes.c_void_p]


@contextmanager
def disable_input_method(window: Any) -> Iterator[None]:
    """Detach the input method, which would open a candidate box over the text at each F or J."""
    with ExitStack() as stack:
        if sys.platform == "win32":
            associate_context = ctypes.WinDLL("imm32").ImmAssociateContext
            associate_context.argtypes, associate_context.restype = [ctypes.c_void_p] * 2, ctypes.c_void_p
            for handle in (window.winHandle._hwnd, window.winHandle._view_hwnd):
                stack.callback(associate_context, handle, associate_context(handle, None))
        yield
