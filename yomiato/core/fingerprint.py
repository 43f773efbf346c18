"""The part of every cache key that identifies the running code."""

import hashlib
import sys
from functools import cache
from pathlib import Path


@cache
def compute_code_fingerprint() -> str:
    """Hash yomiato's source, templates and data files, and the versions of Python and all installed libraries."""
    package_directory = Path(__file__).parents[1]
    digest = hashlib.sha256(sys.version.encode())
    for path in sorted(package_directory.rglob("*.*")):
        if "__pycache__" not in path.parts and path.is_file():
            digest.update(path.relative_to(package_directory).as_posix().encode() + path.read_bytes())
    # A dist-info directory's name holds the version, and listing it is far faster than parsing its metadata.
    libraries = {path.name for directory in sys.path for path in Path(directory).glob("*.dist-info")}
    digest.update(repr(sorted(libraries)).encode())
    return digest.hexdigest()
