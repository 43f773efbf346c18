import runpy
import sys
from pathlib import Path

from tests.support.study_factory import write_test_study


def test_shortcut_runs_this_interpreter_on_its_directory(qt_application, tmp_path, cli):
    study = write_test_study(tmp_path / "実験")
    cli("launcher", study.directory, "--shortcut")
    command = (study.directory / "yomiato-launcher.cmd").read_bytes().split(b"\r\n")[1].decode()
    assert str(Path(sys.executable).parent) in command
    assert command.endswith('-m yomiato.gui.launcher "%~dp0."')


def test_module_that_shortcuts_name_opens_the_launcher(qt_application, tmp_path, monkeypatch):
    directories = []
    monkeypatch.setattr("yomiato.gui.launcher.window.open_launcher", directories.append)
    monkeypatch.setattr(sys, "argv", ["launcher", str(tmp_path)])
    runpy.run_module("yomiato.gui.launcher", run_name="__main__")
    assert directories == [tmp_path]
