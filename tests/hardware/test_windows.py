import ctypes
from types import SimpleNamespace
from unittest.mock import Mock

from yomiato.hardware import factory, windows


def test_per_monitor_awareness_precedes_import_of_psychopy(monkeypatch):
    calls = Mock()
    monkeypatch.setattr(windows, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "WinDLL", lambda _: calls, raising=False)
    monkeypatch.setattr(factory, "find_spec", lambda _: True)
    for module in factory, windows:
        monkeypatch.setattr(module, "import_module", calls.import_module)
    factory.require_psychopy()
    sequence = [(name, *arguments) for name, arguments, _ in calls.mock_calls]
    assert sequence.index(("SetProcessDpiAwareness", 2)) < sequence.index(
        ("import_module", "psychopy.visual")
    )
