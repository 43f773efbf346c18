"""start.py, with the commands that would install replaced by a recorder."""

import importlib.util
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def start(tmp_path, monkeypatch):
    """A copy of start.py. `commands` lists the set-up commands that it ran, and `exit_status` is what they return."""
    for name in ["start.py", ".python-version", "constraints.txt", "pyproject.toml", "setup.cfg"]:
        shutil.copy(ROOT / name, tmp_path)
    spec = importlib.util.spec_from_file_location("start", tmp_path / "start.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.commands, module.exit_status = [], 0

    def record_command(command, **_):
        module.commands.append(list(map(str, command)))
        if command[-1] == module.ENVIRONMENT:
            module.ENVIRONMENT.mkdir(exist_ok=True)
        return module.exit_status

    monkeypatch.setattr(module.subprocess, "call", record_command)
    monkeypatch.setattr(module, "has_python_version", lambda _: module.ENVIRONMENT.exists())
    return module


def test_install_runs_once_and_prints_how_to_start(start, capsys):
    assert start.main(["install", "eyelink"]) == 0
    assert start.commands[-1][-1] == ".[eyelink]"
    assert "yomiato --help" in capsys.readouterr().out
    start.commands.clear()
    start.main(["install", "EyeLink"])
    start.main(["install"])
    assert start.commands == []


def test_changed_constraints_reinstall_the_earlier_extras(start):
    start.main(["install", "lab,frequency"])
    start.commands.clear()
    with (start.ROOT / "constraints.txt").open("a", encoding="utf-8") as file:
        file.write("# changed\n")
    start.main(["install"])
    assert start.commands[-1][-1] == ".[frequency,lab]"


def test_failed_step_is_named_and_retried(start):
    start.main(["install"])
    start.exit_status = 1
    with pytest.raises(SystemExit, match=r"(?s)Set-up failed: could not .*run this command again"):
        start.main(["install", "lab"])
    start.exit_status = 0
    start.main(["install", "lab"])
    assert start.commands[-1][-1] == ".[lab]"


def test_unknown_extra_is_rejected_before_any_install(start):
    with pytest.raises(SystemExit, match=r"Unknown extra: eyelnk\. Choose from: lab, eyelink"):
        start.main(["install", "eyelnk"])
    assert start.commands == []


def test_constraints_pin_every_requirement_and_hold_no_url():
    constraints = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    requirements = (ROOT / "setup.cfg").read_text(encoding="utf-8").partition("install_requires")[2]
    names = re.findall(r"^    ([a-z][\w-]+)(?:[>=]=|$)", requirements, re.MULTILINE)
    assert "fugashi" in names
    assert [name for name in names if f"\n{name}==" not in constraints] == []
    assert "://" not in constraints
