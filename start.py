"""Set yomiato up in a .venv directory beside this file.

python start.py demo [DIRECTORY]       run the demo
python start.py test [OPTION ...]      run the tests, with pytest's options
python start.py install [EXTRA ...]    install for your own studies; a lab computer needs lab or eyelink
"""

# This file must run before anything is installed, under whichever Python 3.8 or later the computer has.
from __future__ import annotations

import configparser
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
UV_ENVIRONMENT = ROOT / ".venv-uv"
STAMP = ENVIRONMENT / "yomiato-setup.json"
SETUP_FILES = [".python-version", "constraints.txt", "pyproject.toml", "setup.cfg"]
IS_WINDOWS = os.name == "nt"
NETWORK_HINT = "Check the internet connection and the free disk space. Behind a proxy, set HTTPS_PROXY."


def get_program(environment: Path, name: str) -> Path:
    """Return the path of the executable `name` in a virtual environment."""
    return environment / (f"Scripts/{name}.exe" if IS_WINDOWS else f"bin/{name}")


def run_step(description: str, hint: str, *command: str | Path) -> None:
    """Run one set-up command. If it fails, exit with its `description` and a `hint`."""
    print(f"Set-up: {description}", flush=True)
    # The system's certificates let uv through a university's TLS proxy.
    variables = {"UV_SYSTEM_CERTS": "1", **os.environ}
    try:
        if subprocess.call(command, cwd=ROOT, env=variables) == 0:
            return
    except OSError as error:
        print(error, file=sys.stderr)
    sys.exit(
        f"\nSet-up failed: could not {description}. The cause is above.\n{hint} Then run this command again."
    )


def install_uv() -> Path:
    """Return the uv executable, after installing the version that constraints.txt pins."""
    uv = get_program(UV_ENVIRONMENT, "uv")
    version = re.findall(r"^uv==(\S+)", (ROOT / "constraints.txt").read_text(encoding="utf-8"), re.M)[0]
    if not (uv.exists() and any(UV_ENVIRONMENT.glob(f"**/uv-{version}.dist-info"))):
        hint = "Check that this directory is writable. On Debian or Ubuntu, install the python3-venv package."
        run_step(f"create {UV_ENVIRONMENT}", hint, sys.executable, "-m", "venv", "--clear", UV_ENVIRONMENT)
        pip = [get_program(UV_ENVIRONMENT, "python"), "-m", "pip", "--disable-pip-version-check", "--quiet"]
        run_step(f"install uv {version}", NETWORK_HINT, *pip, "install", f"uv=={version}")
    return uv


def has_python_version(version: str) -> bool:
    """Return whether ENVIRONMENT has a working interpreter of `version`, such as 3.14."""
    try:
        output = subprocess.check_output([get_program(ENVIRONMENT, "python"), "--version"], text=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return output.startswith(f"Python {version}.")


def validate_extras(extras: set[str]) -> None:
    """Exit if setup.cfg does not declare every one of `extras`."""
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "setup.cfg", encoding="utf-8")
    available = list(metadata["options.extras_require"])
    if unknown := sorted(extras.difference(available)):
        sys.exit(f"Unknown extra: {', '.join(unknown)}. Choose from: {', '.join(available)}.")


def ensure_environment(extras: set[str]) -> None:
    """Install yomiato with `extras` and those of earlier runs, unless STAMP shows that it is up to date."""
    validate_extras(extras)
    contents = [os.fsencode(ROOT), *((ROOT / name).read_bytes() for name in SETUP_FILES)]
    fingerprint = hashlib.sha256(b"\0".join(contents)).hexdigest()
    try:
        stamp = json.loads(STAMP.read_bytes())
    except (OSError, ValueError):
        stamp = {"fingerprint": None, "extras": []}
    version = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
    has_python = has_python_version(version)
    if has_python and stamp["fingerprint"] == fingerprint and extras.issubset(stamp["extras"]):
        return

    uv = install_uv()
    # Scripts hold their environment's absolute path, so a directory that was moved needs a new one.
    if not has_python or stamp.get("root", str(ROOT)) != str(ROOT):
        hint = f"uv downloads Python if it finds none. If that is blocked, install Python {version} from python.org."
        create = [uv, "venv", "--quiet", "--clear", "--no-project", "--python", version, ENVIRONMENT]
        run_step(f"create a Python {version} environment in {ENVIRONMENT}", hint, *create)
    all_extras = sorted(extras.union(stamp["extras"]))
    suffix = f"[{','.join(all_extras)}]" if all_extras else ""
    install = [uv, "pip", "install", "--quiet", "--python", ENVIRONMENT, "--constraints", "constraints.txt"]
    run_step(
        f"install yomiato{suffix} and its libraries",
        f"{NETWORK_HINT} Close any running yomiato.",
        *install,
        *["--reinstall-package", "yomiato", "--editable", f".{suffix}"],
    )
    stamp = {"fingerprint": fingerprint, "root": str(ROOT), "extras": all_extras}
    STAMP.write_text(json.dumps(stamp), encoding="utf-8")


def run_module(*arguments: str, directory: Path | None = None) -> int:
    """Run a module of ENVIRONMENT, and return its exit status."""
    return subprocess.call([get_program(ENVIRONMENT, "python"), "-m", *arguments], cwd=directory)


def print_usage() -> None:
    """Print how to start the installed program."""
    if IS_WINDOWS:
        scripts = ENVIRONMENT / "Scripts"
        # PowerShell's default policy blocks Activate.ps1, so PATH is set directly.
        activation = f'$env:Path = "{scripts};$env:Path"    (in Command Prompt: "{scripts / "activate.bat"}")'
    else:
        activation = f"source {shlex.quote(str(ENVIRONMENT / 'bin/activate'))}"
    print(
        f"yomiato is installed. To start it, type in each new terminal:\n\n    {activation}\n    yomiato --help\n"
    )
    print(f"Or run it by its path: {get_program(ENVIRONMENT, 'yomiato')}")


def main(arguments: list[str]) -> int:
    """Run the command in `arguments`, and return its exit status."""
    command, *options = arguments or ["--help"]
    if command == "demo":
        ensure_environment(set())
        return run_module("yomiato", "demo", *(options or ["demo"]))
    if command == "test":
        ensure_environment({"test"})
        return run_module("pytest", "--numprocesses=auto", "--maxprocesses=4", *options, directory=ROOT)
    if command == "install":
        ensure_environment(set(re.findall(r"[^\s,]+", " ".join(options).lower())))
        print_usage()
        return 0
    print(__doc__)
    return 0 if command in {"-h", "--help"} else 2


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
