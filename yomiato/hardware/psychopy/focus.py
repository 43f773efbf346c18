"""Find out whether key presses currently go to a PsychoPy window."""

import ctypes
import sys
from typing import Any

X_POINTER_ROOT = 1
"""X11's focus when there is no window manager: keys go to the window under the pointer."""


def has_keyboard_focus(window: Any) -> bool:
    """Ask the window system, since pyglet's focus events do not give a window's initial state."""
    handle = window.winHandle
    if sys.platform == "win32":
        get_foreground_window = ctypes.WINFUNCTYPE(ctypes.c_void_p)(
            ("GetForegroundWindow", ctypes.windll.user32)
        )
        return get_foreground_window() == handle._hwnd
    if sys.platform == "darwin":
        from pyglet.libs.darwin.cocoapy import ObjCClass

        return bool(ObjCClass("NSApplication").sharedApplication().isActive())
    return _has_x11_focus(handle)


def _has_x11_focus(handle: Any) -> bool:
    from pyglet.libs.x11 import xlib

    focus, child = xlib.Window(), xlib.Window()
    xlib.XGetInputFocus(handle._x_display, focus, ctypes.c_int())
    if focus.value != X_POINTER_ROOT:
        return focus.value in (handle._window, handle._view)
    coordinates = [ctypes.c_int() for _ in range(4)]
    xlib.XQueryPointer(handle._x_display, handle._window, xlib.Window(), child, *coordinates, ctypes.c_uint())
    return child.value == handle._view
